package dev.spoor.jdbc.definition;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.TableDefinition.Reference;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/**
 * Builds the {@link SchemaObject#sql} of definitions that come from another engine. No method runs
 * SQL, and each throws {@link UntranslatableException} if the engine has no equivalent.
 */
public interface DefinitionSyntax {
  /**
   * A column or an expression of an index, in the target's terms.
   *
   * @param column the column, unless {@code sql} is an expression
   * @param prefixLength the number of leading characters or bytes to index; 0 for all
   */
  record KeyPart(String sql, Optional<Column> column, int prefixLength, boolean descending) {
    public String getOrderSuffix() {
      return descending ? " desc" : "";
    }
  }

  /** Returns a call of {@code function}, which is not one of those that read the clock. */
  String buildCall(PortableFunction function, List<String> arguments);

  /** Returns the current time as a value of {@code type}, in UTC or in the session's time zone. */
  String buildCurrentTime(ColumnType type, boolean utc);

  default String buildBinaryLiteral(byte[] bytes) {
    return "x'" + HexFormat.of().formatHex(bytes) + "'";
  }

  /** Returns a string literal that is valid in a default or a check. */
  default String buildTextLiteral(JdbcSession session, String text) {
    return session.quoteLiteral(text);
  }

  /** Returns the definition that makes the engine number {@code column} of {@code table}. */
  String buildGeneratedKey(Table table, Column column);

  /** Returns the definition of an index. {@code predicate} is empty unless the index is partial. */
  String buildIndex(JdbcSession session, boolean unique, List<KeyPart> parts, String predicate);

  /** Throws if the engine lacks an action or an option of {@code foreignKey}. */
  void checkForeignKey(Reference foreignKey);

  /** Returns the objects that give {@code column} an enum type; none if a check must do. */
  default List<SchemaObject> buildEnumType(
      JdbcSession session, Table table, Column column, List<String> labels) {
    return List.of();
  }

  /** Returns the type that a column needs to hold {@code values} in an index, if not its own. */
  default Optional<String> findIndexableType(Column column, ColumnType values) {
    return Optional.empty();
  }

  default boolean supportsComments() {
    return true;
  }

  /** Whether an existing column keeps its position when it becomes a generated one. */
  default boolean keepsGeneratedColumnPosition() {
    return true;
  }
}
