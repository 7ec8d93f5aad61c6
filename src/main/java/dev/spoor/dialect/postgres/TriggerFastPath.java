package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Table;
import org.apache.commons.lang3.StringUtils;

/**
 * The first block of a statement trigger's function. It logs keys without a catalog query, as long
 * as each key column has its name and number. The rest of the function is complete without it, so
 * the block is no part of a trigger's definition: a function that lacks it, or has outdated
 * numbers, is not replaced.
 */
final class TriggerFastPath {
  private static final String BEGIN = "\nbegin\n";
  private static final String END = "  end if; -- the key's columns are unchanged\n";

  private static final String TEMPLATE =
"""
  if to_regclass(%s) is not null and %s then
    if tg_op = 'UPDATE' then
      %s
      return null;
    elsif tg_op = 'INSERT' then
      %s
      return null;
    elsif tg_op = 'DELETE' then
      %s
      return null;
    end if;
""";

  /** Before this version, a column number beyond a table's last one raises an error. */
  private static final int MIN_SERVER_VERSION = 14;

  /** The statement that logs the keys of each operation. */
  record Statements(String insert, String update, String delete) {}

  private TriggerFastPath() {}

  /**
   * {@code condition} tests the key's names and numbers. The {@code statements} must work with key
   * columns of any type.
   */
  static String addTo(
      String body,
      JdbcSession session,
      String queue,
      Table table,
      String condition,
      Statements statements) {
    if (table.key().isEmpty() || PostgresDialect.getMajorVersion(session) < MIN_SERVER_VERSION) {
      return body;
    }
    return BEGIN
        + TEMPLATE.formatted(
            session.quoteLiteral(queue),
            condition,
            statements.update(),
            statements.insert(),
            statements.delete())
        + END
        + body.substring(BEGIN.length());
  }

  /** Reverses {@link #addTo}. */
  static String removeFrom(String body) {
    return body.contains(END) ? BEGIN + StringUtils.substringAfter(body, END) : body;
  }
}
