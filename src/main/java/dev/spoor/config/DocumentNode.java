package dev.spoor.config;

import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.FingerprintEncoder;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One table in a document: the root, a nested field, or the link table above a nested field.
 *
 * @param field the name in the parent object; for the root, the document's name
 * @param mapping what to read: the output columns first, with the join columns as the table's key
 * @param outputColumns the columns that appear in the document, under their field names
 * @param capturedColumns this table's join columns; for the root, its key
 * @param parentColumns the parent table's join columns
 * @param sortKeys how to sort the rows of an array
 * @param aggregate the function that reduces the field's rows to one value, if any
 */
public record DocumentNode(
    String field,
    NodeType nodeType,
    TableMapping mapping,
    List<Column> outputColumns,
    CapturedColumns capturedColumns,
    List<String> parentColumns,
    boolean many,
    List<SortKey> sortKeys,
    List<DocumentNode> children,
    Optional<Aggregate> aggregate) {

  /** What each row becomes in the document. */
  public enum NodeType {
    OBJECT,
    /** The value of the only output column. */
    VALUE,
    /** The rows of the only child node. */
    LINK
  }

  /** A sort column of the nested table, or of its link table if {@code ofLink} is true. */
  public record SortKey(boolean ofLinkTable, int columnIndex, boolean descending) {}

  DocumentNode withOrderAndAggregate(List<SortKey> newOrder, Optional<Aggregate> newAggregate) {
    return new DocumentNode(
        field,
        nodeType,
        mapping,
        outputColumns,
        capturedColumns,
        parentColumns,
        many,
        newOrder,
        children,
        newAggregate);
  }

  /** Returns the index of each of {@code columns} in this node's rows. */
  public int[] findColumnIndexes(List<String> columns) {
    return columns.stream().mapToInt(Column.listNames(mapping.columns())::indexOf).toArray();
  }

  /** Lists the fields of this node's objects: the output columns, then the nested fields. */
  public List<Column> listFields() {
    return Stream.concat(outputColumns.stream(), children.stream().map(DocumentNode::toColumn))
        .toList();
  }

  /** Streams this node and its descendants. */
  public Stream<DocumentNode> streamNodes() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(DocumentNode::streamNodes));
  }

  /** Encodes all that determines this node's content. Stored fingerprints hash this text. */
  public String encodeDefinition() {
    List<String> encodedSortKeys =
        sortKeys.stream()
            .map(
                k ->
                    FingerprintEncoder.encodeSortKey(
                        k.ofLinkTable(), k.columnIndex(), k.descending()))
            .toList();
    return List.of(
            field,
            FingerprintEncoder.encodeNodeType(
                nodeType == NodeType.VALUE, nodeType == NodeType.LINK),
            mapping.encodeSettings(),
            parentColumns,
            many,
            encodedSortKeys,
            outputColumns.stream().map(DocumentNode::encodeColumn).toList(),
            children.stream().map(DocumentNode::encodeDefinition).toList())
        + aggregate.map(Aggregate::name).orElse("");
  }

  /** The suffix makes a document that holds SQLite's JSON as a string outdated. */
  private static String encodeColumn(Column column) {
    String declared = column.type().declared();
    boolean isJsonText = column.hasFlag(Column.Flag.AS_JSON) && !declared.endsWith("]");
    return column.name() + " " + declared + (isJsonText ? " as json" : "");
  }

  /** Returns the node that has this field's values: the child of a link table, else this. */
  public DocumentNode getContent() {
    return nodeType == NodeType.LINK ? children.get(0) : this;
  }

  /** Returns this node as a field of its parent object. */
  private Column toColumn() {
    DocumentNode content = getContent();
    String declared =
        aggregate
                .map(function -> function.name().toLowerCase(Locale.ROOT))
                .orElse(many ? "many" : "one")
            + " "
            + content.mapping.getTableName()
            + (nodeType == NodeType.LINK ? " through " + mapping.getTableName() : "");
    return new Column(
        field,
        new ColumnType(TypeCategory.JSON, "", declared, 0, 0, false),
        Set.of(),
        aggregate.isPresent()
            ? List.of(aggregate.get().createResultColumn(content.outputColumns))
            : content.nodeType == NodeType.VALUE
                ? List.of(content.outputColumns.get(0).withName(""))
                : content.listFields());
  }
}
