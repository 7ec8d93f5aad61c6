package dev.spoor.io;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A list of rows that spills to a temporary file once it exceeds a small size. */
public final class SpillableRowBuffer implements RowSource, Consumer<Row>, AutoCloseable {
  private static final int MAX_MEMORY_BYTES = 32 << 10;

  /** Each thread keeps a native buffer of the size of its largest read or write. */
  private static final int MAX_TRANSFER_BYTES = 256 << 10;

  private final List<Row> memoryRows = new ArrayList<>();
  private @Nullable FileChannel file;
  private long memoryBytes;
  private long byteCount;
  private long rowCount;

  @Override
  public void accept(Row row) {
    memoryRows.add(row);
    int size = row.estimateBytes();
    memoryBytes += size;
    byteCount += size;
    rowCount++;
    if (memoryBytes > MAX_MEMORY_BYTES) {
      spillRows();
    }
  }

  public long getRowCount() {
    return rowCount;
  }

  public long getByteCount() {
    return byteCount;
  }

  @Override
  public void forEachRow(Consumer<Row> consumer) {
    try {
      for (long position = 0; file != null && position < file.size(); ) {
        int length = readBytes(file, position, Integer.BYTES).getInt();
        ByteBuffer block = readBytes(file, position + Integer.BYTES, length);
        position += Integer.BYTES + length;
        while (block.hasRemaining()) {
          consumer.accept(Row.of(RowCodec.decodeValues(block)));
        }
      }
    } catch (IOException e) {
      throw createIoError(e);
    }
    memoryRows.forEach(consumer);
  }

  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw createIoError(e);
    }
  }

  /** Opens a file that is unlinked at once, so that a killed process leaves no rows on disk. */
  public static FileChannel openTemporaryFile() {
    try {
      return FileChannel.open(
          Files.createTempFile("spoor", ".rows"),
          StandardOpenOption.READ,
          StandardOpenOption.WRITE,
          StandardOpenOption.DELETE_ON_CLOSE);
    } catch (IOException e) {
      throw createIoError(e);
    }
  }

  private void spillRows() {
    List<byte[]> encodedRows =
        memoryRows.stream().map(row -> RowCodec.encodeValues(row.values())).toList();
    int length = encodedRows.stream().mapToInt(row -> row.length).sum();
    ByteBuffer block = ByteBuffer.allocate(Integer.BYTES + length).putInt(length);
    encodedRows.forEach(block::put);
    try {
      if (file == null) {
        file = openTemporaryFile();
      }
      for (block.flip(); block.hasRemaining(); ) {
        block.position(block.position() + file.write(sliceTransfer(block)));
      }
    } catch (IOException e) {
      throw createIoError(e);
    }
    memoryRows.clear();
    memoryBytes = 0;
  }

  private static ByteBuffer readBytes(FileChannel file, long position, int length)
      throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(length);
    while (buffer.hasRemaining()) {
      int byteCount = file.read(sliceTransfer(buffer), position + buffer.position());
      if (byteCount < 0) {
        throw new EOFException();
      }
      buffer.position(buffer.position() + byteCount);
    }
    return buffer.flip();
  }

  private static ByteBuffer sliceTransfer(ByteBuffer buffer) {
    return buffer.slice(buffer.position(), Math.min(MAX_TRANSFER_BYTES, buffer.remaining()));
  }

  static ConfigurationException createIoError(IOException cause) {
    return new ConfigurationException(
        "I/O error on a temporary file in " + System.getProperty("java.io.tmpdir") + ": " + cause,
        "Free disk space, or set TMPDIR to another directory.",
        cause);
  }
}
