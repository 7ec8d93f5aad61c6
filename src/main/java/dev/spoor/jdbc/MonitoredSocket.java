package dev.spoor.jdbc;

import dev.spoor.context.Clock;
import dev.spoor.jdbc.spi.Backend;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A socket that records when a thread is blocked in it. It lies below TLS and JDBC, so it sees
 * every user of a connection, and none of the time that spoor spends between two reads.
 */
final class MonitoredSocket extends Socket {
  static final long NOT_BLOCKED = Long.MIN_VALUE;

  /** A large write is split, so that a slow network shows progress. */
  private static final int MAX_WRITE_BYTES = 128 << 10;

  private final Clock clock;
  private volatile long blockedSinceNanos = NOT_BLOCKED;
  private volatile long lastReadNanos;
  private volatile boolean responseStarted;
  private volatile @Nullable Backend backend;
  private volatile @Nullable SilentConnectionException closeCause;

  MonitoredSocket(Clock clock) {
    this.clock = clock;
    this.lastReadNanos = clock.nanoTime();
  }

  /** When the current read or write began, or {@link #NOT_BLOCKED}. */
  long getBlockedSinceNanos() {
    return blockedSinceNanos;
  }

  long getLastReadNanos() {
    return lastReadNanos;
  }

  /** Whether any bytes have arrived since the last write. */
  boolean hasResponseStarted() {
    return responseStarted;
  }

  /** Null until the connection's first statements have identified it. */
  @Nullable Backend getBackend() {
    return backend;
  }

  void setBackend(Backend backend) {
    this.backend = backend;
  }

  /** Closes the socket without blocking. A blocked read or write throws {@code cause}, if any. */
  void abort(@Nullable SilentConnectionException cause) {
    if (cause != null) {
      closeCause = cause;
    }
    try {
      close();
    } catch (IOException e) {
      LoggerFactory.getLogger(MonitoredSocket.class).debug("cannot close a socket", e);
    }
  }

  @Override
  public InputStream getInputStream() throws IOException {
    return new FilterInputStream(super.getInputStream()) {
      @Override
      public int read() throws IOException {
        byte[] buffer = new byte[1];
        return read(buffer, 0, 1) < 0 ? -1 : buffer[0] & 0xff;
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        blockedSinceNanos = clock.nanoTime();
        try {
          int count = in.read(bytes, offset, length);
          lastReadNanos = clock.nanoTime();
          responseStarted = true;
          return count;
        } catch (IOException e) {
          throw translateFailure(e);
        } finally {
          blockedSinceNanos = NOT_BLOCKED;
        }
      }
    };
  }

  @Override
  public OutputStream getOutputStream() throws IOException {
    return new FilterOutputStream(super.getOutputStream()) {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        responseStarted = false;
        try {
          for (int written = 0; written < length; written += MAX_WRITE_BYTES) {
            blockedSinceNanos = clock.nanoTime();
            out.write(bytes, offset + written, Math.min(MAX_WRITE_BYTES, length - written));
          }
        } catch (IOException e) {
          throw translateFailure(e);
        } finally {
          blockedSinceNanos = NOT_BLOCKED;
        }
      }
    };
  }

  private IOException translateFailure(IOException failure) {
    SilentConnectionException cause = closeCause;
    return cause == null ? failure : cause;
  }
}
