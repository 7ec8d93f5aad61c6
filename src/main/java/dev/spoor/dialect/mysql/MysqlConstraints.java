package dev.spoor.dialect.mysql;

import static dev.spoor.dialect.Catalogs.toTableName;
import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.ForeignKey.ReferentialAction;
import dev.spoor.model.Table.UniqueKey;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the unique and foreign keys of a schema, by table name. */
final class MysqlConstraints {
  private record KeyColumn(String name, TableName parent, String parentColumn) {}

  private MysqlConstraints() {}

  /** Returns the unique keys of each table by index name. */
  static Map<String, Map<String, UniqueKey>> readUniqueKeys(JdbcSession session, String schema) {
    String query =
        """
        select table_name, index_name, column_name, sub_part is null from information_schema.statistics
        where table_schema = ? and non_unique = 0 order by seq_in_index""";
    Map<String, Map<String, UniqueKey>> keys = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(query, schema),
        row -> {
          List<String> columns = Stream.ofNullable(row.getString(3)).toList();
          UniqueKey part = new UniqueKey(columns, !columns.isEmpty() && row.getBoolean(4));
          keys.computeIfAbsent(row.getString(1), unused -> new HashMap<>())
              .merge(row.getString(2), part, MysqlConstraints::concatKeys);
        });
    return keys;
  }

  private static UniqueKey concatKeys(UniqueKey first, UniqueKey second) {
    return new UniqueKey(
        Stream.concat(first.columns().stream(), second.columns().stream()).toList(),
        first.usableAsKey() && second.usableAsKey());
  }

  /** Parses the DDL, since MariaDB hides referential_constraints under table-level grants. */
  static Map<String, List<ForeignKey>> readForeignKeys(
      JdbcSession session, String defaultSchema, String schema) {
    String query =
        """
        select table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name
        from information_schema.key_column_usage where table_schema = ? and referenced_table_name is not null
        order by constraint_name, ordinal_position""";
    Map<String, Map<String, List<KeyColumn>>> constraintsByTable = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(query, schema),
        row -> {
          TableName parent = toTableName(defaultSchema, row.getString(4), row.getString(5));
          constraintsByTable
              .computeIfAbsent(row.getString(1), unused -> new TreeMap<>())
              .computeIfAbsent(row.getString(2), unused -> new ArrayList<>())
              .add(new KeyColumn(row.getString(3), parent, row.getString(6)));
        });
    Map<String, List<ForeignKey>> keys = new HashMap<>();
    for (var table : constraintsByTable.entrySet()) {
      TableName child = toTableName(defaultSchema, schema, table.getKey());
      String ddl = MysqlCatalogReader.queryDdl(session, child);
      for (var constraint : table.getValue().entrySet()) {
        String prefix = "CONSTRAINT " + session.quote(constraint.getKey()) + " FOREIGN KEY";
        String definition = ddl.lines().filter(line -> line.contains(prefix)).collect(joining());
        keys.computeIfAbsent(table.getKey(), unused -> new ArrayList<>())
            .add(toForeignKey(child, constraint.getValue(), definition));
      }
    }
    return keys;
  }

  private static ForeignKey toForeignKey(
      TableName child, List<KeyColumn> columns, String definition) {
    return new ForeignKey(
        child,
        columns.stream().map(KeyColumn::name).toList(),
        columns.get(0).parent(),
        columns.stream().map(KeyColumn::parentColumn).toList(),
        parseAction(definition, "DELETE"),
        parseAction(definition, "UPDATE"),
        false);
  }

  private static ReferentialAction parseAction(String definition, String event) {
    Matcher action = Pattern.compile("ON " + event + " (\\w+)").matcher(definition);
    return ReferentialAction.parse(
        action.find(definition.lastIndexOf(')') + 1) ? action.group(1) : "");
  }
}
