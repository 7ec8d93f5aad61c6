package dev.spoor.pipeline;

import dev.spoor.io.SpillManager;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.Key;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.source.TableChanges;
import dev.spoor.state.Alert;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Checks that the latest version of each row in a history, with its pending changes, is the
 * source's. A rejected change counts as a missing row.
 */
final class HistoryVerifier {
  private final HistoryTable table;
  private final HistoryComparator comparator;
  private final Map<String, Long> countsByType = new HashMap<>();
  private final List<JobVerifier.RowDifference> samples = new ArrayList<>();
  private JobVerifier.@Nullable TableResult skipped;
  private long rowCount;

  private HistoryVerifier(HistoryTable table, TableState state, SpillManager spillManager) {
    var matcher = new HistoryMatcher(table, HistoryState.of(state), true);
    this.table = table;
    this.comparator =
        new HistoryComparator(
            table, matcher, new HistoryComparator.Options(false, true), spillManager);
  }

  /** Returns the result for each of {@code tables}, by name. Closes the source's snapshot. */
  static List<JobVerifier.TableResult> verifyTables(
      ReplicationPlan plan,
      List<TargetTable> tables,
      SourceSnapshot source,
      SinkReader reader,
      ChangeSet changes,
      SpillManager spillManager) {
    List<HistoryVerifier> verifiers = new ArrayList<>();
    for (TargetTable table : tables) {
      var verifier =
          new HistoryVerifier(
              new HistoryTable(plan, table), reader.getTableState(table), spillManager);
      verifier.readSource(source, changes);
      verifiers.add(verifier);
    }
    source.close();
    return verifiers.stream()
        .map(verifier -> verifier.compareRows(reader))
        .sorted(Comparator.comparing(JobVerifier.TableResult::table))
        .toList();
  }

  /** Deletes the gap alerts of the tables that {@code filter} accepts. */
  static void clearGaps(JobPlanner planner, Predicate<String> filter) {
    if (planner.getJob().capture().history()) {
      planner
          .getStateStore()
          .getAlertStore()
          .deleteAlerts(
              alert -> alert.type() == Alert.Type.HISTORY_GAP && filter.test(alert.table()));
    }
  }

  private void readSource(SourceSnapshot source, ChangeSet changes) {
    TargetTable target = table.getTarget();
    TableChanges logged = HistoryPlanner.getChanges(changes, target);
    if (!target.exists()) {
      skipped = JobVerifier.TableResult.ofSkipped(target, false, JobVerifier.NOT_BUILT);
    } else if (logged.getCoverage() != TableChanges.Coverage.COMPLETE
        || changes.tablesToReconcile().contains(target.getSourceName())) {
      skipped = JobVerifier.TableResult.ofSkipped(target, true, JobVerifier.WHOLE_TABLE_PENDING);
    } else {
      try {
        table.readChanges(logged, comparator::addPendingChange);
        rowCount = table.scanRows(source, comparator::addSourceRow);
      } catch (SchemaChangeRequiredException e) {
        skipped = JobVerifier.TableResult.ofSkipped(target, false, JobVerifier.NOT_BUILT);
      }
    }
  }

  private JobVerifier.TableResult compareRows(SinkReader reader) {
    if (skipped != null) {
      return skipped;
    }
    StoredHistory stored = new StoredHistory(table, reader, reader.expectsLateWrites());
    stored.addRows(comparator);
    stored.readRejectedRows(row -> addDifference("missing", row));
    comparator.compareRows(
        change ->
            addDifference(
                switch (change.action()) {
                  case INSERT -> "missing";
                  case UPDATE -> "different";
                  case DELETE -> "extra";
                },
                change),
        change -> {});
    return new JobVerifier.TableResult(
        table.getTarget().getSourceName().toString(),
        samples.isEmpty(),
        "",
        rowCount,
        countsByType.getOrDefault("missing", 0L),
        countsByType.getOrDefault("extra", 0L),
        countsByType.getOrDefault("different", 0L),
        0,
        samples);
  }

  private ChangeRow addDifference(String type, ChangeRow change) {
    if (countsByType.merge(type, 1L, Long::sum) <= JobVerifier.MAX_SAMPLES) {
      int[] keyIndexes = table.getKeyIndexes();
      samples.add(
          new JobVerifier.RowDifference(
              type,
              keyIndexes.length == 0 ? "(no key)" : Key.of(change, keyIndexes).toString(),
              List.of()));
    }
    return change;
  }
}
