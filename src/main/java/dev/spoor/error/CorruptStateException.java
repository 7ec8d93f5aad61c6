package dev.spoor.error;

/** State that spoor stored cannot be parsed. */
public final class CorruptStateException extends SpoorException {
  private static final long serialVersionUID = 1;

  /** The message omits the parser's own, which quotes the stored text. */
  public CorruptStateException(Class<?> type) {
    super(
        "the job's stored state is not valid JSON for "
            + type.getSimpleName()
            + ". Undo any manual edit of spoor's state in the target, or restore it from a backup.",
        null,
        true);
  }
}
