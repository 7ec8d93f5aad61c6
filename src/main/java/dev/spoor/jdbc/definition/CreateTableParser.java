package dev.spoor.jdbc.definition;

import static dev.spoor.jdbc.definition.SqlToken.joinTokens;

import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.jdbc.definition.TableDefinition.Attribute;
import dev.spoor.jdbc.definition.TableDefinition.IndexPart;
import dev.spoor.jdbc.definition.TableDefinition.Reference;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Parses the standard clauses of {@code CREATE TABLE}, for catalogs that return that statement. */
public abstract class CreateTableParser {
  protected final TableName table;
  protected final TableDefinition definition = TableDefinition.createEmpty();

  /** The lower-case keywords that end a column's type, or one of its clauses. */
  private final Set<String> clauseKeywords;

  private int unnamedCheckCount;

  protected CreateTableParser(TableName table, Set<String> clauseKeywords) {
    this.table = table;
    this.clauseKeywords = clauseKeywords;
  }

  public final TableDefinition parseStatement(TokenReader statement) {
    statement.readUntil(Set.of("("));
    for (TokenReader element : statement.readList()) {
      if (isColumn(element)) {
        String column = element.readToken().text();
        parseType(column, element.readUntil(clauseKeywords));
        parseClauses(element, List.of(column));
      } else {
        parseClauses(element, List.of());
      }
    }
    parseTableOptions(statement);
    return definition;
  }

  /** Whether {@code element} defines a column. Consumes nothing. */
  protected abstract boolean isColumn(TokenReader element);

  protected void parseType(String column, List<SqlToken> type) {}

  /**
   * Consumes a clause of this engine, and returns false if the next clause is a standard one.
   *
   * @param columns the column of the clause; empty for a table constraint
   * @param name the name that {@code CONSTRAINT} gave it, or empty
   */
  protected abstract boolean parseEngineClause(
      TokenReader clause, List<String> columns, String name);

  protected abstract void parseTableOptions(TokenReader options);

  /** Returns the tokens up to the next clause, and at least one. */
  protected final String readClause(TokenReader clause) {
    List<SqlToken> tokens = new ArrayList<>(clause.readTerm());
    tokens.addAll(clause.readUntil(clauseKeywords));
    return joinTokens(tokens);
  }

  private void parseClauses(TokenReader clause, List<String> columns) {
    String column = String.join("", columns);
    while (clause.hasNext()) {
      String name = clause.accept("constraint") ? clause.readToken().text() : "";
      if (parseEngineClause(clause, columns, name)
          || clause.accept("null")
          || clause.accept("default", "null")) {
        continue;
      }
      if (clause.accept("not", "null")) {
        definition.addAttribute(Kind.NOT_NULL, column, "not null");
      } else if (clause.accept("default")) {
        definition.addAttribute(Kind.DEFAULT, column, readClause(clause));
      } else if (clause.accept("collate")) {
        definition.addAttribute(Kind.COLLATION, column, clause.readToken().raw().strip());
      } else if (clause.accept("check")) {
        parseCheck(clause, name);
      } else if (clause.accept("generated", "always", "as") || clause.accept("as")) {
        parseGeneratedColumn(clause, column);
      } else if (clause.accept("foreign", "key")) {
        parseReference(clause, name, clause.readNames());
      } else if (clause.peekToken().matches("references")) {
        parseReference(clause, name, columns);
      } else if (clause.hasNext()) {
        definition.omissions().add((column + " " + readClause(clause)).strip());
      }
    }
  }

  private void parseGeneratedColumn(TokenReader clause, String column) {
    String expression = joinTokens(clause.readGroup());
    if (expression.isEmpty()) {
      definition.omissions().add(column + " generated as " + readClause(clause));
      return;
    }
    clause.accept("virtual");
    String storage = clause.accept("stored") ? "stored" : "virtual";
    definition
        .attributes()
        .add(new Attribute(Kind.GENERATED_COLUMN, column, expression, storage, ""));
  }

  private void parseCheck(TokenReader clause, String declaredName) {
    String name =
        declaredName.isEmpty() ? table.table() + "_check" + ++unnamedCheckCount : declaredName;
    String condition = joinTokens(clause.readGroup());
    if (clause.accept("not", "enforced")) {
      definition.omissions().add("check " + name + ", which the source does not enforce");
    } else {
      definition.addAttribute(Kind.CHECK, name, condition);
    }
  }

  private void parseReference(TokenReader clause, String name, List<String> columns) {
    clause.accept("references");
    String first = clause.readToken().text();
    TableName parent =
        clause.accept(".")
            ? new TableName(first, clause.readToken().text())
            : new TableName(table.schema(), first);
    List<String> parentColumns = clause.readNames();
    String onDelete = "no action";
    String onUpdate = "no action";
    while (clause.isNextIn(Set.of("on", "match"))) {
      if (clause.accept("on", "delete")) {
        onDelete = readAction(clause);
      } else if (clause.accept("on", "update")) {
        onUpdate = readAction(clause);
      } else {
        // The engines that return this statement ignore MATCH.
        clause.readToken();
        clause.readToken();
      }
    }
    boolean deferred = clause.accept("deferrable", "initially", "deferred");
    if (clause.accept("deferrable") || clause.accept("not", "deferrable")) {
      clause.accept("initially", "deferred");
      clause.accept("initially", "immediate");
    }
    definition
        .foreignKeys()
        .add(
            new Reference(
                name.isEmpty() ? buildName(columns, "fkey") : name,
                columns,
                parent,
                parentColumns,
                onDelete,
                onUpdate,
                false,
                deferred ? "deferrable initially deferred" : "",
                true));
  }

  /** Names a constraint that has no name in the source. */
  protected final String buildName(List<String> columns, String suffix) {
    return table.table() + "_" + String.join("_", columns) + "_" + suffix;
  }

  private static String readAction(TokenReader clause) {
    String word = clause.readToken().text().toLowerCase(Locale.ROOT);
    return word.matches("set|no")
        ? word + " " + clause.readToken().text().toLowerCase(Locale.ROOT)
        : word;
  }

  /** Parses the list of an index. A quoted name and a number in parentheses are a prefix. */
  public static List<IndexPart> parseIndexParts(TokenReader list) {
    List<IndexPart> parts = new ArrayList<>();
    for (TokenReader item : list.readList()) {
      List<SqlToken> tokens = item.readUntil(Set.of("collate", "asc", "desc"));
      String collation = item.accept("collate") ? item.readToken().text() : "";
      boolean hasPrefix =
          tokens.size() == 4
              && tokens.get(0).type() == SqlToken.Type.QUOTED_NAME
              && tokens.get(2).text().matches("\\d{1,9}");
      parts.add(
          new IndexPart(
              joinTokens(hasPrefix ? tokens.subList(0, 1) : tokens),
              hasPrefix ? Integer.parseInt(tokens.get(2).text()) : 0,
              item.accept("desc"),
              collation));
    }
    return parts;
  }
}
