package dev.spoor.jdbc.spi;

import dev.spoor.jdbc.JdbcSession;

/** The server-side session of one connection, as another connection can observe and end it. */
public interface Backend {
  /** What a backend is doing while its client is blocked on the socket. */
  enum State {
    /** It executes a statement, or waits for a lock. */
    WORKING,
    /** It waits for the client, or no longer exists. */
    NOT_WORKING,
    /** It has a statement, and the server does not show whether that waits for the client. */
    WORKING_OR_SENDING,
    /** The server does not show its state. */
    UNKNOWN
  }

  /**
   * Asks the server what the backend is doing.
   *
   * @param probe a session on another connection to the same address
   */
  State queryState(JdbcSession probe);

  /**
   * Ends the backend, which releases its snapshot and locks. Does nothing if it no longer exists.
   *
   * @param probe a session on another connection to the same address
   */
  void terminate(JdbcSession probe);
}
