package dev.spoor.dialect.sqlite;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.MultiRowInsertWriter;
import dev.spoor.jdbc.spi.RowLocator;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import java.math.BigDecimal;
import java.util.regex.Pattern;

/** Writes only values that the column's affinity does not convert. */
final class SqliteRowWriter extends MultiRowInsertWriter {
  private static final Pattern NUMERIC =
      Pattern.compile("\\s*+[+-]?(\\d++\\.?\\d*+|\\.\\d++)([eE][+-]?\\d++)?\\s*+");
  private static final ColumnType TEXT = ColumnType.of(TypeCategory.TEXT);
  private static final ColumnType INTEGER = ColumnType.of(TypeCategory.INTEGER);
  private static final ColumnType DOUBLE = ColumnType.of(TypeCategory.DOUBLE);

  @Override
  public Object convertValue(Object input, ColumnType from, ColumnType to) {
    Affinity affinity = Affinity.of(to);
    Object value = input instanceof Boolean flag ? (Object) (flag ? 1L : 0L) : input;
    if (value instanceof byte[]) {
      return value;
    } else if (affinity == Affinity.TEXT
        || (!(value instanceof Long)
            && value instanceof Number n
            && Double.isNaN(n.doubleValue()))) {
      return ValueConverter.convertValue(value, from, TEXT);
    } else if (value instanceof String text
        && (affinity == Affinity.NONE || hasDatePrefix(text) || !NUMERIC.matcher(text).matches())) {
      return text;
    } else if (affinity == Affinity.NONE && !(value instanceof Float)) {
      return value instanceof BigDecimal decimal ? decimal.toPlainString() : value;
    }
    try {
      boolean integral =
          value instanceof Double real
              ? real == Math.rint(real) && Math.abs(real) < 0x1p63
              : value instanceof Long
                  || (!(value instanceof Float single && single.isInfinite())
                      && isLong(ValueConverter.toNumber(value, from, to)));
      if (integral && (affinity == Affinity.INTEGER || affinity == Affinity.NUMERIC)) {
        return ValueConverter.convertValue(value, from, INTEGER);
      }
      return ValueConverter.convertValue(value, from, DOUBLE);
    } catch (ValueConversionException e) {
      throw ValueConversionException.forType(to);
    }
  }

  /** Avoids the regex for dates: inside a number, a hyphen can only follow the exponent's E. */
  private static boolean hasDatePrefix(String text) {
    return text.length() >= 10 && text.charAt(7) == '-' && Character.isDigit(text.charAt(6));
  }

  private static boolean isLong(BigDecimal number) {
    return number.stripTrailingZeros().scale() <= 0
        && number.toBigInteger().bitLength() < Long.SIZE;
  }

  /** A write transaction already locks the whole file. */
  @Override
  public String getForUpdateClause() {
    return "";
  }

  /** Overrides the table's conflict clause, which could silently skip or delete a row. */
  @Override
  protected String getInsertKeyword() {
    return "insert or abort";
  }

  @Override
  protected String buildUpsertClause(JdbcSession session, WriteSpec spec) {
    return spec.buildOnConflictClause(session);
  }

  @Override
  public RowLocator getRowLocator() {
    return new SqliteRowLocator();
  }
}
