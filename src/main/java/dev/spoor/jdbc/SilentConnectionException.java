package dev.spoor.jdbc;

import java.net.SocketException;

/** Thrown from a read or write on a socket that the {@link ConnectionWatchdog} closed. */
final class SilentConnectionException extends SocketException {
  private static final long serialVersionUID = 1;

  private final boolean serverReachable;

  SilentConnectionException(boolean serverReachable) {
    super(
        serverReachable
            ? "a connection went silent, and was closed"
            : "a connection went silent, and the server does not answer new ones");
    this.serverReachable = serverReachable;
  }

  boolean isServerReachable() {
    return serverReachable;
  }
}
