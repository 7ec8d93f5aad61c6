package dev.spoor.dialect.mysql.binlog;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.CRC32;

/**
 * A cursor over events. The caller reads as much of each body as it needs, so an event of another
 * database takes no memory, whatever its size.
 */
final class EventInput implements Closeable {
  private static final int HEADER_BYTES = 19;
  private static final int CHECKSUM_BYTES = 4;
  private static final int IGNORABLE_FLAG = 0x80;
  private static final int PAYLOAD_COMPRESSION_FIELD = 2;
  private static final int COMPRESSION_ZSTD = 0;

  private final InputStream input;
  private final InputStream body = new Body();
  private final byte[] header = new byte[HEADER_BYTES];
  private final byte[] scratch = new byte[8192];
  private final CRC32 checksum = new CRC32();
  private boolean hasChecksums;
  private boolean isChecksumPending;
  private long remainingBytes;
  private int typeCode;
  private EventKind kind = EventKind.IGNORED;
  private long epochSeconds;
  private long serverId;
  private long size;
  private long endOffset;

  EventInput(InputStream input) {
    this.input = input;
  }

  /** Moves to the next event, and returns false at the end of a payload. */
  boolean readHeader() throws IOException {
    finishEvent();
    int count = input.readNBytes(header, 0, HEADER_BYTES);
    if (count == 0) {
      return false;
    }
    ByteCursor fields = new ByteCursor(header, 0, count);
    epochSeconds = fields.readLittleEndian(4);
    typeCode = fields.readByte();
    serverId = fields.readLittleEndian(4);
    size = fields.readLittleEndian(4);
    endOffset = fields.readLittleEndian(4);
    kind = EventKind.fromCode(typeCode);
    if (kind == EventKind.UNKNOWN && (fields.readByte() & IGNORABLE_FLAG) != 0) {
      kind = EventKind.IGNORED;
    }
    checksum.reset();
    checksum.update(header);
    isChecksumPending = hasChecksums && kind != EventKind.FORMAT_DESCRIPTION;
    remainingBytes = size - HEADER_BYTES - (isChecksumPending ? CHECKSUM_BYTES : 0);
    if (kind == EventKind.FORMAT_DESCRIPTION) {
      ByteCursor format = readBody(Integer.MAX_VALUE);
      format.skipBytes(format.countRemaining() - CHECKSUM_BYTES - 1);
      hasChecksums = format.readByte() == 1;
    }
    return true;
  }

  EventKind getKind() {
    return kind;
  }

  int getTypeCode() {
    return typeCode;
  }

  long getEpochSeconds() {
    return epochSeconds;
  }

  long getServerId() {
    return serverId;
  }

  long getSize() {
    return size;
  }

  /** Returns the low 32 bits of the offset after this event, or 0 if the event does not tell. */
  long getEndOffset() {
    return endOffset;
  }

  /** Reads up to {@code maxBytes} more of the body. Reading its end verifies the checksum. */
  ByteCursor readBody(int maxBytes) throws IOException {
    byte[] bytes = new byte[(int) Math.min(remainingBytes, maxBytes)];
    body.readNBytes(bytes, 0, bytes.length);
    if (remainingBytes == 0) {
      finishEvent();
    }
    return new ByteCursor(bytes);
  }

  /** Returns the events of the current payload event, which the caller closes. */
  EventInput openPayload() throws IOException {
    boolean compressed = true;
    for (int field = body.read(); field > 0; field = body.read()) {
      ByteCursor value = readBody(body.read());
      if (field == PAYLOAD_COMPRESSION_FIELD) {
        compressed = value.readPackedInt() == COMPRESSION_ZSTD;
      }
    }
    return new EventInput(
        compressed ? new BufferedInputStream(new ZstdInputStreamNoFinalizer(body)) : body);
  }

  /** Skips the rest of the current event, and verifies its checksum. */
  void finishEvent() throws IOException {
    while (remainingBytes > 0) {
      body.readNBytes(scratch, 0, scratch.length);
    }
    if (isChecksumPending) {
      isChecksumPending = false;
      input.readNBytes(scratch, 0, CHECKSUM_BYTES);
      if (new ByteCursor(scratch).readLittleEndian(CHECKSUM_BYTES) != checksum.getValue()) {
        throw new IllegalArgumentException("an event's checksum is wrong");
      }
    }
  }

  @Override
  public void close() throws IOException {
    input.close();
  }

  /** The rest of the current event's body. */
  private final class Body extends InputStream {
    @Override
    public int read() throws IOException {
      return read(scratch, 0, 1) < 0 ? -1 : scratch[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      if (remainingBytes == 0) {
        return -1;
      }
      int count = input.read(bytes, offset, (int) Math.min(length, remainingBytes));
      if (count < 0) {
        throw new EOFException("a compressed transaction ends within an event");
      }
      checksum.update(bytes, offset, count);
      remainingBytes -= count;
      return count;
    }
  }
}
