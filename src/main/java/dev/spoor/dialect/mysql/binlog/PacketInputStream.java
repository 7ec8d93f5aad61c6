package dev.spoor.dialect.mysql.binlog;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;

/** The bytes of a dump's events, without the packets around them. It ends only by an exception. */
final class PacketInputStream extends InputStream {
  /** A packet of this size is continued by the next one. */
  private static final int MAX_PACKET_BYTES = 0xffffff;

  private static final int BUFFER_BYTES = 64 << 10;
  private static final int STATUS_ERROR = 0xff;

  private final InputStream socketInput;
  private final byte[] header = new byte[5];
  private int remainingBytes;
  private boolean isContinued;

  PacketInputStream(InputStream socketInput) {
    this.socketInput = new BufferedInputStream(socketInput, BUFFER_BYTES);
  }

  @Override
  public int read() throws IOException {
    return readNBytes(1)[0] & 0xff;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    while (remainingBytes == 0 && length > 0) {
      readHeader();
    }
    int count = socketInput.read(bytes, offset, Math.min(length, remainingBytes));
    if (count < 0) {
      throw createEndOfStreamError();
    }
    remainingBytes -= count;
    return count;
  }

  /** Reads the size, the sequence number and, in an event's first packet, the status. */
  private void readHeader() throws IOException {
    int statusBytes = isContinued ? 0 : 1;
    if (socketInput.readNBytes(header, 0, 4 + statusBytes) < 4 + statusBytes) {
      throw createEndOfStreamError();
    }
    int size = (int) new ByteCursor(header).readLittleEndian(3);
    int status = isContinued ? 0 : header[4] & 0xff;
    isContinued = size == MAX_PACKET_BYTES;
    remainingBytes = size - statusBytes;
    if (status == STATUS_ERROR) {
      ByteCursor error = new ByteCursor(socketInput.readNBytes(remainingBytes));
      int code = (int) error.readLittleEndian(2);
      String state = error.readUtf8(6).substring(1);
      throw new IOException(new SQLException(error.readUtf8(error.countRemaining()), state, code));
    } else if (status != 0) {
      throw createEndOfStreamError();
    }
  }

  private static EOFException createEndOfStreamError() {
    return new EOFException("the server closed the connection");
  }
}
