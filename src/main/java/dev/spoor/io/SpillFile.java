package dev.spoor.io;

import static java.util.Objects.requireNonNull;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import org.jspecify.annotations.Nullable;

/** A temporary file of byte ranges, each written once and read with a buffer of its own. */
public final class SpillFile implements AutoCloseable {
  private static final int WRITE_BUFFER_BYTES = 64 << 10;
  private static final byte[] NO_BYTES = {};

  /** The bytes from {@code start} to {@code end}, exclusive. */
  public record Extent(long start, long end) {}

  private @Nullable FileChannel channel;
  private ByteBuffer output = ByteBuffer.allocate(0);
  private long extentStart;
  private long fileSize;

  public void writeByte(byte value) {
    reserveBytes(1).put(value);
  }

  public void writeLong(long value) {
    reserveBytes(Long.BYTES).putLong(value);
  }

  /** Writes {@code bytes} with their length. */
  public void writeBytes(byte[] bytes) {
    reserveBytes(Integer.BYTES).putInt(bytes.length);
    for (int offset = 0; offset < bytes.length; ) {
      int length = Math.min(bytes.length - offset, reserveBytes(1).remaining());
      output.put(bytes, offset, length);
      offset += length;
    }
  }

  /** Returns what was written since the previous call. */
  public Extent endExtent() {
    flushOutput();
    Extent extent = new Extent(extentStart, fileSize);
    extentStart = fileSize;
    return extent;
  }

  /** {@code bufferBytes} must be at least 8. */
  public Reader openReader(Extent extent, int bufferBytes) {
    return new Reader(extent, bufferBytes);
  }

  private ByteBuffer reserveBytes(int byteCount) {
    if (output.remaining() < byteCount) {
      flushOutput();
    }
    return output;
  }

  private void flushOutput() {
    if (channel == null) {
      channel = SpillableRowBuffer.openTemporaryFile();
      output = ByteBuffer.allocate(WRITE_BUFFER_BYTES);
    }
    try {
      for (output.flip(); output.hasRemaining(); ) {
        fileSize += channel.write(output);
      }
      output.clear();
    } catch (IOException e) {
      throw SpillableRowBuffer.createIoError(e);
    }
  }

  @Override
  public void close() {
    try {
      if (channel != null) {
        channel.close();
      }
    } catch (IOException e) {
      throw SpillableRowBuffer.createIoError(e);
    }
  }

  /** Reads the values of one extent in the order in which they were written. */
  public final class Reader {
    private final ByteBuffer input;
    private final long end;
    private long position;

    private Reader(Extent extent, int bufferBytes) {
      this.input = ByteBuffer.allocate(bufferBytes).flip();
      this.position = extent.start();
      this.end = extent.end();
    }

    public boolean hasRemaining() {
      return input.hasRemaining() || position < end;
    }

    public byte readByte() {
      return requireBytes(1).get();
    }

    public long readLong() {
      return requireBytes(Long.BYTES).getLong();
    }

    public byte[] readBytes() {
      int size = requireBytes(Integer.BYTES).getInt();
      byte[] bytes = size == 0 ? NO_BYTES : new byte[size];
      for (int offset = 0; offset < size; ) {
        int length = Math.min(size - offset, requireBytes(1).remaining());
        input.get(bytes, offset, length);
        offset += length;
      }
      return bytes;
    }

    private ByteBuffer requireBytes(int byteCount) {
      try {
        while (input.remaining() < byteCount) {
          input
              .compact()
              .limit((int) Math.min(input.capacity(), input.position() + end - position));
          int readCount = requireNonNull(channel).read(input, position);
          if (readCount <= 0) {
            throw new EOFException();
          }
          position += readCount;
          input.flip();
        }
        return input;
      } catch (IOException e) {
        throw SpillableRowBuffer.createIoError(e);
      }
    }
  }
}
