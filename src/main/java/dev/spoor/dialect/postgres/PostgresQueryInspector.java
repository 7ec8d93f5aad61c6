package dev.spoor.dialect.postgres;

import static java.util.Objects.requireNonNull;

import dev.spoor.dialect.Catalogs;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds a view's tables in {@code pg_depend}, and lets the server type each expression. */
final class PostgresQueryInspector extends QueryInspector {
  /** One row for each relation that a view reads, and one for the view itself. */
  private static final String VIEWS_QUERY =
      """
      select v.oid, n.nspname, v.relname, concat_ws(' ', v.oid, v.relfilenode, r.xmin), tn.nspname, t.relname,
        case when v.relkind = 'm' then '%s'
          when bool_or(t.relkind = 'r' and t.relhassubclass) over (partition by v.oid) then 'reads a table that others inherit'
          else '' end
      from pg_class v join pg_namespace n on n.oid = v.relnamespace
      join pg_rewrite r on r.ev_class = v.oid and r.rulename = '_RETURN'
      join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = r.oid and d.refclassid = 'pg_class'::regclass
      join pg_class t on t.oid = d.refobjid join pg_namespace tn on tn.oid = t.relnamespace
      where v.oid >= 16384 and n.nspname !~ '^(pg_|information_schema$)' order by 2, 3, 5, 6""";

  private static final String TYPES_QUERY =
      """
      with spoor_row as (%s)
      select case when y.typnamespace = 'pg_catalog'::regnamespace or not pg_type_is_visible(y.oid) then ''
             else y.typnamespace::regnamespace || '.' end || format_type(y.oid, modifier), y.typtype = 'e'
      from (values %s) spoor_column(number, type, modifier) join pg_type y on y.oid = type order by number""";

  /** A stable function in SQL or PL/pgSQL can read other tables. */
  private static final String ROUTINES_QUERY =
      """
      select proname from pg_proc p join pg_language l on l.oid = prolang where proname = any (?::text[])
      group by proname having bool_and(provolatile = 'v' or provolatile = 's' and p.oid >= 16384 and lanname not in ('c', 'internal'))""";

  private static final int MODIFIER_OFFSET = 4;

  @Override
  public List<View> listViews(JdbcSession session, SchemaSnapshot schema) {
    Map<String, View> views = new LinkedHashMap<>();
    session.forEachRow(
        SqlFragment.of(VIEWS_QUERY.formatted(View.MATERIALIZED)),
        row -> {
          TableName name =
              Catalogs.toTableName(schema.defaultSchema(), row.getString(2), row.getString(3));
          views.putIfAbsent(
              row.getString(1),
              new View(name, row.getString(4), new LinkedHashSet<>(), row.getString(7)));
          requireNonNull(views.get(row.getString(1)))
              .references()
              .add(
                  Catalogs.toTableName(schema.defaultSchema(), row.getString(5), row.getString(6)));
        });
    return List.copyOf(views.values());
  }

  @Override
  public String readDefinition(JdbcSession session, View view) {
    return session.queryString("select pg_get_viewdef(?::regclass)", session.quote(view.name()));
  }

  @Override
  protected Optional<String> findVolatileRoutine(JdbcSession session, List<String> names) {
    return session.queryStrings(ROUTINES_QUERY, (Object) names.toArray(String[]::new)).stream()
        .findFirst();
  }

  @Override
  public List<Column> resolveTypes(JdbcSession session, Table table, List<Column> columns) {
    String query = buildQuery(session, session.quote(table.name()), columns, 0);
    // With an untyped null, coalesce turns a domain into its base type.
    List<String> typeRows =
        describeQuery(
            session,
            query,
            (metadata, index) ->
                "(%1$s, pg_typeof(coalesce((select c%1$s from spoor_row), null)), %2$s)"
                    .formatted(index - 1, encodeModifier(metadata, index)));
    Iterator<ColumnType> types =
        session
            .queryList(
                SqlFragment.of(TYPES_QUERY.formatted(query, String.join(", ", typeRows))),
                row -> PostgresTypeParser.parseType(row.getString(1), row.getBoolean(2)))
            .iterator();
    return columns.stream().map(column -> applyType(column, types.next())).toList();
  }

  private static Column applyType(Column column, ColumnType type) {
    boolean isInexact = PostgresSchemaQueries.hasInexactEquality(type);
    return isInexact
        ? column.withType(type).withFlag(Column.Flag.INEXACT_EQUALITY)
        : column.withType(type);
  }

  /** Returns the type modifier for a length or a precision, or -1 for none. */
  private static int encodeModifier(ResultSetMetaData metadata, int index) throws SQLException {
    int precision = metadata.getPrecision(index);
    if (precision <= 0 || precision == Integer.MAX_VALUE) {
      return -1;
    }
    return switch (metadata.getColumnTypeName(index)) {
      case "numeric" -> ((precision << 16) | metadata.getScale(index)) + MODIFIER_OFFSET;
      case "varchar", "bpchar" -> precision + MODIFIER_OFFSET;
      case "bit", "varbit" -> precision;
      default -> -1;
    };
  }
}
