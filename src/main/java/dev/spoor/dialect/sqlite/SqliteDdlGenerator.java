package dev.spoor.dialect.sqlite;

import static java.util.stream.Collectors.toMap;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Maps source types to SQLite types, and emulates {@code ALTER TABLE} with a table rebuild. */
final class SqliteDdlGenerator extends DdlGenerator {
  /** The number of decimal digits that a REAL stores exactly. */
  private static final int REAL_DIGITS = 15;

  /** SQLite accepts any words as a type, including misspellings and constraints. */
  private static final Pattern KNOWN_TYPE =
      Pattern.compile(
          "((tiny|small|medium|big)?int|integer|real|float|double( precision)?|numeric|decimal|bool(ean)?|text|clob|n?(var)?char"
              + "|blob|(var)?binary|date|time|datetime|timestamp|jsonb?|uuid) ?(\\(\\d{1,3}(, ?\\d{1,3})?\\))?");

  @Override
  public ColumnType chooseType(ColumnType source, Table table, boolean inKey) {
    return Affinity.parseType(
        source.dialectName().equals(SqliteDialect.NAME)
            ? source.declared()
            : switch (source.category()) {
              case BOOLEAN -> "boolean";
              case INTEGER -> "integer";
              case DECIMAL ->
                  source.size() > 0 && source.size() <= REAL_DIGITS && source.scale() >= 0
                      ? "numeric(%d,%d)".formatted(source.size(), source.scale())
                      : "text";
              case FLOAT, DOUBLE -> "real";
              case BINARY, BITS -> "blob";
              case DATE -> "date";
              case TIME -> "time";
              case TIMESTAMP, INSTANT -> "datetime";
              case ANY -> "";
              default -> "text";
            });
  }

  @Override
  public Optional<ColumnType> parseDeclaredType(JdbcSession session, String declaration) {
    return Optional.of(StringUtils.normalizeSpace(declaration).toLowerCase(Locale.ROOT))
        .filter(KNOWN_TYPE.asMatchPredicate())
        .map(Affinity::parseType);
  }

  @Override
  public String sanitizeTableName(String name) {
    return name.replaceFirst("(?i)^sqlite_", "_$0");
  }

  @Override
  public Optional<String> suggestDeferredForeignKey(JdbcSession session, ForeignKey key) {
    return Optional.of(
        "ALTER TABLE %s ALTER COLUMN %s DROP NOT NULL"
            .formatted(session.quote(key.child()), session.quote(key.columns().get(0))));
  }

  @Override
  public String foldTableName(String name) {
    return foldColumnName(name);
  }

  @Override
  public boolean isTooLong(String identifier) {
    return false;
  }

  /** In WAL mode, spoor and the readers of the target do not block each other. */
  @Override
  public List<String> buildInitializationSql() {
    return List.of("pragma journal_mode = wal");
  }

  @Override
  public List<String> buildAlterTable(
      JdbcSession session,
      Table table,
      List<Column> changed,
      List<String> key,
      boolean keepValues) {
    String childQuery =
        "select 1 from sqlite_master m join pragma_foreign_key_list(m.name) k where m.type = 'table' and k.`table` = ? collate nocase";
    if (!session.queryStrings(childQuery, table.name().table()).isEmpty()) {
      throw new ConfigurationException(
          table.name()
              + " must be rebuilt with other types or another key, but a foreign key of the target references it",
          "Rebuild it yourself, or drop that foreign key.");
    }
    Map<String, Column> changedByName = changed.stream().collect(toMap(Column::name, c -> c));
    List<Column> columns =
        table.columns().stream().map(c -> changedByName.getOrDefault(c.name(), c)).toList();
    List<String> keptNames = new ArrayList<>(Column.listNames(columns));
    keptNames.removeIf(column -> !keepValues && changedByName.containsKey(column));
    String keptColumns = session.quote(keptNames);
    String name = session.quote(table.name());
    String body = buildTableBody(session, Table.of(table.name(), columns, key));
    // Copies through a temporary table, since a rename would rewrite or break the user's views.
    List<String> statements = new ArrayList<>();
    statements.add("create table spoor_rebuild as select * from " + name);
    statements.add("drop table " + name);
    statements.add("create table " + name + " " + body);
    if (!keptColumns.isEmpty()) {
      statements.add(
          "insert into "
              + name
              + " ("
              + keptColumns
              + ") select "
              + keptColumns
              + " from spoor_rebuild");
    }
    statements.add("drop table spoor_rebuild");
    statements.addAll(
        session.queryStrings(
            "select sql from sqlite_master where tbl_name = ? collate nocase and type in ('index', 'trigger') and sql is not null",
            table.name().table()));
    return statements;
  }

  /** SQLite refuses to drop a column that an index has. */
  @Override
  public List<String> listColumnDependentDrops(
      JdbcSession session, TableName table, String column) {
    String query =
        "select i.name from pragma_index_list(?) i join pragma_index_info(i.name) c where i.origin = 'c' and c.name = ?";
    return session.queryStrings(query, table.table(), column).stream()
        .map(index -> "drop index if exists " + session.quote(index))
        .toList();
  }

  @Override
  public boolean isIncompatible(ColumnType source, ColumnType target) {
    return false;
  }

  @Override
  public String suggestPrimaryKey(JdbcSession session, TableName table, List<String> key) {
    return suggestUniqueIndex(session, table, key);
  }

  @Override
  public String suggestColumnChange(JdbcSession session, TableName table, Column column) {
    return "a rebuild of %s with the column %s, as SQLite has no ALTER COLUMN"
        .formatted(session.quote(table), buildColumnDefinition(session, column));
  }
}
