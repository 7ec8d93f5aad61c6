package dev.spoor.dialect.mysql.binlog;

import dev.spoor.dialect.Catalogs;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * What the catalog says of a column's stored form.
 *
 * @param index its position in a row image, which counts the columns that the account cannot see
 * @param charset "binary" for a column that has none
 */
record CatalogColumn(String name, int index, String type, String charset, boolean isVirtual) {
  private static final String QUERY =
      """
      select table_name, column_name, ordinal_position - 1, column_type, coalesce(character_set_name, 'binary'), extra like '%%VIRTUAL%%'
      from information_schema.columns where table_schema = ? %s order by ordinal_position""";

  /** Returns the columns of each table of {@code schema}, by table name. */
  static Map<String, List<CatalogColumn>> readSchema(JdbcSession session, String schema) {
    return Catalogs.queryGroups(
        session, SqlFragment.of(QUERY.formatted(""), schema), CatalogColumn::mapRow);
  }

  static List<CatalogColumn> readTable(JdbcSession session, String schema, String table) {
    SqlFragment query = SqlFragment.of(QUERY.formatted("and table_name = ?"), schema, table);
    return Catalogs.queryGroups(session, query, CatalogColumn::mapRow)
        .getOrDefault(table, List.of());
  }

  private static CatalogColumn mapRow(ResultSet row) throws SQLException {
    return new CatalogColumn(
        row.getString(2), row.getInt(3), row.getString(4), row.getString(5), row.getBoolean(6));
  }

  /** Whether it has the fractional seconds of MariaDB 5.3, whose size the log does not give. */
  boolean hasUnknownSize() {
    return type.matches("(time|datetime|timestamp)\\([1-6]\\) /\\* mariadb-5.3.*");
  }
}
