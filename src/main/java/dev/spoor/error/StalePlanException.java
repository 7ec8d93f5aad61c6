package dev.spoor.error;

/** An assumption of a pull no longer holds. The pull is rolled back, planned again and repeated. */
public abstract sealed class StalePlanException extends SpoorException {
  private static final long serialVersionUID = 1;

  private StalePlanException(String message) {
    super(message, null, false);
  }

  /** A table, column, index or branch is not as planned. */
  public static final class SchemaChanged extends StalePlanException {
    private static final long serialVersionUID = 1;

    public SchemaChanged(String message) {
      super(message);
    }
  }

  /** Another process has taken the job's lock, or replaced its state. */
  public static final class LockLost extends StalePlanException {
    private static final long serialVersionUID = 1;

    public LockLost(String message) {
      super(message);
    }
  }

  /** The source's log ends before the target's offset. */
  public static final class SourceBehind extends StalePlanException {
    private static final long serialVersionUID = 1;

    public SourceBehind(String message) {
      super(message);
    }
  }

  /** The target rejected a row of a bulk load, which must be repeated in batches. */
  public static final class RowRejected extends StalePlanException {
    private static final long serialVersionUID = 1;

    public RowRejected(String message) {
      super(message);
    }
  }
}
