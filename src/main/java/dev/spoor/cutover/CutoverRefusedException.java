package dev.spoor.cutover;

/** The two databases are not known to be equal. The message gives the finding and the fix. */
public final class CutoverRefusedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  CutoverRefusedException(String message) {
    super(message, null, false, false);
  }
}
