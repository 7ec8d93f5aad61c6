package dev.spoor.dialect.mysql;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.MultiRowInsertWriter;
import dev.spoor.jdbc.spi.RowLocator;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.ColumnType;
import dev.spoor.model.JsonScanner;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueConverter;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rejects the values that the server would round or normalize even in strict mode. */
final class MysqlRowWriter extends MultiRowInsertWriter {
  /** The smallest default {@code max_allowed_packet} of the supported servers. */
  private static final int MIN_PACKET_BYTES = 4 << 20;

  private static final ColumnType DOUBLE = ColumnType.of(TypeCategory.DOUBLE);

  @Override
  public Object convertValue(Object value, ColumnType from, ColumnType to) {
    Object input =
        value instanceof Boolean flag && to.category().isNumber()
            ? (Object) (flag ? 1L : 0L)
            : value;
    Object converted = ValueConverter.convertValue(input, from, to);
    boolean lossless =
        switch (to.category()) {
          case FLOAT, DOUBLE, DECIMAL ->
              converted instanceof BigDecimal || fitsScale((Number) converted, from, to);
          case INTEGER ->
              !to.declared().equals("year") || (Long) converted == 0 || (Long) converted > 1900;
          case ENUM ->
              EnumErrorValues.isErrorValue(converted, from, to)
                  || isDeclaredLabel(converted.toString(), to.declared());
          case JSON -> hasExactNumbers(converted.toString());
          default -> true;
        };
    if (!lossless) {
      throw ValueConversionException.forType(to);
    }
    return converted;
  }

  private static boolean fitsScale(Number value, ColumnType from, ColumnType to) {
    return Double.isFinite(value.doubleValue())
        && (to.size() == 0
            || ValueConverter.toNumber(value, from, to).stripTrailingZeros().scale() <= to.scale());
  }

  @Override
  public boolean upsertsOnAnyUnique() {
    return true;
  }

  @Override
  protected String getInsertKeyword() {
    return "insert";
  }

  @Override
  protected String buildUpsertClause(JdbcSession session, WriteSpec spec) {
    String assignments = spec.buildAssignments(session, name -> "values(" + name + ")");
    String key = session.quote(spec.table().key().get(0));
    return " on duplicate key update " + (assignments.isEmpty() ? key + " = " + key : assignments);
  }

  @Override
  protected void writeRows(JdbcSession session, WriteSpec spec, List<Row> rows, String suffix) {
    checkPacketSize(session, rows);
    Charsets.rejectLossyWrites(session, spec.columns(), rows);
    int[] instantIndexes =
        IntStream.range(0, spec.columns().size())
            .filter(i -> spec.columns().get(i).getCategory() == TypeCategory.INSTANT)
            .toArray();
    List<Row> utcRows =
        instantIndexes.length == 0
            ? rows
            : rows.stream().map(row -> removeOffsets(row, instantIndexes)).toList();
    EnumErrorValues.writeRows(
        session, spec.columns(), utcRows, group -> super.writeRows(session, spec, group, suffix));
  }

  private static Row removeOffsets(Row row, int[] instantIndexes) {
    @Nullable Object[] values = row.values().clone();
    for (int index : instantIndexes) {
      Object value = values[index];
      values[index] = value == null ? null : removeOffset(value);
    }
    return Row.of(values);
  }

  /** The session's time zone is UTC, and MariaDB does not parse an offset. */
  static String removeOffset(Object instant) {
    return instant.toString().replace(TemporalConverter.UTC, "");
  }

  /** The server closes the connection on an oversized packet, which looks like an outage. */
  private static void checkPacketSize(JdbcSession session, List<Row> rows) {
    if (rows.stream().mapToLong(Row::estimateBytes).sum() * 3 > MIN_PACKET_BYTES * 2L) {
      long limit = Long.parseLong(session.queryString("select @@max_allowed_packet"));
      long size = rows.stream().mapToLong(row -> RowCodec.encodeValues(row.values()).length).sum();
      if (size > limit - 1024) {
        String reason =
            "the row is larger than the server's max_allowed_packet of " + limit + " bytes";
        throw session.getPool().createError(ErrorCategory.REJECTED, reason);
      }
    }
  }

  /** The server would match a label case-insensitively, and reorder the members of a set. */
  private static boolean isDeclaredLabel(String value, String declared) {
    boolean isSet = declared.startsWith("set");
    if (isSet && value.isEmpty()) {
      return true;
    }
    int offset = 0;
    for (String label : isSet ? value.split(",", -1) : new String[] {value}) {
      String literal = "'" + label.replace("\\", "\\\\").replace("'", "''") + "'";
      offset = declared.indexOf(literal, offset) + 1;
      if (offset == 0) {
        return false;
      }
    }
    return true;
  }

  /** MySQL's json holds a number as a 64-bit integer or a double. */
  private static boolean hasExactNumbers(String json) {
    JsonScanner.forEachDecimal(json, number -> ValueConverter.convertValue(number, DOUBLE, DOUBLE));
    return true;
  }

  @Override
  public RowLocator getRowLocator() {
    return new MysqlRowLocator();
  }
}
