package dev.spoor.model;

/** A value that a column cannot hold exactly. The message never repeats the value. */
public final class ValueConversionException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public ValueConversionException(String reason) {
    super(reason, null, false, false);
  }

  public static ValueConversionException forType(ColumnType type) {
    return new ValueConversionException("the value does not fit " + type.declared() + " exactly");
  }

  /** Returns this error with the name of {@code column}, unless it concerns the row's batch. */
  public ValueConversionException withColumn(String column) {
    String reason = String.valueOf(getMessage());
    return reason.startsWith(InvalidValue.UNTRIED_PREFIX)
        ? this
        : new ValueConversionException(column + ": " + reason);
  }
}
