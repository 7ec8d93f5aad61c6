package dev.spoor.jdbc.definition;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.ColumnType;
import dev.spoor.model.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads table definitions and counters from one engine's catalog. It is stateless. */
public interface DefinitionReader {
  /** Names the SQL dialect. Native SQL carries over between readers that return the same name. */
  String getDialectName();

  /** Returns the lexer for the SQL in this reader's results. */
  SqlLexer getLexer();

  /** Returns the meaning of the function or keyword {@code name}, which is in lower case. */
  Optional<PortableFunction> findFunction(String name);

  /** Reads the definitions of {@code tables}. The result lacks those that are not base tables. */
  Map<TableName, TableDefinition> readDefinitions(
      JdbcSession session, Collection<TableName> tables);

  /** Describes each view, routine and trigger other than spoor's, such as {@code view sales}. */
  List<String> listProgramObjects(JdbcSession session);

  /** Reads the counters of {@code tables}, and all sequences. */
  List<Counter> readCounters(JdbcSession session, Collection<TableName> tables);

  /**
   * Whether another session has uncommitted changes in {@code tables}.
   *
   * @param session a session outside any transaction
   * @param queue the name of the job's queue table, or empty
   */
  boolean hasUncommittedWrites(JdbcSession session, Collection<TableName> tables, String queue);

  /** False if a column holds values beyond its declared type, and decimals are floating-point. */
  default boolean enforcesTypes() {
    return true;
  }

  /** False if foreign keys are enforced only for the connections that ask for it. */
  default boolean enforcesForeignKeys() {
    return true;
  }

  /** Returns empty if the engine stores no values outside of tables. */
  default Optional<LargeObjectSupport> getLargeObjectSupport() {
    return Optional.empty();
  }

  /** Whether {@code type} is the integer type that this engine's applications use for a boolean. */
  default boolean isUsedAsBoolean(ColumnType type) {
    return false;
  }

  /** Returns empty unless the engine's partitions are tables of their own. */
  default Optional<PartitionSupport> getPartitionSupport() {
    return Optional.empty();
  }
}
