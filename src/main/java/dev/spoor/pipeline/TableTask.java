package dev.spoor.pipeline;

import dev.spoor.io.RowSource;
import dev.spoor.model.Column;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.RowEvents;
import dev.spoor.source.SourceSnapshot;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The work for one table in a pull. */
sealed interface TableTask {
  /** From this many keys on, row readers and writers may use a bulk format. */
  int LARGE_KEY_COUNT = 1000;

  int SMALL_KEY_COUNT = 2;

  TargetTable table();

  /**
   * Whether the source's rows can be read in key ranges, each of which maps to the same target
   * keys.
   */
  static boolean hasKeyOrder(TargetTable table) {
    List<Column> key = table.mapping().table().listKeyColumns();
    return !table.requiresFullComparison()
        && !table.mapping().table().hasFlag(Table.Flag.APPEND_ONLY)
        && (key.size() == 1
            || key.stream().allMatch(column -> column.hasFlag(Column.Flag.NOT_NULL)))
        && key.stream()
            .map(Column::getCategory)
            .noneMatch(Set.of(TypeCategory.ENUM, TypeCategory.FLOAT, TypeCategory.BITS)::contains);
  }

  /** Returns a range of all rows that {@code source} can split: by key, or else by storage page. */
  static Optional<ScanRange> findWholeRange(TargetTable table, SourceSnapshot source) {
    Table definition = table.mapping().table();
    if (definition.hasFlag(Table.Flag.VIEW) || definition.hasFlag(Table.Flag.APPEND_ONLY)) {
      return Optional.empty();
    } else if (hasKeyOrder(table) && !definition.hasFlag(Table.Flag.DECLARED_KEY)) {
      return Optional.of(ScanRange.ALL);
    }
    return source.supportsPhysicalRanges(table.mapping())
        ? Optional.of(ScanRange.ALL.toPhysical())
        : Optional.empty();
  }

  default boolean scansWholeTable() {
    return this instanceof Load
        || this instanceof BeginLoad
        || this instanceof Reconcile
        || (this instanceof AppendHistory history && history.appender().comparesRows());
  }

  /** Whether the rows may use a bulk format, which relies on both schemas being as planned. */
  default boolean isLarge() {
    // Even one document can nest many rows. A history must not miss a new column's values.
    return scansWholeTable()
        || this instanceof AppendHistory
        || !table().mapping().nestedDefinition().isEmpty()
        || (this instanceof LookUpKeys lookup && lookup.keys().getChangeCount() >= LARGE_KEY_COUNT);
  }

  /** Whether all rows fit in memory at once, even if each has the maximum size. */
  default boolean isSmall() {
    return this instanceof ApplyEvents apply
        ? apply.events().isSmall()
        : this instanceof LookUpKeys lookup
            && !isLarge()
            && !lookup.retriesRejectedRows()
            && lookup.keys().getChangeCount() <= SMALL_KEY_COUNT;
  }

  /** Whether the table equals its source once the pull has committed. */
  default boolean completesTable() {
    return !(this instanceof BeginLoad
        || this instanceof Postpone
        || (this instanceof ContinueLoad load && !load.progress().isComplete()));
  }

  /** Delivers every change of a table, and whatever a comparison finds that the log lacks. */
  record AppendHistory(TargetTable table, HistoryAppender appender) implements TableTask {}

  /** Writes the row images that the change log contains. */
  record ApplyEvents(TargetTable table, RowEvents events) implements TableTask {}

  /** Writes the current row of each key, or deletes the key if the source has no such row. */
  record LookUpKeys(
      TargetTable table, ChangedKeys keys, boolean retriesRejectedRows, Predicate<Row> isSkipped)
      implements TableTask {
    LookUpKeys(TargetTable table, ChangedKeys keys, boolean retriesRejectedRows) {
      this(table, keys, retriesRejectedRows, key -> false);
    }

    RowSource selectKeys(RowSource source) {
      return consumer ->
          source.forEachRow(
              key -> {
                if (!isSkipped.test(key)) {
                  consumer.accept(key);
                }
              });
    }
  }

  /** Writes every row. If {@code segmented}, it uses a {@link SegmentedScan} where it can. */
  record Load(TargetTable table, boolean segmented) implements TableTask {}

  /** Writes the rows of {@code firstRange}, if any, and leaves the rest to {@link LoadPhase}. */
  record BeginLoad(TargetTable table, @Nullable ScanRange firstRange, LoadProgress progress)
      implements TableTask {}

  /** Stores the state of a load that has begun. Other tasks write the table's changes. */
  record ContinueLoad(TargetTable table, LoadProgress progress, long rowCount)
      implements TableTask {}

  /** Leaves the table's load or reconcile to a later pull, and discards its changes. */
  record Postpone(TargetTable table) implements TableTask {}

  /** Compares the whole table, and writes the differences. */
  record Reconcile(TargetTable table) implements TableTask {}
}
