package dev.spoor.source.log;

import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.BaseTableChanges;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeyCollector;
import dev.spoor.source.IncompleteChanges;
import dev.spoor.source.RowEvents;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.TableChanges;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects the changes of all tables of a pull, under one memory limit. */
final class ChangeCollector {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeCollector.class);

  private static final long MAX_MEMORY_BYTES = 8 << 20;

  private final SourcePlan sourcePlan;
  private final LogPlanner.State state;
  private final Predicate<TableCapture> lacksImages;
  private final Predicate<TableName> isScanned;
  private final SpillManager spillManager;
  private final ChangedKeyCollector keys;
  private final @Nullable TableCollector[] tables;
  private final List<TableCollector> changedTables = new ArrayList<>();
  private final Set<TableName> uncertainTables = new HashSet<>();
  private final Map<TableName, HistoryLoss> losses = new HashMap<>();
  private long byteCount;
  private long memoryBytes;
  private long lastDropSequence = -1;

  /**
   * @param lacksImages selects the tables whose changes must be read from the source
   * @param isScanned selects the tables that the pull may load or compare
   */
  ChangeCollector(
      SourcePlan sourcePlan,
      Predicate<TableCapture> lacksImages,
      Predicate<TableName> isScanned,
      SpillManager spillManager) {
    this.sourcePlan = sourcePlan;
    this.state = sourcePlan.getState(LogPlanner.State.class);
    this.lacksImages = lacksImages;
    this.isScanned = isScanned;
    this.spillManager = spillManager;
    this.keys = new ChangedKeyCollector(spillManager);
    this.tables = new TableCollector[state.captures().size()];
  }

  boolean isEmpty() {
    return changedTables.isEmpty() && losses.isEmpty();
  }

  /** Returns the approximate size of the changes in memory and on disk. */
  long getByteCount() {
    return byteCount;
  }

  boolean needsSnapshot() {
    return changedTables.stream().anyMatch(TableCollector::needsSnapshot);
  }

  /** Returns the sequence of the last transaction that dropped a replicated table, or -1. */
  long getLastDropSequence() {
    return lastDropSequence;
  }

  /** Has every table compared. Unless the target is at {@link Offset#START}, that fills a gap. */
  void reconcileAllTables(Offset since) {
    LogHandler.TableEvent event =
        since.equals(Offset.START) ? LogHandler.TableEvent.ALTERED : LogHandler.TableEvent.CHANGED;
    state.captures().forEach(capture -> getCollector(capture.logTable()).addTableChange(event));
  }

  /** Has the tables with these {@code names} compared. */
  void requestComparisons(List<String> names) {
    for (TableCapture capture : names.isEmpty() ? List.<TableCapture>of() : state.captures()) {
      if (names.contains(capture.getName().toString())) {
        getCollector(capture.logTable()).requestComparison();
      }
    }
  }

  void addChange(LogEvent event, LogTransaction transaction) {
    if (event instanceof LogEvent.RowChange change) {
      getCollector(change.table())
          .addRowChange(change.before(), change.after(), transaction.commitMicros());
      countBytes(event);
    } else if (event instanceof LogEvent.TableChange change) {
      String name = change.table().table().name().toString();
      TableCollector collector = getCollector(change.table());
      if (!collector.isCompared()) {
        LOG.debug("{} {}, so it is compared", ValueFormatter.toSingleLine(name), change.reason());
      }
      collector.addTableChange(change.event());
      if (change.event() == LogHandler.TableEvent.DROPPED && state.knownTables().contains(name)) {
        lastDropSequence = transaction.sequence();
      }
    } else if (event instanceof LogEvent.Loss loss) {
      addLoss(loss.loss());
    }
  }

  /** Ignores a table that an edit has removed from the job. */
  void addLoss(HistoryLoss loss) {
    TableName name = loss.table();
    if (!losses.containsKey(name)
        && (sourcePlan.captureVersions().containsKey(name)
            || sourcePlan.schema().findTable(name).isEmpty()
            || !state.knownTables().contains(name.toString()))) {
      losses.put(name, loss);
    }
  }

  /** Adds a change that the snapshot may or may not see. The next pull gets it again. */
  void addUncertainChange(LogEvent event) {
    if (event instanceof LogEvent.RowChange change) {
      getCollector(change.table()).addUncertainChange(change.before(), change.after());
      uncertainTables.add(change.table().table().name());
      countBytes(event);
    } else if (event instanceof LogEvent.TableChange change) {
      getCollector(change.table()).requestComparison();
    }
  }

  /** Lists the tables in which the next pull might apply a change that this one's scan has seen. */
  List<String> listStaleTables() {
    List<String> names = new ArrayList<>();
    for (TableCapture capture :
        uncertainTables.isEmpty() ? List.<TableCapture>of() : state.captures()) {
      TableCollector collector = tables[capture.logTable().index()];
      if (collector != null
          && uncertainTables.contains(capture.getName())
          && collector.appliesEachChange()
          && (collector.isCompared() || isScanned.test(capture.getName()))) {
        names.add(capture.getName().toString());
      }
    }
    return names;
  }

  private void countBytes(LogEvent event) {
    long size = event.estimateBytes();
    byteCount += size;
    memoryBytes += size;
    if (memoryBytes >= MAX_MEMORY_BYTES) {
      changedTables.forEach(TableCollector::spillToDisk);
      memoryBytes = 0;
    }
  }

  private TableCollector getCollector(LogTable table) {
    TableCollector collector = tables[table.index()];
    if (collector == null) {
      TableCapture capture = state.captures().get(table.index());
      boolean hasDeferrableKey = state.deferrableKeyTables().contains(capture.getName());
      collector =
          new TableCollector(
              hasDeferrableKey || lacksImages.test(capture) ? capture.withoutImages() : capture,
              hasDeferrableKey,
              state.logPlan().getImageCodec(table),
              keys,
              spillManager);
      tables[table.index()] = collector;
      changedTables.add(collector);
    }
    return collector;
  }

  ChangeSet buildChangeSet(
      Supplier<TableSnapshot> snapshot, Offset nextOffset, Acknowledgement acknowledgement) {
    Map<TableName, RowEvents> rowEvents = new HashMap<>();
    Set<TableName> tablesToReconcile = new HashSet<>();
    changedTables.forEach(table -> table.exportChanges(rowEvents, tablesToReconcile, snapshot));
    losses.forEach(
        (name, loss) ->
            rowEvents.put(
                name,
                new IncompleteChanges(
                    (TableChanges) rowEvents.getOrDefault(name, TableChanges.UNCHANGED), loss)));
    ChangeSet changes =
        new ChangeSet(
            keys.getChangedKeys(),
            rowEvents,
            tablesToReconcile,
            nextOffset,
            List.of(),
            acknowledgement);
    return isEmpty() ? changes : BaseTableChanges.addReconciles(sourcePlan.schema(), changes);
  }
}
