package dev.spoor.dialect.dolt;

import dev.spoor.dialect.mysql.MysqlRowReader;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.TypeCategory;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Avoids Dolt's casts to text, which return null for a TIME and append a time to a DATE. */
final class DoltRowReader extends MysqlRowReader {
  @Override
  protected String buildSelectExpression(JdbcSession session, Column column) {
    return column.getCategory() == TypeCategory.TIME || column.getCategory() == TypeCategory.DATE
        ? buildValueExpression(session, column)
        : super.buildSelectExpression(session, column);
  }

  /** Dolt's casts format a zero date as -0001-11-30. */
  @Override
  public @Nullable Object readValue(ResultSet row, int index, Column column) throws SQLException {
    Object value = super.readValue(row, index, column);
    return column.getCategory().isTemporal() && value instanceof String text
        ? text.replace("-0001-11-30", "0000-00-00")
        : value;
  }
}
