package dev.spoor.dialect.sqlite;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.QueryInspector;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Finds a view's tables in its bytecode, and types expressions by the values that they return. */
final class SqliteQueryInspector extends QueryInspector {
  private static final int SAMPLE_SIZE = 1000;
  private static final Pattern JSON_FUNCTION =
      Pattern.compile(
          "(?is)json(_object|_array|_set|_insert|_replace|_remove|_patch)?\\s*\\([^|]*\\)");

  @Override
  public List<View> listViews(JdbcSession session, SchemaSnapshot schema) {
    Map<TableName, String> definitions = new LinkedHashMap<>();
    session.forEachRow(
        SqlFragment.of("select name, sql from sqlite_master where type = 'view' order by name"),
        row -> definitions.put(TableName.of(row.getString(1)), row.getString(2)));
    Set<TableName> relations = new LinkedHashSet<>(definitions.keySet());
    schema.tables().values().stream()
        .filter(table -> table.hasFlag(Table.Flag.VIRTUAL))
        .forEach(table -> relations.add(table.name()));
    List<View> views = new ArrayList<>();
    definitions.forEach(
        (name, sql) -> views.add(new View(name, sql, findNamedRelations(sql, relations), "")));
    return views;
  }

  /** The references list only virtual tables, which have no root page for the bytecode to open. */
  @Override
  public Set<TableName> findBaseTables(JdbcSession session, List<View> views) {
    Set<Long> rootPages = new HashSet<>();
    session.forEachRow(
        SqlFragment.of("explain select * from " + session.quote(views.get(0).name())),
        row -> {
          if (row.getString("opcode").matches("OpenRead|ReopenIdx")) {
            rootPages.add(row.getLong("p2"));
          }
        });
    Set<TableName> tables = super.findBaseTables(session, views);
    String query =
        "select tbl_name from sqlite_master where rootpage in (%s) order by 1"
            .formatted(StringUtils.join(rootPages, ", "));
    session.queryStrings(query).forEach(name -> tables.add(TableName.of(name)));
    return tables;
  }

  @Override
  public List<Column> resolveTypes(JdbcSession session, Table table, List<Column> columns) {
    return columns.stream()
        .map(column -> column.withType(resolveType(session, table, column)))
        .toList();
  }

  /** An inferred type has no declaration, so that a SQLite target applies no affinity to it. */
  private static ColumnType resolveType(JdbcSession session, Table table, Column column) {
    String declared =
        column.isComputed()
            ? ""
            : session.queryString(
                "select type from pragma_table_info(?) where name = ?",
                table.name().table(),
                column.name());
    ColumnType type = Affinity.parseType(declared);
    // SQLite declares some expressions of a view as BLOB or NUM.
    if (!declared.matches("|BLOB|NUM")) {
      return type;
    } else if (JSON_FUNCTION.matcher(column.expression()).matches()) {
      return new ColumnType(TypeCategory.JSON, SqliteDialect.NAME, "", 0, 0, false);
    }
    Set<String> storageClasses = new TreeSet<>();
    sampleStorageClasses(session, session.quote(table.name()), column, storageClasses);
    if (column.isComputed()) {
      sampleStorageClasses(session, buildExampleRow(session, table), column, storageClasses);
    }
    storageClasses.remove("null");
    ColumnType inferred =
        Affinity.parseType(
            switch (String.join(" ", storageClasses)) {
              case "integer" -> "integer";
              case "real", "integer real" -> "real";
              case "blob" -> "blob";
              default -> "";
            });
    return new ColumnType(
        inferred.category(), SqliteDialect.NAME, "", inferred.size(), inferred.scale(), false);
  }

  /** Adds the storage classes of the rows before the first on which the expression fails. */
  private static void sampleStorageClasses(
      JdbcSession session, String from, Column column, Set<String> storageClasses) {
    String query =
        "select typeof(c0) from (" + buildQuery(session, from, List.of(column), SAMPLE_SIZE) + ")";
    try {
      session.forEachRow(SqlFragment.of(query), row -> storageClasses.add(row.getString(1)));
    } catch (DataStoreException e) {
      if (e.getCategory() != ErrorCategory.OTHER && e.getCategory() != ErrorCategory.REJECTED) {
        throw e;
      }
    }
  }

  /**
   * Returns a row of the declared types, which gives an expression a type in an empty table too.
   */
  private static String buildExampleRow(JdbcSession session, Table table) {
    return table.columns().stream()
        .map(
            column -> getExampleValue(column.getCategory()) + " as " + session.quote(column.name()))
        .collect(joining(", ", "(select ", ") " + session.quote(table.name())));
  }

  private static String getExampleValue(TypeCategory category) {
    return switch (category) {
      case INTEGER, BOOLEAN -> "1";
      case DECIMAL, DOUBLE -> "1.5";
      case TEXT -> "'1'";
      case BINARY -> "x'01'";
      default -> "null";
    };
  }
}
