package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.Table;

/** The operators of an extension's type are in its schema, which may be outside the search path. */
final class ExtensionOperators {
  private static final String APPEND_SCHEMA =
      """
      select set_config('search_path', current_setting('search_path') || ', ' || typnamespace::regnamespace, true)
      from pg_type where oid = ?::regtype and not pg_type_is_visible(oid)""";

  private ExtensionOperators() {}

  /** Makes the operators of the key of {@code table} visible until the transaction ends. */
  static void extendSearchPath(JdbcSession session, Table table) {
    for (Column column : table.listKeyColumns()) {
      if (column.hasFlag(Column.Flag.EXTERNAL_COMPARISON)) {
        session.queryStrings(APPEND_SCHEMA, column.type().declared());
      }
    }
  }
}
