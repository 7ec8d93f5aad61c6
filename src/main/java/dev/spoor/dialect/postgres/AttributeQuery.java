package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.Json;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Reads what a trigger's function needs from {@code pg_attribute}, for all tables in one statement.
 */
final class AttributeQuery {
  private static final String TEMPLATE =
      """
      select result.* from rows from (json_to_recordset(?::json) as (relation regclass, names name[])) with ordinality captured,
        lateral (with attributes as (select *, attname = any (captured.names) as logged from pg_attribute
          where attrelid = captured.relation and attnum > 0 and not attisdropped) %s) result
      order by captured.ordinality""";

  private AttributeQuery() {}

  /**
   * Returns one result for each of {@code captures}.
   *
   * @param query yields one row from {@code attributes}, which has the table's columns
   * @param loggedColumns lists those for which {@code attributes.logged} is true
   */
  static <T> List<T> queryTables(
      JdbcSession session,
      List<CapturedColumns> captures,
      Function<CapturedColumns, List<Column>> loggedColumns,
      String query,
      JdbcSession.RowMapper<T> mapper) {
    String tables =
        Json.write(
            captures.stream()
                .map(
                    capture ->
                        Map.of(
                            "relation",
                            session.quote(capture.table().name()),
                            "names",
                            Column.listNames(loggedColumns.apply(capture))))
                .toList());
    return session.queryList(SqlFragment.of(TEMPLATE.formatted(query), tables), mapper);
  }
}
