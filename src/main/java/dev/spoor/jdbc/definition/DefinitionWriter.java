package dev.spoor.jdbc.definition;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Builds and drops the {@link SchemaObject}s of a target's tables. It is stateless. */
public interface DefinitionWriter {
  /** An index, or else a check or a foreign key, as the catalog lists it. */
  record CatalogName(TableName table, boolean index, String name) {}

  /**
   * A change of one table's objects.
   *
   * @param table the table as the catalog has it
   * @param kept the objects that exist and remain
   * @param validate false to add checks and foreign keys without checking the existing rows
   */
  record Alteration(
      Table table,
      List<SchemaObject> kept,
      List<SchemaObject> dropped,
      List<SchemaObject> added,
      boolean validate) {
    /** Returns the objects that the table has afterwards. */
    public Stream<SchemaObject> streamResult() {
      return Stream.concat(kept.stream(), added.stream());
    }

    public Stream<SchemaObject> streamChanges() {
      return Stream.concat(dropped.stream(), added.stream());
    }

    /** Returns the SQL that the object {@code name} of {@code kind} has afterwards. */
    public Optional<String> findSql(Kind kind, String name) {
      return streamResult()
          .filter(o -> o.kind() == kind && o.name().equals(name))
          .map(SchemaObject::sql)
          .findFirst();
    }
  }

  DefinitionSyntax getSyntax();

  /**
   * Lists the names of all indexes, checks and foreign keys, at least in the default schema and
   * {@code schemas}.
   */
  List<CatalogName> listNames(JdbcSession session, Set<String> schemas);

  /** Whether the name of an object of {@code kind} must be unique among all tables of a schema. */
  boolean hasSchemaWideName(Kind kind);

  /**
   * Applies all of {@code alteration} or nothing. Adding or dropping an object that is not {@link
   * Kind#isNamed} can be repeated.
   *
   * @throws dev.spoor.error.DataStoreException if the engine refuses a definition or a row
   */
  void alterTable(ConnectionPool pool, Alteration alteration);

  /** Makes {@code nextValue} the next value that {@code counter} generates. */
  void setCounter(ConnectionPool pool, Counter counter, BigInteger nextValue);
}
