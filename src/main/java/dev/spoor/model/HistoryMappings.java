package dev.spoor.model;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** Derives the mapping of a table's history from that of its mirror. */
public final class HistoryMappings {
  public static final String ACTION = "action";
  public static final String POSITION = "change_position";
  public static final String TIME = "changed_at";

  /** The columns that follow a row's own in the history of a source other than Dolt. */
  public static final List<Column> CHANGE_COLUMNS =
      List.of(
          Column.of(ACTION, ColumnType.of(TypeCategory.TEXT, 1, 0)),
          Column.of(POSITION, ColumnType.of(TypeCategory.INTEGER)),
          Column.of(TIME, ColumnType.of(TypeCategory.INSTANT)));

  /** Keeps an appended column's name in the source apart from that of any real column. */
  private static final String NAME_PREFIX = "\0";

  private HistoryMappings() {}

  /**
   * Returns the mapping of {@code <table>_history}, which has {@code appended} after the row's
   * columns. A column of the row with one of their names gets the prefix {@code row_}.
   *
   * @param appendedKey those of {@code appended} that lead the key
   * @param rowKey the columns of the row that complete the key
   */
  public static TableMapping appendColumns(
      TableMapping mapping,
      List<Column> appended,
      List<String> appendedKey,
      List<String> rowKey,
      Set<Table.Flag> flags) {
    List<String> appendedNames = Column.listNames(appended);
    List<String> targetNames = new ArrayList<>();
    for (String name : mapping.targetColumnNames()) {
      targetNames.add(appendedNames.contains(name.toLowerCase(Locale.ROOT)) ? "row_" + name : name);
    }
    List<String> key =
        Stream.concat(appendedKey.stream().map(NAME_PREFIX::concat), rowKey.stream()).toList();
    Table table = mapping.table();
    TableMapping result =
        new TableMapping(
            new Table(
                table.name(),
                table.columns(),
                key,
                List.of(),
                List.of(),
                flags,
                // The fingerprint must change with the key by which a comparison matches versions.
                flags.contains(Table.Flag.EVERY_CHANGE)
                    ? table.schemaVersion() + table.key()
                    : table.schemaVersion(),
                table.estimatedRowCount()),
            mapping.columns(),
            targetNames,
            new TableName(mapping.targetName().schema(), mapping.targetName().table() + "_history"),
            mapping.where(),
            new DeletePolicy.Ignore(),
            mapping.origin());
    for (Column column : appended) {
      result = result.appendColumn(column.withName(NAME_PREFIX + column.name()), column.name());
    }
    return result;
  }

  /** Returns the mapping of a table or an index to which each change is appended. */
  public static TableMapping toAppendedChanges(TableMapping mapping, boolean needsKey) {
    Set<Table.Flag> flags = Set.of(Table.Flag.APPEND_ONLY, Table.Flag.EVERY_CHANGE);
    return appendColumns(
            mapping, CHANGE_COLUMNS, needsKey ? List.of(POSITION) : List.of(), List.of(), flags)
        .withTargetTypes(mapping.targetTypes());
  }

  /**
   * Returns the mapping for an endpoint, which gets each change as an event of the table itself.
   */
  public static TableMapping toEvents(TableMapping mapping) {
    Table table = mapping.table();
    Set<Table.Flag> flags = new HashSet<>(table.flags());
    flags.add(Table.Flag.EVERY_CHANGE);
    return new TableMapping(
        new Table(
            table.name(),
            table.columns(),
            table.key(),
            table.uniqueKeys(),
            table.foreignKeys(),
            flags,
            table.schemaVersion(),
            table.estimatedRowCount()),
        mapping.columns(),
        mapping.targetColumnNames(),
        mapping.targetName(),
        mapping.where(),
        mapping.deletePolicy() instanceof DeletePolicy.SoftDelete
            ? new DeletePolicy.Apply()
            : mapping.deletePolicy(),
        mapping.origin());
  }
}
