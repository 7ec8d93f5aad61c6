package dev.spoor.dialect.sqlite;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionSyntax;
import dev.spoor.jdbc.definition.PortableFunction;
import dev.spoor.jdbc.definition.TableDefinition.Reference;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/** Expresses other engines' definitions in SQLite. */
final class SqliteDefinitionSyntax implements DefinitionSyntax {
  private static final String RANDOM_UUID =
      "lower(printf('%s-%s-4%.3s-%x%.3s-%s', hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)),"
          + " 8 + (random() & 3), hex(randomblob(2)), hex(randomblob(6))))";

  @Override
  public String buildCall(PortableFunction function, List<String> arguments) {
    String list = String.join(", ", arguments);
    return switch (function) {
      case GENERATE_UUID -> RANDOM_UUID;
      case CHARACTER_LENGTH -> "length(" + list + ")";
      case OCTET_LENGTH -> "length(cast(" + list + " as blob))";
      case CONCAT -> "(" + String.join(" || ", arguments) + ")";
      case LOWER, UPPER ->
          throw new UntranslatableException("SQLite converts the letter case of ASCII only");
      default -> function.name().toLowerCase(Locale.ROOT) + "(" + list + ")";
    };
  }

  @Override
  public String buildCurrentTime(ColumnType type, boolean utc) {
    String function =
        switch (type.category()) {
          case DATE -> "date";
          case TIME -> "time";
          default -> "datetime";
        };
    return function + (utc ? "('now')" : "('now', 'localtime')");
  }

  @Override
  public String buildGeneratedKey(Table table, Column column) {
    if (!table.key().equals(List.of(column.name()))
        || !column.type().declared().equals("integer")) {
      throw new UntranslatableException(
          "SQLite generates only a primary key of one column with the type integer");
    }
    return SqliteTableParser.AUTOINCREMENT;
  }

  @Override
  public String buildIndex(
      JdbcSession session, boolean unique, List<KeyPart> parts, String predicate) {
    StringJoiner list = new StringJoiner(", ", "(", ")");
    for (KeyPart part : parts) {
      boolean usesPrefix = unique && part.prefixLength() > 0;
      list.add(
          (usesPrefix ? "substr(%s, 1, %d)".formatted(part.sql(), part.prefixLength()) : part.sql())
              + part.getOrderSuffix());
    }
    return list + (predicate.isEmpty() ? "" : " where " + predicate);
  }

  @Override
  public void checkForeignKey(Reference foreignKey) {
    if (foreignKey.matchFull() || foreignKey.onDelete().contains("(")) {
      throw new UntranslatableException(
          "SQLite has neither MATCH FULL nor an action on some of a key's columns");
    }
  }

  @Override
  public boolean supportsComments() {
    return false;
  }
}
