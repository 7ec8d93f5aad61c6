package dev.spoor.error;

/** Why a statement failed, as far as that decides what to do next. */
public enum ErrorCategory {
  /** A unique or foreign key rejected a row. The row may succeed once other rows are written. */
  CONFLICT(""),
  /** The row is rejected regardless of other rows. */
  REJECTED(""),
  BUSY("Another transaction holds a lock, or the server is at a limit: wait, and run again."),
  UNREACHABLE("Check the host and the port, and that the server is running."),
  /** One connection went silent while the server answers new ones, so a retry can succeed. */
  CONNECTION_SILENT("Check the network between spoor and the server."),
  LOGIN("Check the user and the password."),
  NO_DATABASE("Check the address, and that the database exists."),
  DENIED("Grant that privilege to spoor's user; `spoor plan` lists what it needs."),
  STATEMENT_LOG("Set the server's binlog_format to ROW or MIXED."),
  TOO_LARGE(
      "A row is larger than the driver takes, by default a quarter of the heap: raise -Xmx in JAVA_OPTS, or the address's maxAllowedPacket."),
  OTHER("");

  private final String hint;

  ErrorCategory(String hint) {
    this.hint = hint;
  }

  public String getHint() {
    return hint.isEmpty() ? "Fix the cause and run again; no change is lost." : hint;
  }

  /** Returns this category's own hint if it has one, else one with {@code serverHint}. */
  public String buildHint(String serverHint) {
    return hint.isEmpty() && !serverHint.isBlank()
        ? "The server's hint: " + serverHint.replaceFirst("[.\\s]+$", "") + ". " + getHint()
        : getHint();
  }

  /** Whether the server or the connection to it failed. */
  public boolean isOutage() {
    return this == UNREACHABLE || this == CONNECTION_SILENT;
  }

  public boolean isRowError() {
    return this == CONFLICT || this == REJECTED;
  }

  /** Whether the error can be limited to one table, while the connection and the server work. */
  public boolean canAffectOneTable() {
    return !isOutage() && this != LOGIN && this != NO_DATABASE && this != STATEMENT_LOG;
  }
}
