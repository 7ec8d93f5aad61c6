package dev.spoor.jdbc.log;

/** One read of a log, from a position on. */
public interface LogReader extends AutoCloseable {
  /**
   * Passes the log to {@code handler}. It is called once, on a thread of its own. A range's reader
   * returns after a last {@link LogHandler#advanceTo}, and a stream's only by an exception. Every
   * wait for the server must have a timeout.
   *
   * @throws dev.spoor.error.StalePlanException if a table's rows do not have the planned layout
   *     since the schema has changed after planning, or the log no longer has the position
   * @throws dev.spoor.error.DataStoreException if the connection fails
   */
  void readLog(LogHandler handler);

  /**
   * Tells a stream that the target has committed {@code position}. It must not block, and may take
   * effect later or never. Any thread may call it.
   */
  default void acknowledgePosition(LogPosition position) {}

  /**
   * Releases the connection, and makes {@link #readLog} end. Idempotent; any thread may call it.
   */
  @Override
  void close();
}
