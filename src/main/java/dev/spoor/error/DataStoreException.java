package dev.spoor.error;

import org.jspecify.annotations.Nullable;

/** A database or a search server refused a statement, a request or a connection. */
public final class DataStoreException extends SpoorException {
  private static final long serialVersionUID = 1;

  private final ConnectionRole role;
  private final ErrorCategory category;
  private final String reason;

  /**
   * Creates the exception. No argument may contain a secret.
   *
   * @param reason the server's message, without the details that repeat a row's values
   * @param hint how to fix the cause
   */
  public DataStoreException(
      ConnectionRole role,
      String address,
      ErrorCategory category,
      String reason,
      String hint,
      @Nullable Throwable cause) {
    super(
        role + " " + address + ": " + reason.replaceFirst("[.\\s]+$", "") + ". " + hint,
        cause,
        !category.isRowError());
    this.role = role;
    this.category = category;
    this.reason = reason;
  }

  public ConnectionRole getRole() {
    return role;
  }

  public ErrorCategory getCategory() {
    return category;
  }

  public String getReason() {
    return reason;
  }

  /** Runs {@code operation}, and attributes its failure to {@code sourceTable}. */
  public static void runForTable(String sourceTable, Runnable operation) {
    try {
      operation.run();
    } catch (DataStoreException e) {
      throw e.attributeTo(sourceTable);
    }
  }
}
