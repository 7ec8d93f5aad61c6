package dev.spoor.dialect.sqlite;

import dev.spoor.jdbc.definition.CreateTableParser;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.SqlToken;
import dev.spoor.jdbc.definition.TableDefinition.Attribute;
import dev.spoor.jdbc.definition.TableDefinition.Index;
import dev.spoor.jdbc.definition.TableDefinition.IndexPart;
import dev.spoor.jdbc.definition.TokenReader;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Parses a table's statement in {@code sqlite_master}. */
final class SqliteTableParser extends CreateTableParser {
  static final String AUTOINCREMENT = "autoincrement";
  private static final String CONFLICT_REASON =
      "its ON CONFLICT clause would change spoor's writes";
  private static final Set<String> TABLE_CONSTRAINTS =
      Set.of("constraint", "primary", "unique", "check", "foreign");
  private static final Set<String> CLAUSE_KEYWORDS =
      Set.of(
          "constraint",
          "primary",
          "not",
          "null",
          "unique",
          "check",
          "default",
          "collate",
          "references",
          "generated",
          "as");

  private boolean autoincrement;

  SqliteTableParser(TableName table) {
    super(table, CLAUSE_KEYWORDS);
  }

  boolean hasAutoincrement() {
    return autoincrement;
  }

  @Override
  protected boolean isColumn(TokenReader element) {
    return !element.isNextIn(TABLE_CONSTRAINTS);
  }

  @Override
  protected boolean parseEngineClause(TokenReader clause, List<String> columns, String name) {
    if (clause.accept("primary", "key")) {
      autoincrement |= clause.readGroup().stream().anyMatch(token -> token.matches(AUTOINCREMENT));
      clause.accept("asc");
      clause.accept("desc");
      addConflictClause(Kind.PRIMARY_KEY, "", "", readConflictClause(clause));
      autoincrement |= clause.accept(AUTOINCREMENT);
    } else if (clause.accept("not", "null", "on", "conflict")) {
      addConflictClause(
          Kind.NOT_NULL, columns.get(0), "not null", " on conflict " + clause.readToken().text());
    } else if (clause.accept("unique")) {
      String list =
          columns.isEmpty()
              ? SqlToken.joinTokens(clause.readTerm())
              : "(`" + columns.get(0).replace("`", "``") + "`)";
      List<IndexPart> parts = parseIndexParts(SqliteDefinitionReader.LEXER.createReader(list));
      String conflict = readConflictClause(clause);
      String indexName =
          name.isEmpty()
              ? buildName(SqliteDefinitionReader.LEXER.createReader(list).readNames(), "key")
              : name;
      if (conflict.isEmpty()) {
        definition.indexes().add(new Index(indexName, true, parts, "", list, ""));
      } else {
        // Only a table constraint can have the clause. Other engines get the plain key.
        definition.indexes().add(new Index(indexName, true, parts, "", "", ""));
        addConflictClause(Kind.TABLE_OPTION, indexName, "unique " + list, conflict);
      }
    } else {
      return false;
    }
    return true;
  }

  private void addConflictClause(Kind kind, String name, String sql, String conflict) {
    if (!conflict.isEmpty()) {
      definition
          .attributes()
          .add(new Attribute(kind, name, (sql + conflict).strip(), "", CONFLICT_REASON));
    }
  }

  private static String readConflictClause(TokenReader clause) {
    return clause.accept("on", "conflict") ? " on conflict " + clause.readToken().text() : "";
  }

  @Override
  protected void parseTableOptions(TokenReader options) {
    if (options.hasNext()) {
      definition.addAttribute(
          Kind.TABLE_OPTION, "", options.peekRemainder().toLowerCase(Locale.ROOT));
    }
  }
}
