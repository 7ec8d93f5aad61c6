package dev.spoor.pipeline;

import static java.util.Objects.requireNonNullElse;

import dev.spoor.config.JobConfig;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.Operation;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.IncompleteChanges;
import dev.spoor.source.TableChanges;
import dev.spoor.state.Alert;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Explains the changes that one comparison of a history infers, and reports those of a gap. */
final class HistoryGaps {
  private static final Logger LOG = LoggerFactory.getLogger(HistoryGaps.class);

  private final HistoryTable table;
  private final HistoryState state;
  private final boolean isTruncated;
  private boolean hasKnownGap;
  private long unexplainedCount;
  private long explainedCount;

  HistoryGaps(
      HistoryTable table, HistoryState state, HistoryPlanner.@Nullable Comparison comparison) {
    this.table = table;
    this.state = state;
    this.isTruncated = comparison != null && comparison.isTruncated();
    this.hasKnownGap = comparison != null && comparison.hasGap() && state.isLoaded();
  }

  /**
   * A change that a load, a {@code TRUNCATE}, a migration or a job edit explains gets a time. Any
   * other has none.
   *
   * @param isAhead whether an endpoint's state store may have changes that are still pending
   */
  HistoryComparator.Corrector createCorrector(boolean isFirstLoad, boolean isAhead, String now) {
    // A history that was turned off has missed changes. An endpoint got them from its mirror.
    hasKnownGap |= !isFirstLoad && !state.isLoaded() && table.appendsRows();
    boolean isExpected = !hasKnownGap && (isAhead || !state.settings().equals(table.getSettings()));
    return change -> {
      boolean isExplained =
          isExpected || (!hasKnownGap && isTruncated && change.action() == Operation.DELETE);
      unexplainedCount += isExplained ? 0 : 1;
      explainedCount += isExplained && state.isLoaded() ? 1 : 0;
      String time = isExplained ? requireNonNullElse(change.time(), now) : null;
      boolean isExisting = isFirstLoad && change.action() == Operation.INSERT;
      return new ChangeRow(change.action(), change.row(), change.before(), time, isExisting, 0);
    };
  }

  /**
   * Also logs the number of explained changes. {@code incompleteCount} is the number of logged
   * changes that lack a value.
   */
  Optional<Alert> findAlert(TableChanges logged, long incompleteCount) {
    if (explainedCount > 0) {
      LOG.info(
          "the history of {} gets {} changes from a comparison, after {}",
          ValueFormatter.toSingleLine(table.getTarget().getSourceName().toString()),
          explainedCount,
          isTruncated ? "a TRUNCATE or a cascade" : "a migration, a job edit or a failure");
    }
    List<String> findings = new ArrayList<>();
    if (hasKnownGap) {
      findings.add("its capture was interrupted, or could not log a change");
    }
    if (logged instanceof IncompleteChanges incomplete && state.isLoaded()) {
      findings.add(incomplete.loss().reason());
    }
    if (unexplainedCount > 0) {
      findings.add(
          unexplainedCount + " of its changes were not logged, and are inferred from the rows");
    }
    if (incompleteCount > 0 && state.isLoaded()) {
      findings.add("a value is missing from " + incompleteCount + " of its changes");
    }
    if (findings.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        createAlert(
            table.getTarget().getSourceName().toString(),
            unexplainedCount + incompleteCount,
            findings));
  }

  /** Call before a pull leaves out {@code tables}: a server's log cannot keep their changes. */
  static void reportFailedTables(JobConfig job, JobStateStore stateStore, Set<String> tables) {
    if (job.capture().history() && job.capture().readsServerLog()) {
      for (String name : tables) {
        Alert gap =
            createAlert(name, 0, List.of("its changes are skipped while the table is failed"));
        stateStore.getAlertStore().saveAlert(logGap(job, gap));
      }
    }
  }

  /** Call before the target applies {@code plan}, which discards a removed table's parked rows. */
  static void reportParkedChanges(JobConfig job, JobStateStore stateStore, ReplicationPlan plan) {
    if (job.capture().history()) {
      Map<String, TableState> states = new HashMap<>(stateStore.loadTableStates());
      states.keySet().removeAll(plan.getTableAliases().keySet());
      states.forEach(
          (name, state) -> {
            if (state.hasHistory() && state.rejectedRowCount() > 0) {
              Alert gap =
                  createAlert(
                      name,
                      state.rejectedRowCount(),
                      List.of("it left the job with parked changes"));
              stateStore.getAlertStore().saveAlert(logGap(job, gap));
            }
          });
    }
  }

  /** Returns the gaps in {@code changes} of the tables that {@code plan} no longer has. */
  static List<Alert> listDroppedTableGaps(ReplicationPlan plan, ChangeSet changes) {
    List<Alert> gaps = new ArrayList<>();
    changes
        .rowEvents()
        .forEach(
            (name, events) -> {
              if (events instanceof IncompleteChanges incomplete
                  && plan.getSourcePlan().mappings().stream()
                      .noneMatch(mapping -> mapping.getTableName().equals(name))) {
                gaps.add(createAlert(name.toString(), 0, List.of(incomplete.loss().reason())));
              }
            });
    return gaps;
  }

  private static Alert createAlert(String name, long rowCount, List<String> findings) {
    String message =
        "the history of %s has a gap: %s. Run `spoor verify` to clear this."
            .formatted(name, String.join("; ", findings));
    return new Alert(Alert.Type.HISTORY_GAP, name, rowCount, message);
  }

  /** Logs and returns {@code gap}. */
  static Alert logGap(JobConfig job, Alert gap) {
    LOG.warn("{}: {}", job.name(), ValueFormatter.toSingleLine(gap.message()));
    return gap;
  }
}
