package dev.spoor.jdbc.definition;

/** The target cannot express a definition with the same meaning. The message gives the cause. */
public final class UntranslatableException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UntranslatableException(String reason) {
    super(reason, null, false, false);
  }

  public String getReason() {
    return String.valueOf(getMessage());
  }
}
