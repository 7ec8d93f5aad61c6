package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Key;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.state.TableState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** One pass of the audit over one table: first the source's keys in ranges, then the target's. */
final class TableAudit {
  private static final int MIN_RANGE_SIZE = 100;
  private static final int MAX_RANGE_SIZE = 10_000;
  private static final Duration RANGE_DURATION = Duration.ofMillis(25);

  private enum Phase {
    SOURCE_KEYS,
    TARGET_KEYS,
    /** For a table that cannot be read in key ranges. */
    WHOLE_TABLE,
    COMPLETE,
    /** A pending reconcile makes the comparison meaningless. */
    ABANDONED
  }

  private final String fingerprint;
  private Phase phase;
  private @Nullable Key cursor;
  private int rangeSize = 5 * MIN_RANGE_SIZE;
  private long differingRowCount;

  TableAudit(TargetTable table, String fingerprint) {
    this.fingerprint = fingerprint;
    this.phase = TableTask.hasKeyOrder(table) ? Phase.SOURCE_KEYS : Phase.WHOLE_TABLE;
  }

  /** The table's fingerprint when the pass started. The cursor is valid only under that. */
  String getFingerprint() {
    return fingerprint;
  }

  long getDifferingRowCount() {
    return differingRowCount;
  }

  boolean isComplete() {
    return phase == Phase.COMPLETE;
  }

  boolean isRunning() {
    return phase != Phase.COMPLETE && phase != Phase.ABANDONED;
  }

  /** Compares the next range. After an exception, the next call repeats that range. */
  void compareNextRange(RangeComparator comparator) {
    Clock clock = comparator.planner().getContext().getClock();
    long startNanos = clock.nanoTime();
    switch (phase) {
      case SOURCE_KEYS -> compareSourceRange(comparator);
      case TARGET_KEYS -> compareTargetRange(comparator);
      default -> compareWholeTable(comparator.planner(), comparator.plan(), comparator.table());
    }
    boolean slow = clock.nanoTime() - startNanos > RANGE_DURATION.toNanos();
    rangeSize =
        slow ? Math.max(MIN_RANGE_SIZE, rangeSize / 2) : Math.min(MAX_RANGE_SIZE, rangeSize * 2);
  }

  private void compareSourceRange(RangeComparator comparator) {
    TargetTable table = comparator.table();
    List<Key> keys;
    try (SourceSnapshot source = comparator.openSnapshot()) {
      keys = source.readKeyRange(table.mapping(), cursor, rangeSize);
    }
    Optional<Key> nextCursor = Key.findRangeEnd(keys, rangeSize);
    if (nextCursor.isEmpty() && keys.size() == rangeSize) {
      phase = Phase.WHOLE_TABLE;
      return;
    }
    boolean retainsRows = table.mapping().deletePolicy() instanceof DeletePolicy.Ignore;
    Phase nextPhase = retainsRows ? Phase.COMPLETE : Phase.TARGET_KEYS;
    advanceCursor(comparator.countDifferences(keys, true), nextCursor, nextPhase);
  }

  private void compareTargetRange(RangeComparator comparator) {
    TargetTable table = comparator.table();
    List<Key> keys = new ArrayList<>();
    Optional<Key> nextCursor;
    boolean reversible;
    try (SinkReader target = comparator.openReader()) {
      nextCursor = target.readKeyRange(table, cursor, rangeSize, keys::add);
      reversible = target.hasReversibleKey(table);
    }
    OptionalInt extraCount = comparator.countDifferences(keys, false);
    if ((reversible || extraCount.orElse(0) == 0) && keys.stream().allMatch(Key::isComplete)) {
      advanceCursor(extraCount, nextCursor, Phase.COMPLETE);
    } else {
      // The source may hold these keys in a representation that a lookup does not find.
      phase = Phase.WHOLE_TABLE;
    }
  }

  /** Rejected rows differ too, but are reported separately. */
  private void compareWholeTable(JobPlanner planner, ReplicationPlan plan, TargetTable table) {
    JobVerifier.TableResult result = JobVerifier.verifyTables(planner, plan, List.of(table)).get(0);
    Map<String, TableState> states = planner.getStateStore().loadTableStates();
    long rejectedCount = states.getOrDefault(result.table(), TableState.NEW).rejectedRowCount();
    long totalCount = result.missingCount() + result.extraCount() + result.differentCount();
    differingRowCount = Math.max(0, totalCount - rejectedCount);
    phase = result.skipReason().isEmpty() ? Phase.COMPLETE : Phase.ABANDONED;
  }

  private void advanceCursor(
      OptionalInt differenceCount, Optional<Key> nextCursor, Phase nextPhase) {
    differingRowCount += differenceCount.orElse(0);
    cursor = nextCursor.orElse(null);
    phase = differenceCount.isEmpty() ? Phase.ABANDONED : nextCursor.isEmpty() ? nextPhase : phase;
  }
}
