package dev.spoor.dialect.mysql;

import dev.spoor.dialect.Catalogs;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.SqlText;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds a view's tables in its stored definition, and types expressions by result metadata. */
public class MysqlQueryInspector extends QueryInspector {
  /** The server stores each table with its schema, after FROM, JOIN or a parenthesis. */
  private static final Pattern TABLE_REFERENCE =
      Pattern.compile("(?i)(?:\\bfrom|join)[ (]++((?:`[^`]*+`)++)\\.((?:`[^`]*+`)++)(?![.(])");

  private static final int MAX_DECIMAL_PRECISION = 65;
  private static final int MAX_FRACTION_DIGITS = 6;

  @Override
  public List<View> listViews(JdbcSession session, SchemaSnapshot schema) {
    List<View> views = new ArrayList<>();
    for (String name :
        Stream.concat(Stream.of(schema.defaultSchema()), schema.otherSchemas().stream()).toList()) {
      session.forEachRow(
          SqlFragment.of(
              "select table_name, coalesce(view_definition, '') from information_schema.views where table_schema = ? order by 1",
              name),
          row ->
              views.add(
                  createView(schema.defaultSchema(), name, row.getString(1), row.getString(2))));
    }
    return views;
  }

  /** The catalog lists only tables with a privilege. Grants outlive a dropped table. */
  @Override
  public Optional<DataStoreException> findAccessError(JdbcSession session, TableName table) {
    return session
        .getDialect()
        .getRowReader()
        .tryQuery(
            session,
            ErrorCategory::canAffectOneTable,
            () -> session.queryStrings("select 1 from " + session.quote(table) + " limit 0"))
        .filter(error -> error.getCategory() == ErrorCategory.DENIED);
  }

  private static View createView(
      String defaultSchema, String schema, String name, String definition) {
    Set<TableName> references = new LinkedHashSet<>();
    for (Matcher table = TABLE_REFERENCE.matcher(definition); table.find(); ) {
      references.add(
          Catalogs.toTableName(
              defaultSchema,
              SqlText.unquoteName(table.group(1)),
              SqlText.unquoteName(table.group(2))));
    }
    String captureGap =
        definition.isEmpty()
            ? "has a definition that spoor cannot read without the SHOW VIEW privilege"
            : definition.contains("`(") ? "calls a stored function" : "";
    return new View(
        Catalogs.toTableName(defaultSchema, schema, name), definition, references, captureGap);
  }

  @Override
  protected Optional<String> findVolatileRoutine(JdbcSession session, List<String> names) {
    String query =
        "select lower(routine_name) from information_schema.routines where routine_schema = database() and routine_type = 'FUNCTION' and is_deterministic = 'NO'";
    return session.queryStrings(query).stream().filter(names::contains).findFirst();
  }

  @Override
  public List<Column> resolveTypes(JdbcSession session, Table table, List<Column> columns) {
    String from = session.quote(table.name());
    List<ColumnType> types =
        describeQuery(
            session,
            buildQuery(session, from, columns, 0),
            (metadata, index) -> MysqlTypeParser.parseType(formatType(metadata, index)));
    List<Column> typed = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      boolean isText = types.get(i).category() == TypeCategory.TEXT;
      Set<Column.Flag> flags = isText ? Set.of(Column.Flag.INEXACT_EQUALITY) : Set.of();
      String charset =
          isText ? readCharset(session, buildQuery(session, from, List.of(column), 0)) : "";
      typed.add(
          new Column(column.name(), types.get(i), flags, List.of(), charset, column.expression()));
    }
    return typed;
  }

  /** Returns the {@link Column#charset} of the only column of {@code query}. */
  protected String readCharset(JdbcSession session, String query) {
    return session
        .queryString("select charset((" + query + "))")
        .replaceFirst("^(binary|utf8mb4)$", "");
  }

  /** Returns a column type that holds each value of the result column at {@code index}. */
  private static String formatType(ResultSetMetaData metadata, int index) throws SQLException {
    String name = metadata.getColumnTypeName(index).toLowerCase(Locale.ROOT);
    int precision = metadata.getPrecision(index);
    int scale = metadata.getScale(index);
    String baseName = name.replaceFirst(" .*", "");
    return switch (baseName) {
      case "bigint" -> name;
      case "boolean", "tinyint", "smallint", "mediumint", "int", "integer", "year" -> "bigint";
      case "decimal" ->
          "decimal(%s,%s)"
              .formatted(Math.min(MAX_DECIMAL_PRECISION, Math.max(precision, scale + 1)), scale);
      case "float", "double", "date", "json", "uuid" -> baseName;
      case "time", "datetime", "timestamp" ->
          baseName + "(" + Math.min(MAX_FRACTION_DIGITS, scale) + ")";
      case "bit" -> "bit(" + precision + ")";
      default ->
          name.matches(".*(blob|binary|geometry|point|polygon|linestring).*")
              ? "longblob"
              : "longtext";
    };
  }
}
