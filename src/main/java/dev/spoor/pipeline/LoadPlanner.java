package dev.spoor.pipeline;

import dev.spoor.model.Key;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.LoadProgress.KeyState;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Decides how much of an empty table one pull loads. It must get the tables in the plan's order,
 * which has parents before their children.
 */
final class LoadPlanner {
  /** The rows of a table that the pull loads in its own snapshot. The rest follows in ranges. */
  private static final int FIRST_RANGE_SIZE = 1000;

  /** The number of tables that one pull loads rows of. */
  private static final int MAX_TABLES = 100;

  /** From this many rows on, it pays to build the primary key after the rows. */
  private static final int DEFERRED_KEY_ROW_COUNT = 100_000;

  private final ReplicationPlan plan;
  private final SourceSnapshot source;
  private final SinkReader target;
  private final LoadSettings settings;
  private final Map<TableName, TargetTable> tablesByTargetName = new HashMap<>();

  /** The planned tables, each with whether it equals its source once the pull has committed. */
  private final Map<TargetTable, Boolean> completeTables = new HashMap<>();

  private boolean isFirstLoad = true;
  private int tableCount;

  LoadPlanner(
      ReplicationPlan plan, SourceSnapshot source, SinkReader target, LoadSettings settings) {
    this.settings = settings;
    this.plan = plan;
    this.source = source;
    this.target = target;

    for (TargetTable table : plan.getSinkPlan().listTables()) {
      tablesByTargetName.put(table.name(), table);
      isFirstLoad &= target.getTableState(table).fingerprint().isEmpty();
    }
  }

  static boolean refersToItself(TargetTable table) {
    return table.listParents().contains(table.name());
  }

  void recordTask(TargetTable table, @Nullable TableTask task) {
    completeTables.put(table, task == null || task.completesTable());
  }

  /** Whether the target's foreign keys would reject rows of {@code table} for lack of a parent. */
  boolean awaitsParent(TargetTable table) {
    for (TargetTable ancestor : findAncestors(table)) {
      Boolean complete = completeTables.get(ancestor);
      // An ancestor that comes later is in a cycle with the table, or a parent of that cycle.
      if (complete == null
          ? !findAncestors(ancestor).contains(table)
              && !plan.matchesFingerprint(ancestor, target.getTableState(ancestor))
          : !complete) {
        return true;
      }
    }
    return false;
  }

  /** Plans the load of {@code table}, which is empty and has no valid fingerprint. */
  TableTask planLoad(TargetTable table) {
    if (findAncestors(table).contains(table) && !refersToEarlierRows(table)) {
      // Rows can refer to rows of any other range, so a cycle needs one transaction.
      return new TableTask.Load(table, true);
    }

    boolean hasCapacity = tableCount++ < (settings.limitsRate() ? 1 : MAX_TABLES);
    ScanRange wholeRange = findResumableRange(table).orElse(null);
    if (wholeRange == null) {
      return hasCapacity ? new TableTask.Load(table, true) : new TableTask.Postpone(table);
    } else if (!hasCapacity) {
      return beginLoad(table, null, wholeRange);
    }
    List<ScanRange> parts =
        source.splitRange(table.mapping(), wholeRange, settings.limitRowCount(FIRST_RANGE_SIZE));
    return parts.size() == 1
        ? new TableTask.Load(table, false)
        : beginLoad(table, parts.get(0), parts.get(1));
  }

  /**
   * Whether the only cycle of {@code table} is of references to itself, and its first rows refer to
   * no greater key. Most trees with generated keys then load in key order.
   */
  private boolean refersToEarlierRows(TargetTable table) {
    List<Integer> indexes = table.listSelfReferenceIndexes();
    TableMapping mapping = table.mapping();
    if (indexes.isEmpty()
        || !table.columns().equals(mapping.targetColumnNames())
        || findAncestors(table).stream()
            .anyMatch(other -> !other.equals(table) && findAncestors(other).contains(table))
        || !findResumableRange(table).equals(Optional.of(ScanRange.ALL))) {
      return false;
    }
    List<ScanRange> parts = source.splitRange(mapping, ScanRange.ALL, FIRST_RANGE_SIZE);
    AtomicBoolean ordered = new AtomicBoolean(parts.size() > 1);
    if (ordered.get()) {
      int keyIndex = table.keyIndexes()[0];
      source.scanRange(
          mapping,
          parts.get(0),
          row -> {
            if (!(row.get(keyIndex) instanceof Long key
                && indexes.stream()
                    .allMatch(
                        index ->
                            row.get(index) == null
                                || (row.get(index) instanceof Long parent && parent <= key)))) {
              ordered.set(false);
            }
          });
    }
    return ordered.get();
  }

  /** Returns a range of all rows, if its parts can be read in different snapshots. */
  private Optional<ScanRange> findResumableRange(TargetTable table) {
    if (!table.supportsPartialCommit()
        || table.requiresFullComparison()
        || table.isProvisional()
        || table.mapping().table().hasFlag(Table.Flag.DECLARED_KEY)) {
      return Optional.empty();
    }
    return TableTask.findWholeRange(table, source)
        .filter(range -> !range.isPhysical() || logsMovedRows(table));
  }

  /** Physical order relies on an event for each row that moves. */
  private boolean logsMovedRows(TargetTable table) {
    return !plan.getSourcePlan().incompletelyCapturedTables().contains(table.getSourceName());
  }

  /** Converts the resume key that an earlier version stored. */
  LoadProgress resumeAfterKey(TargetTable table, Key resumeKey) {
    return createProgress(table, KeyState.PRESENT, ScanRange.startAfter(resumeKey));
  }

  /** No change is applied while a key is dropped, which only a job's first load may cause. */
  private TableTask beginLoad(TargetTable table, @Nullable ScanRange firstRange, ScanRange rest) {
    boolean deferrable =
        isFirstLoad
            && logsMovedRows(table)
            && (table.mapping().table().estimatedRowCount() >= DEFERRED_KEY_ROW_COUNT
                || (firstRange != null
                    && source.splitRange(table.mapping(), rest, DEFERRED_KEY_ROW_COUNT).size()
                        > 1));
    KeyState keyState = deferrable ? KeyState.DEFERRABLE : KeyState.PRESENT;
    return new TableTask.BeginLoad(table, firstRange, createProgress(table, keyState, rest));
  }

  private LoadProgress createProgress(TargetTable table, KeyState keyState, ScanRange range) {
    return new LoadProgress(
        plan.getFingerprint(table), keyState, 4 * FIRST_RANGE_SIZE, List.of(range));
  }

  /** Returns the job's tables that {@code table} refers to in the target, also indirectly. */
  private Set<TargetTable> findAncestors(TargetTable table) {
    Set<TargetTable> ancestors = new HashSet<>();
    Deque<TargetTable> unvisited = new ArrayDeque<>(List.of(table));
    while (!unvisited.isEmpty()) {
      for (TableName name : unvisited.remove().listParents()) {
        TargetTable parent = tablesByTargetName.get(name);
        if (parent != null && ancestors.add(parent)) {
          unvisited.add(parent);
        }
      }
    }
    return ancestors;
  }
}
