package dev.spoor.dialect.mysql;

import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.RowSizeLimit;
import dev.spoor.jdbc.spi.SizeProbe;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.RowSizes;
import dev.spoor.model.Table;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.TypeCategory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Selects temporal values as text, since the driver corrupts zero dates and times over 24 hours.
 */
public class MysqlRowReader extends RowReader {
  private static final Pattern UNBOUNDED_TYPES =
      Pattern.compile("long.*|json|medium(text|blob)|geom.*|multi.*|linestring|polygon");

  @Override
  public final void executeQuery(
      JdbcSession session, SqlFragment sql, List<Column> columns, Consumer<Row> consumer) {
    RowSizeLimit limit = new RowSizeLimit(session);
    JdbcSession.RowHandler handler =
        row -> {
          @Nullable Object[] values = new Object[columns.size()];
          limit.startRow();
          for (int i = 0; i < values.length; i++) {
            values[i] = limit.checkValue(readValue(row, i + 1, columns.get(i)));
          }
          consumer.accept(Row.of(values));
        };
    if (columns.stream().anyMatch(MysqlRowReader::isUnbounded)) {
      session.forEachUnboundedRow(sql, handler);
    } else {
      session.forEachLargeRow(sql, handler);
    }
  }

  private static boolean isUnbounded(Column column) {
    return column.type().dialectName().equals(MysqlDialect.NAME)
        && UNBOUNDED_TYPES.matcher(column.type().declared()).matches();
  }

  @Override
  protected String buildSelectExpression(JdbcSession session, Column column) {
    String value = buildValueExpression(session, column);
    String exactValue = buildExactExpression(value, column);
    if (!isUnbounded(column)) {
      return exactValue;
    }
    return "if(length(%s) > %s, %s, %s)"
        .formatted(value, RowSizes.MAX_BYTES, buildMarker(column), exactValue);
  }

  @Override
  protected Optional<SizeProbe> findSizeProbe(JdbcSession session, Column column) {
    if (!isUnbounded(column)) {
      return Optional.empty();
    }
    String length = "length(" + buildValueExpression(session, column) + ")";
    return Optional.of(
        new SizeProbe(length + " > " + SizeProbe.SMALL_VALUE_BYTES, length, buildMarker(column)));
  }

  private static String buildMarker(Column column) {
    String format =
        switch (column.getCategory()) {
          case JSON -> "json_extract('%s', '$')";
          case BINARY -> "cast('%s' as binary)";
          default -> "'%s'";
        };
    return format.formatted(RowSizeLimit.MARKER);
  }

  private static String buildExactExpression(String name, Column column) {
    if (Charsets.isLossy(column.charset())) {
      return Charsets.buildCheckedExpression(name, column);
    } else if (column.getCategory().isTemporal()) {
      return "cast(" + name + " as char)";
    }
    return switch (column.getCategory()) {
      case FLOAT -> "cast(" + name + " as double)";
      case INTEGER ->
          column.type().declared().matches("year|tinyint\\(1\\).*") ? name + " + 0" : name;
      // The driver does not support the protocol's vector type.
      case BINARY ->
          column.type().declared().regionMatches(true, 0, "vector", 0, 6)
              ? "cast(" + name + " as binary)"
              : name;
      default -> name;
    };
  }

  @Override
  protected SqlFragment buildKeyCondition(JdbcSession session, Table table, List<Key> keys) {
    List<Key> supported =
        session.getPool().getRole() == ConnectionRole.TARGET
            ? Charsets.removeUnsupportedKeys(session, table.listKeyColumns(), keys)
            : keys;
    return supported.isEmpty()
        ? SqlFragment.of("1 = 0")
        : super.buildKeyCondition(session, table, supported);
  }

  @Override
  protected SqlFragment buildOperand(JdbcSession session, Column column, Object value) {
    if (column.getCategory() == TypeCategory.BITS && value instanceof byte[] bits) {
      return SqlFragment.of("?", new BigDecimal(new BigInteger(1, bits)));
    } else if (value instanceof BigDecimal number
        && column.type().declared().startsWith("bigint")
        && number.toBigInteger().bitLength() >= Long.SIZE) {
      // In a list of tuples, MySQL matches no row with such a parameter.
      return SqlFragment.of(number.toPlainString());
    }
    return SqlFragment.of(
        "?",
        column.getCategory() == TypeCategory.INSTANT ? MysqlRowWriter.removeOffset(value) : value);
  }

  public @Nullable Object readValue(ResultSet row, int index, Column column) throws SQLException {
    Object value =
        switch (column.getCategory()) {
          case INTEGER -> row.getLong(index);
          case DECIMAL -> row.getBigDecimal(index);
          case FLOAT -> (float) row.getDouble(index);
          case DOUBLE -> row.getDouble(index);
          case BINARY, BITS -> row.getBytes(index);
          case TEXT, ENUM -> readText(row, index, column);
          default -> normalizeText(row.getString(index), column.getCategory());
        };
    // wasNull is also true for a zero date, so it is used only for numbers.
    return value instanceof Number && row.wasNull() ? null : value;
  }

  /** The driver decodes invalid UTF-8, such as a surrogate that MariaDB stores, as U+FFFD. */
  private static @Nullable Object readText(ResultSet row, int index, Column column)
      throws SQLException {
    if (!Charsets.isLossy(column.charset())) {
      String text = row.getString(index);
      if (text == null || text.indexOf('\uFFFD') < 0) {
        return text;
      }
    }
    byte[] bytes = row.getBytes(index);
    return bytes == null ? null : Charsets.decodeText(bytes, column);
  }

  private static @Nullable String normalizeText(@Nullable String text, TypeCategory category) {
    return text == null || !category.isTemporal()
        ? text
        : TemporalConverter.trimFraction(text)
            + (category == TypeCategory.INSTANT ? TemporalConverter.UTC : "");
  }
}
