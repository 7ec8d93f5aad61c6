package dev.spoor.dialect;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Helpers for catalog queries. */
public final class Catalogs {
  private Catalogs() {}

  /** Returns the name of {@code table}, unqualified if {@code schema} is {@code defaultSchema}. */
  public static TableName toTableName(String defaultSchema, String schema, String table) {
    return new TableName(schema.equals(defaultSchema) ? "" : schema, table);
  }

  /** Groups the mapped rows by the text of their first column, in the order of the result set. */
  public static <T> Map<String, List<T>> queryGroups(
      JdbcSession session, SqlFragment query, JdbcSession.RowMapper<T> mapper) {
    Map<String, List<T>> groups = new LinkedHashMap<>();
    session.forEachRow(
        query,
        row ->
            groups
                .computeIfAbsent(row.getString(1), unused -> new ArrayList<>())
                .add(mapper.mapRow(row)));
    return groups;
  }
}
