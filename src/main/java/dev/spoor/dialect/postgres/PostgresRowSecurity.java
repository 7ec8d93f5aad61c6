package dev.spoor.dialect.postgres;

import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TableDefinition;
import dev.spoor.jdbc.definition.TableDefinition.Attribute;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Reads a table's policies as one option, so that a target never gets a permissive policy without a
 * restrictive one.
 */
final class PostgresRowSecurity {
  /**
   * Each option continues {@code alter table NAME}. Spoor's own reads would fail if the policies
   * applied to its role.
   */
  static final String QUERY =
      """
      select nspname, relname, concat_ws('; ', case when relrowsecurity then 'enable' else 'disable' end || ' row level security', (
          select string_agg(format('drop policy if exists %1$I on %2$s; create policy %1$I on %2$s as %3$s for %4$s to %5$s%6$s%7$s',
            policyname, t.oid::regclass, permissive, cmd, (select string_agg(quote_ident(r), ', ') from unnest(roles) r),
            ' using (' || qual || ')', ' with check (' || with_check || ')'), '; ' order by policyname)
          from pg_policies where schemaname = nspname and tablename = relname)),
        case when relforcerowsecurity then format('force row level security; do %L', format(
          'begin if row_security_active(%L) then raise exception ''it would apply to the role of spoor''; end if; end', t.oid::regclass)) end
      from t where relrowsecurity or exists (select from pg_policy where polrelid = t.oid)""";

  private static final String DEFER_REASON = "it could hide rows from spoor";

  private PostgresRowSecurity() {}

  static void readOptions(TableDefinition table, ResultSet row) throws SQLException {
    table
        .attributes()
        .add(
            new Attribute(
                Kind.TABLE_OPTION,
                TableDefinition.ROW_SECURITY,
                row.getString(3),
                "",
                DEFER_REASON));
    if (row.getString(4) != null) {
      table
          .attributes()
          .add(
              new Attribute(
                  Kind.TABLE_OPTION,
                  TableDefinition.ROW_SECURITY + " for the owner",
                  row.getString(4),
                  "",
                  DEFER_REASON));
    }
  }
}
