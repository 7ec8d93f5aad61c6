package dev.spoor.dialect.mysql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionSyntax;
import dev.spoor.jdbc.definition.PortableFunction;
import dev.spoor.jdbc.definition.TableDefinition.Reference;
import dev.spoor.jdbc.definition.UntranslatableException;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;

/** Expresses other engines' definitions in MySQL and MariaDB. */
final class MysqlDefinitionSyntax implements DefinitionSyntax {
  /** The index limit of 3,072 bytes at 4 bytes per character, less a margin for other columns. */
  private static final int MAX_INDEX_CHARACTERS = 750;

  private static final int MAX_PREFIX_LENGTH = 255;

  /** Comments and defaults need a plain literal, which {@code quoteLiteral} may not return. */
  static String quoteText(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\0") + "'";
  }

  @Override
  public String buildTextLiteral(JdbcSession session, String text) {
    return quoteText(text);
  }

  @Override
  public String buildCall(PortableFunction function, List<String> arguments) {
    String name =
        function == PortableFunction.GENERATE_UUID
            ? "uuid"
            : function.name().toLowerCase(Locale.ROOT);
    return name + "(" + String.join(", ", arguments) + ")";
  }

  @Override
  public String buildCurrentTime(ColumnType type, boolean utc) {
    String prefix = utc && type.category() != TypeCategory.INSTANT ? "utc_" : "current_";
    return switch (type.category()) {
      case DATE -> prefix + "date()";
      case TIME -> prefix + "time(" + type.scale() + ")";
      default -> prefix + "timestamp(" + type.scale() + ")";
    };
  }

  @Override
  public String buildGeneratedKey(Table table, Column column) {
    if (column.getCategory() != TypeCategory.INTEGER) {
      throw new UntranslatableException("AUTO_INCREMENT needs an integer column");
    }
    return "auto_increment";
  }

  @Override
  public Optional<String> findIndexableType(Column column, ColumnType values) {
    boolean bounded = values.size() > 0 && values.size() <= MAX_INDEX_CHARACTERS;
    if (bounded
        && column.getCategory() == TypeCategory.TEXT
        && values.category() == TypeCategory.TEXT) {
      return Optional.of("varchar(" + values.size() + ")");
    } else if (column.getCategory() == TypeCategory.BINARY
        && values.declared().startsWith("varbinary(")
        && values.dialectName().equals(MysqlDialect.NAME)) {
      // A foreign key needs the type of the key that it references.
      return Optional.of(values.declared());
    }
    return Optional.empty();
  }

  @Override
  public String buildIndex(
      JdbcSession session, boolean unique, List<KeyPart> parts, String predicate) {
    boolean mariadb = MysqlDialect.isMariadb(session);
    if (!predicate.isEmpty() && unique && mariadb) {
      throw new UntranslatableException("MariaDB has no partial index");
    }
    int prefixLength = Math.min(MAX_PREFIX_LENGTH, MAX_INDEX_CHARACTERS / parts.size());
    StringJoiner list = new StringJoiner(", ", "(", ")");
    for (KeyPart part : parts) {
      ColumnType type = part.column().map(Column::type).orElse(null);
      boolean isLong =
          type != null
              && (type.category() == TypeCategory.TEXT || type.category() == TypeCategory.BINARY)
              && (type.size() == 0 || type.size() > MAX_INDEX_CHARACTERS / parts.size());
      String sql = part.sql();
      if (type == null && mariadb) {
        throw new UntranslatableException("MariaDB has no index on an expression");
      } else if (type == null || (unique && isLong && !mariadb)) {
        // MySQL indexes no long value as a whole. MariaDB hashes it by itself.
        sql = unique ? "(unhex(sha2(" + sql + ", 256)))" : "(" + sql + ")";
      } else if (isLong && !unique) {
        sql += "(" + prefixLength + ")";
      }
      list.add(sql + part.getOrderSuffix());
    }
    // An index over all rows serves the same queries. Null exempts a row from a unique one.
    if (unique && !predicate.isEmpty()) {
      list.add("(case when " + predicate + " then 1 end)");
    }
    return list.toString();
  }

  @Override
  public void checkForeignKey(Reference foreignKey) {
    if (!foreignKey.timing().isEmpty()) {
      throw new UntranslatableException("it is deferrable, and the target checks each row at once");
    } else if (foreignKey.matchFull()
        || (foreignKey.onDelete() + foreignKey.onUpdate()).matches(".*(default|\\().*")) {
      throw new UntranslatableException(
          "the target has no MATCH FULL, no SET DEFAULT and no action on some of a key's columns");
    }
  }
}
