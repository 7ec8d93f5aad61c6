package dev.spoor.dialect.mysql;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Maps source types to MySQL types. Text gets a binary collation, and utf8mb4 unless that is too
 * large.
 */
final class MysqlDdlGenerator extends DdlGenerator {
  /** The index limit of 3,072 bytes at 4 bytes per character, less a margin for other columns. */
  private static final int MAX_KEY_CHARACTERS = 750;

  /** Up to this many short varchars fit in a row, whatever their lengths. */
  private static final int MAX_VARCHAR_COUNT = 24;

  private static final String INVISIBLE_KEY_SETTING = "sql_generate_invisible_primary_key";

  @Override
  public ColumnType chooseType(ColumnType source, Table table, boolean inKey) {
    if (source.dialectName().equals(MysqlDialect.NAME)
        && MysqlTypeParser.hasUnknownLabels(source)) {
      return chooseType(MysqlTypeParser.toTextType(source), table, inKey);
    }
    boolean reusable =
        switch (source.category()) {
          case TEXT, UUID, OTHER, JSON -> false;
          case BINARY -> !inKey || source.size() != 0;
          default -> true;
        };
    if (reusable && source.dialectName().equals(MysqlDialect.NAME)) {
      return source;
    }
    String precision = source.scale() == 0 ? "" : "(" + source.scale() + ")";
    return MysqlTypeParser.parseType(
        switch (source.category()) {
          case BOOLEAN -> "tinyint(1)";
          case INTEGER -> source.size() <= 16 ? "smallint" : source.size() <= 32 ? "int" : "bigint";
          case DECIMAL ->
              source.size() > 0
                      && source.size() <= 65
                      && source.scale() >= 0
                      && source.scale() <= Math.min(30, source.size())
                  ? "decimal(%d,%d)".formatted(source.size(), source.scale())
                  : "decimal(65,30)";
          case FLOAT -> "float";
          case DOUBLE -> "double";
          case BINARY, BITS ->
              inKey ? "varbinary(" + 4 * computeKeyColumnLength(table) + ")" : "longblob";
          case DATE -> "date";
          case TIME -> "time" + precision;
          case TIMESTAMP, INSTANT -> "datetime" + precision;
          case UUID -> "varchar(36)";
          case TEXT, JSON, ARRAY, ENUM, OTHER, ANY -> chooseTextType(source, table, inKey);
        });
  }

  @Override
  public List<ColumnType> chooseTypes(Table table) {
    return InnodbLimits.fitTypes(table, super.chooseTypes(table));
  }

  @Override
  public Optional<ColumnType> parseDeclaredType(JdbcSession session, String declaration) {
    return MysqlTypeParser.parseDeclaredType(declaration);
  }

  private static String chooseTextType(ColumnType source, Table table, boolean inKey) {
    int size = source.category() == TypeCategory.TEXT ? source.size() : 0;
    if (inKey) {
      int maxLength = computeKeyColumnLength(table);
      return "varchar(" + (size > 0 ? Math.min(size, maxLength) : maxLength) + ")";
    }
    long varcharCount =
        table.columns().stream()
            .filter(column -> column.getCategory() == TypeCategory.TEXT && column.type().size() > 0)
            .count();
    return size > 0 && size <= 255 && varcharCount <= MAX_VARCHAR_COUNT
        ? "varchar(" + size + ")"
        : "longtext";
  }

  /** Returns the length in characters that is available to each long string column of the key. */
  private static int computeKeyColumnLength(Table table) {
    List<ColumnType> stringTypes =
        table.listKeyColumns().stream()
            .map(Column::type)
            .filter(t -> !t.category().isNumber() && !t.category().isTemporal())
            .toList();
    int equalLength = MAX_KEY_CHARACTERS / Math.max(1, stringTypes.size());
    IntSummaryStatistics shortLengths =
        stringTypes.stream()
            .mapToInt(type -> type.category() == TypeCategory.UUID ? 36 : type.size())
            .filter(size -> size > 0 && size <= equalLength)
            .summaryStatistics();
    int remaining = MAX_KEY_CHARACTERS - (int) shortLengths.getSum();
    int longCount = stringTypes.size() - (int) shortLengths.getCount();
    return longCount > 0 ? remaining / longCount : remaining + Math.max(0, shortLengths.getMax());
  }

  @Override
  public boolean isTooLong(String identifier) {
    return identifier.length() > 64;
  }

  /**
   * A file name has 255 bytes, of which a character other than a letter or a digit can take five.
   */
  @Override
  public boolean isTableNameTooLong(String name) {
    return isTooLong(name) || name.chars().map(MysqlDdlGenerator::countFileNameBytes).sum() > 251;
  }

  private static int countFileNameBytes(int character) {
    boolean isCased = Character.isLowerCase(character) || Character.isUpperCase(character);
    return character == '_' || (character < 0x80 && Character.isLetterOrDigit(character))
        ? 1
        : isCased ? 3 : 5;
  }

  @Override
  public String sanitizeTableName(String name) {
    return name.replaceAll("[^\\x{1}-\\x{FFFF}]|\\s\\z|\\A\\z|\\A#(?=mysql50#)", "_");
  }

  @Override
  public String sanitizeColumnName(String name) {
    return sanitizeTableName(name)
        .replaceFirst("(?i)^(db_row_id|db_trx_id|db_roll_ptr|fts_doc_id)$", "$1_");
  }

  @Override
  public Optional<String> suggestDeferredForeignKey(JdbcSession session, ForeignKey key) {
    String query =
        """
        select constraint_name from information_schema.key_column_usage
        where table_schema = database() and table_name = ? and referenced_table_name = ? and column_name = ?""";
    return session
        .queryStrings(query, key.child().table(), key.parent().table(), key.columns().get(0))
        .stream()
        .map(
            name ->
                "ALTER TABLE %s DROP FOREIGN KEY %s"
                    .formatted(session.quote(key.child()), session.quote(name)))
        .reduce((first, second) -> first + "; " + second);
  }

  @Override
  public List<String> listSessionSettings(JdbcSession session, Table table) {
    return InnodbLimits.listSessionSettings(session, table);
  }

  @Override
  public String buildPrimaryKey(JdbcSession session, Table table) {
    return "primary key (" + InnodbLimits.buildKeyParts(session, table.listKeyColumns()) + ")";
  }

  @Override
  public List<String> buildCreateTable(JdbcSession session, Table table) {
    if (table.key().isEmpty()) {
      checkKeylessAllowed(session, table.name());
    }
    List<String> statements = new ArrayList<>(listSessionSettings(session, table));
    statements.add(super.buildCreateTable(session, table).get(0) + " engine = InnoDB");
    return statements;
  }

  @Override
  public List<String> buildAlterTable(
      JdbcSession session,
      Table table,
      List<Column> changed,
      List<String> key,
      boolean keepValues) {
    String name = session.quote(table.name());
    List<String> clauses = new ArrayList<>();
    boolean keyChanged = !key.equals(table.key());
    if (keyChanged && !table.key().isEmpty()) {
      // Without keepValues, the statement is only a planned fallback, which rarely runs.
      if (key.isEmpty() && keepValues) {
        checkKeylessAllowed(session, table.name());
      }
      clauses.add("drop primary key");
      table.listKeyColumns().stream()
          .filter(c -> !key.contains(c.name()) && !Column.listNames(changed).contains(c.name()))
          .forEach(c -> clauses.add("modify " + buildColumnDefinition(session, c)));
    }
    for (Column column : changed) {
      String action = keepValues ? "modify " : "drop " + session.quote(column.name()) + ", add ";
      clauses.add(action + buildColumnDefinition(session, column));
    }
    if (keyChanged && !key.isEmpty()) {
      List<Column> columns = Stream.concat(changed.stream(), table.columns().stream()).toList();
      clauses.add("add " + buildPrimaryKey(session, Table.of(table.name(), columns, key)));
    }
    List<String> statements = new ArrayList<>(listSessionSettings(session, table));
    statements.add("alter table " + name + " " + String.join(", ", clauses));
    return statements;
  }

  /** Stops the server from adding an invisible primary key to keyless target tables. */
  static void disableInvisibleKeys(JdbcSession session) {
    if (isEnabled(session, INVISIBLE_KEY_SETTING)) {
      session.execute("set " + INVISIBLE_KEY_SETTING + " = off");
    }
  }

  private static void checkKeylessAllowed(JdbcSession session, TableName table) {
    for (String setting : List.of("sql_require_primary_key", INVISIBLE_KEY_SETTING)) {
      if (isEnabled(session, setting)) {
        String alternative =
            setting.equals(INVISIBLE_KEY_SETTING)
                ? " or grant SESSION_VARIABLES_ADMIN to spoor's user,"
                : "";
        throw new ConfigurationException(
            "%s has no key in the source, or a new one, and the target's %s allows no table without"
                .formatted(table, setting),
            "Turn that setting off," + alternative + " and start spoor again.");
      }
    }
  }

  private static boolean isEnabled(JdbcSession session, String setting) {
    return session
        .queryList(SqlFragment.of("show variables like '" + setting + "'"), row -> row.getString(2))
        .contains("ON");
  }

  @Override
  public String suggestColumnChange(JdbcSession session, TableName table, Column column) {
    String definition = buildColumnDefinition(session, column);
    return "ALTER TABLE " + session.quote(table) + " MODIFY " + definition;
  }

  @Override
  protected String buildColumnDefinition(JdbcSession session, Column column) {
    // Without "null", an older server fills a timestamp with the current time.
    return super.buildColumnDefinition(session, column)
        + switch (column.getCategory()) {
          case TEXT, ENUM -> " collate " + chooseCollation(session, column.type());
          case INSTANT ->
              column.hasFlag(Column.Flag.NOT_NULL) ? " not null default '2000-01-01'" : " null";
          default -> "";
        };
  }

  private static String chooseCollation(JdbcSession session, ColumnType type) {
    return InnodbLimits.findDeclaredCharset(type)
        .map(charset -> charset + (MysqlDialect.isMariadb(session) ? "_nopad_bin" : "_bin"))
        .orElseGet(() -> MysqlDialect.getExactCollation(session));
  }
}
