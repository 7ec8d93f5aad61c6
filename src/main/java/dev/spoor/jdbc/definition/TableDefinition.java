package dev.spoor.jdbc.definition;

import dev.spoor.jdbc.definition.SchemaObject.Kind;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a source table has beyond its columns and its key. All SQL is in the source's dialect. A
 * {@link DefinitionReader} fills the collections.
 *
 * @param enumLabels the labels of each enum column, in order
 * @param omissions describes each feature that no target gets
 */
public record TableDefinition(
    List<Attribute> attributes,
    List<Index> indexes,
    List<Reference> foreignKeys,
    Map<String, List<String>> enumLabels,
    List<String> omissions) {
  /**
   * Starts the name of a table option whose SQL names the table and its columns as the source does.
   */
  public static final String ROW_SECURITY = "row-level security";

  /**
   * A property of a column or of the table, or a check.
   *
   * @param sql the expression of a default, a check or a generated column; else as in {@link
   *     SchemaObject#sql}
   * @param suffix the storage of a generated column. For a type or a generated key, what other
   *     engines cannot express about it
   * @param deferReason why it must wait for cutover in any target, or empty
   */
  public record Attribute(Kind kind, String name, String sql, String suffix, String deferReason) {}

  /**
   * A secondary index, or a unique constraint.
   *
   * @param predicate the condition of a partial index, or empty
   * @param nativeSql the {@link SchemaObject#sql} for a target of the same engine
   * @param nativeFeature the feature that other engines cannot express, or empty
   */
  public record Index(
      String name,
      boolean unique,
      List<IndexPart> parts,
      String predicate,
      String nativeSql,
      String nativeFeature) {}

  /**
   * A column or an expression of an index.
   *
   * @param prefixLength the number of leading characters or bytes that are indexed; 0 for all
   * @param collation a collation that overrides the column's, or empty
   */
  public record IndexPart(
      String expression, int prefixLength, boolean descending, String collation) {}

  /**
   * A foreign key.
   *
   * @param onDelete an action in lower-case standard SQL, such as {@code set null}
   * @param timing {@code deferrable}, {@code deferrable initially deferred}, or empty
   * @param validated false if existing rows were not checked
   */
  public record Reference(
      String name,
      List<String> columns,
      TableName parent,
      List<String> parentColumns,
      String onDelete,
      String onUpdate,
      boolean matchFull,
      String timing,
      boolean validated) {}

  public static TableDefinition createEmpty() {
    return new TableDefinition(
        new ArrayList<>(),
        new ArrayList<>(),
        new ArrayList<>(),
        new LinkedHashMap<>(),
        new ArrayList<>());
  }

  public void addAttribute(Kind kind, String name, String sql) {
    attributes.add(new Attribute(kind, name, sql, "", ""));
  }

  public Optional<Attribute> findAttribute(Kind kind, String name) {
    return attributes.stream().filter(a -> a.kind() == kind && a.name().equals(name)).findFirst();
  }
}
