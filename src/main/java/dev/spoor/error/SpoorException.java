package dev.spoor.error;

import org.jspecify.annotations.Nullable;

/** A failure with a known cause, whose message is written for users. */
public abstract class SpoorException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private volatile String tableName = "";

  protected SpoorException(String message, @Nullable Throwable cause, boolean hasStackTrace) {
    super(message, cause, true, hasStackTrace);
  }

  /** Returns the source table that alone is affected, or an empty string if none is known. */
  public String getTableName() {
    return tableName;
  }

  /** Records the source table that alone is affected, unless one is recorded. Returns this. */
  public SpoorException attributeTo(String sourceTable) {
    tableName = tableName.isEmpty() ? sourceTable : tableName;
    return this;
  }
}
