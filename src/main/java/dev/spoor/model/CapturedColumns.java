package dev.spoor.model;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Columns whose old and new values the source reports for each changed row. A tuple that contains a
 * null joins no row, and is omitted.
 *
 * @param imageColumns for a table without a key, the columns of its row images; else empty
 */
public record CapturedColumns(Table table, List<String> columns, List<Column> imageColumns) {
  private static final int MAX_NAME_LENGTH = 130;

  public CapturedColumns(Table table, List<String> columns) {
    this(table, columns, List.of());
  }

  /** Returns the key columns, which every replicated table needs. */
  public static CapturedColumns of(Table table) {
    return new CapturedColumns(table, table.key());
  }

  public boolean isKey() {
    return columns.equals(table.key());
  }

  /** Returns the name in events: the table's name for its key, else such as track(album_id). */
  public TableName getEventName() {
    if (isKey()) {
      return table.name();
    }
    String tableName = table.name().table();
    String names = String.join(", ", columns);
    String suffix =
        tableName.length() + names.length() < MAX_NAME_LENGTH ? names : RowCodec.hashText(names);
    return new TableName(table.name().schema(), tableName + "(" + suffix + ")");
  }

  /** Returns the table with these columns as its key. */
  public Table toKeyedTable() {
    return isKey() ? table : table.withKey(columns);
  }

  /** Returns {@code prefix} and a condition that no value is null, or an empty string for a key. */
  public String buildNotNullCondition(String prefix, UnaryOperator<String> valueOf) {
    return isKey()
        ? ""
        : columns.stream()
            .map(column -> valueOf.apply(column) + " is not null")
            .collect(joining(" and ", prefix, ""));
  }

  public boolean logsImages() {
    return !imageColumns.isEmpty();
  }

  /** Returns the start of each row image. It differs if the image has other columns or types. */
  public String buildImagePrefix() {
    String layout =
        imageColumns.stream().map(c -> c.name() + " " + c.type().declared()).collect(joining("\0"));
    return RowCodec.hashText(layout).substring(0, 8);
  }
}
