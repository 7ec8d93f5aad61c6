package dev.spoor.model;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * A column of a table.
 *
 * @param nestedColumns for a nested field: the fields of its objects, or one unnamed column
 * @param charset its character set if the server converts its text to the connection's, else empty
 * @param expression the source SQL that computes it, or empty for a stored column
 */
public record Column(
    String name,
    ColumnType type,
    Set<Flag> flags,
    List<Column> nestedColumns,
    String charset,
    String expression) {
  public Column {
    // A job keeps several plans, each with every column of the source and the target.
    name = name.intern();
    flags = flags.isEmpty() ? Set.of() : flags;
    nestedColumns = List.copyOf(nestedColumns);
  }

  public Column(
      String name, ColumnType type, Set<Flag> flags, List<Column> nestedColumns, String charset) {
    this(name, type, flags, nestedColumns, charset, "");
  }

  public Column(String name, ColumnType type, Set<Flag> flags, List<Column> nestedColumns) {
    this(name, type, flags, nestedColumns, "");
  }

  public Column(String name, ColumnType type, Set<Flag> flags) {
    this(name, type, flags, List.of());
  }

  public enum Flag {
    NOT_NULL,
    DEFAULTED,
    /** The database computes it and rejects writes. */
    GENERATED,
    /** Triggers see null in place of its value. */
    NOT_VISIBLE_TO_TRIGGERS,
    /** It can be inserted but not updated. */
    IDENTITY,
    /** Different values can compare as equal, as under a case-insensitive collation. */
    INEXACT_EQUALITY,
    /** Its collation or its operators are not available to a session by default. */
    EXTERNAL_COMPARISON,
    /** Its character set has two codes for one character, and a look-up finds only one of them. */
    AMBIGUOUS_ENCODING,
    /** A row number that substitutes for a missing key. */
    ROWID,
    /** The table no longer has it, but changes that a history has yet to get do. */
    DROPPED,
    /** An array, or a JSON column of SQLite, that is read as JSON. */
    AS_JSON
  }

  public static Column of(String name, ColumnType type) {
    return new Column(name, type, Set.of());
  }

  public static List<String> listNames(List<Column> columns) {
    return columns.stream().map(Column::name).toList();
  }

  public boolean hasFlag(Flag flag) {
    return flags.contains(flag);
  }

  public TypeCategory getCategory() {
    return type.category();
  }

  public Column withName(String newName) {
    return new Column(newName, type, flags, nestedColumns, charset, expression);
  }

  public Column withType(ColumnType newType) {
    return new Column(name, newType, flags, nestedColumns, charset, expression);
  }

  public Column withFlag(Flag flag) {
    Set<Flag> newFlags = EnumSet.of(flag);
    newFlags.addAll(flags);
    return new Column(name, type, newFlags, nestedColumns, charset, expression);
  }

  public Column asJson() {
    return new Column(name, ColumnType.of(TypeCategory.JSON), Set.of(Flag.AS_JSON))
        .withExpression(expression);
  }

  /** Returns this column as a JSON field of a document, which keeps the declared type. */
  public Column asField() {
    return asJson().withType(new ColumnType(TypeCategory.JSON, "", type.declared(), 0, 0, false));
  }

  /** Returns {@link #asField} for an array or a JSON column of SQLite, else this column. */
  public Column toDocumentField() {
    boolean isJsonText = getCategory() != TypeCategory.JSON && type.declared().matches("jsonb?");
    return getCategory() == TypeCategory.ARRAY || isJsonText ? asField() : this;
  }

  public boolean isComputed() {
    return !expression.isEmpty();
  }

  public Column withExpression(String newExpression) {
    return new Column(name, type, flags, nestedColumns, charset, newExpression);
  }
}
