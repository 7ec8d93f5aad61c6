package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.definition.SqlLexer;
import dev.spoor.jdbc.definition.SqlToken;
import dev.spoor.jdbc.definition.TokenReader;
import dev.spoor.jdbc.log.LogHandler.TableEvent;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * What a statement in the log can have done to tables. A statement that is not recognized counts as
 * a write.
 *
 * @param names the affected tables, each with its schema. An empty table name stands for all tables
 *     of the schema
 * @param renames whether {@code names} are pairs of an old and a new name
 */
record LoggedStatement(TableEvent event, List<TableName> names, boolean renames) {
  private static final SqlLexer LEXER = SqlLexer.forMysqlClient();
  private static final LoggedStatement HARMLESS =
      new LoggedStatement(TableEvent.ALTERED, List.of());
  private static final Set<String> HARMLESS_KEYWORDS =
      Set.of("", "flush", "grant", "install", "optimize", "release", "revoke", "set", "uninstall");
  private static final Set<String> DDL_KEYWORDS =
      Set.of("alter", "create", "drop", "rename", "repair");
  private static final Set<String> MODIFIERS =
      Set.of("or", "replace", "online", "ignore", "no_write_to_binlog", "local");
  private static final Set<String> TABLE_KEYWORDS = Set.of("table", "tables");

  /** In ALTER TABLE, each of these removes or adds rows if {@code PARTITION} follows. */
  private static final Set<String> PARTITION_KEYWORDS =
      Set.of("truncate", "drop", "exchange", "convert", "discard", "import");

  private LoggedStatement(TableEvent event, List<TableName> names) {
    this(event, names, false);
  }

  /** Classifies {@code sql}, which ran with {@code database} as its default schema. */
  static LoggedStatement parse(String database, String sql) {
    TokenReader tokens = LEXER.createReader(sql);
    if (tokens.accept("set", "statement")) {
      tokens.readUntil(Set.of("for"));
      tokens.readToken();
    }
    String keyword = tokens.peekToken().text().toLowerCase(Locale.ROOT);
    // MariaDB's ANALYZE also runs an UPDATE or a DELETE.
    if (HARMLESS_KEYWORDS.contains(keyword)
        || (tokens.accept("analyze") && tokens.isNextIn(TABLE_KEYWORDS))) {
      return HARMLESS;
    } else if (tokens.accept("truncate")) {
      tokens.accept("table");
      return new LoggedStatement(TableEvent.TRUNCATED, List.of(readName(database, tokens)));
    } else if (!DDL_KEYWORDS.contains(keyword)) {
      return parseWrite(database, tokens);
    }
    tokens.readToken();
    boolean replaces = tokens.peekToken().matches("or");
    boolean skipsRows = false;
    while (tokens.isNextIn(MODIFIERS)) {
      skipsRows |= tokens.readToken().matches("ignore");
    }
    boolean drops = keyword.equals("drop") || replaces;
    if (tokens.accept("database") || tokens.accept("schema")) {
      TableName allTables = new TableName(readName("", tokens).table(), "");
      return drops ? new LoggedStatement(TableEvent.DROPPED, List.of(allTables)) : HARMLESS;
    } else if (tokens.accept("unique", "index")) {
      // The index may be the job's key again, and rows may have shared a key while it was missing.
      tokens.readUntil(Set.of("on"));
      tokens.readToken();
      return new LoggedStatement(TableEvent.ALTERED, List.of(readName(database, tokens)));
    } else if (!tokens.isNextIn(TABLE_KEYWORDS)) {
      return HARMLESS;
    }
    tokens.readToken();
    return switch (keyword) {
      case "alter" -> parseAlter(database, tokens, skipsRows);
      case "create" ->
          tokens.accept("if", "not", "exists")
              ? HARMLESS
              : new LoggedStatement(
                  drops ? TableEvent.DROPPED : TableEvent.ALTERED,
                  List.of(readName(database, tokens)));
      case "drop" -> new LoggedStatement(TableEvent.DROPPED, readNames(database, tokens));
      default ->
          new LoggedStatement(
              TableEvent.CHANGED, readNames(database, tokens), keyword.equals("rename"));
    };
  }

  /**
   * A trigger, a view or a function can take a write to any table, so it affects the default schema
   * and each schema that qualifies a name.
   */
  private static LoggedStatement parseWrite(String database, TokenReader tokens) {
    List<TableName> schemas = new ArrayList<>(List.of(new TableName(database, "")));
    while (tokens.hasNext()) {
      SqlToken token = tokens.readToken();
      if (token.isName() && tokens.peekToken().matches(".")) {
        schemas.add(new TableName(token.text(), ""));
      }
    }
    return new LoggedStatement(TableEvent.CHANGED, schemas);
  }

  private static LoggedStatement parseAlter(
      String database, TokenReader tokens, boolean skipsRows) {
    List<TableName> names = new ArrayList<>(List.of(readName(database, tokens)));
    if (tokens.accept("drop", "partition") || tokens.accept("truncate", "partition")) {
      return new LoggedStatement(TableEvent.TRUNCATED, names);
    }
    boolean changesRows = skipsRows;
    while (tokens.hasNext()) {
      boolean mayChangeRows = tokens.isNextIn(PARTITION_KEYWORDS);
      SqlToken token = tokens.readTerm().get(0);
      changesRows |= mayChangeRows && tokens.isNextIn(Set.of("partition", "tablespace", "table"));
      if (token.matches("table")
          || (token.matches("rename") && !tokens.isNextIn(Set.of("column", "index", "key")))) {
        if (tokens.isNextIn(Set.of("to", "as"))) {
          tokens.readToken();
        }
        names.add(readName(database, tokens));
      }
    }
    return new LoggedStatement(
        changesRows || names.size() > 1 ? TableEvent.CHANGED : TableEvent.ALTERED,
        names,
        !changesRows && names.size() == 2);
  }

  private static List<TableName> readNames(String database, TokenReader tokens) {
    List<TableName> names = new ArrayList<>();
    while (tokens.hasNext()) {
      names.add(readName(database, tokens));
      tokens.readUntil(Set.of(",", "to"));
      tokens.readToken();
    }
    return names;
  }

  private static TableName readName(String database, TokenReader tokens) {
    tokens.accept("if", "exists");
    // A leading dot stands for the default schema.
    tokens.accept(".");
    String first = tokens.readToken().text();
    return tokens.accept(".")
        ? new TableName(first, tokens.readToken().text())
        : new TableName(database, first);
  }
}
