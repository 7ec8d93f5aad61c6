package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.Clock;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.partition.EventPosition;
import dev.spoor.model.partition.PartitionProgress;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.source.PartitionedSource;
import dev.spoor.state.Alert;
import dev.spoor.state.JobState;
import dev.spoor.state.PartitionStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The periodic checks of a running replica: new topics, lost or stale rows, and state that has
 * expired.
 */
final class TopicMaintenance {
  private static final Duration CAUGHT_UP_INTERVAL = Duration.ofSeconds(60);
  private static final Duration KEY_ENTRY_LIFETIME = Duration.ofHours(1);
  private static final Duration CLEANUP_INTERVAL = Duration.ofMinutes(10);

  private final TopicInstaller installer;
  private final JobPlanner planner;
  private final PartitionedSource source;
  private final PartitionStore store;
  private final Clock clock;
  private final LostRowDetector lostRows;
  private final StaleRowDetector staleRows;
  private final ReaderPositioner positioner;
  private Map<String, TopicLog> previousLogs = Map.of();
  private Instant previousTime = Instant.EPOCH;
  private Instant nextCleanupTime = Instant.EPOCH;

  /** The source tables that have not caught up under the current plan. */
  private final Set<String> unconfirmedTables = new HashSet<>();

  private long offsetSum;
  private boolean hasPendingClear;

  TopicMaintenance(TopicInstaller installer, ReaderPositioner positioner) {
    this.positioner = positioner;
    this.installer = installer;
    this.planner = installer.planner();
    this.source = installer.source();
    this.store = installer.sink().getStore();
    this.clock = planner.getContext().getClock();
    this.lostRows = new LostRowDetector(installer);
    this.staleRows = new StaleRowDetector(installer);
  }

  /** Returns a number that changes whenever any replica commits, as of the last check. */
  long getOffsetSum() {
    return offsetSum;
  }

  /** Whether the last check found a table that must be cleared. */
  boolean hasPendingClear() {
    return hasPendingClear;
  }

  /** Call with the tables of each new plan. */
  void onPlanChanged(Collection<TopicTable> tables) {
    unconfirmedTables.clear();
    tables.forEach(table -> unconfirmedTables.add(table.topic().table().toString()));
  }

  /** Returns false if the job must be planned again. */
  boolean checkTopics(ReplicationPlan plan, List<TopicTable> tables, boolean isLastCheck) {
    Instant now = clock.now();
    Map<String, TopicProgress> progress = store.loadProgress();
    Map<String, TopicLog> logs = source.readLogs(plan.getSourcePlan()).orElse(null);
    if (logs == null
        || tables.stream()
            .anyMatch(
                table -> !isIntact(logs.get(table.getName()), progress.get(table.getName())))) {
      return false;
    }
    // Another replica may have rewound a partition that has no new records.
    positioner.seekPartitions(progress);
    offsetSum =
        progress.values().stream()
            .flatMap(topic -> topic.partitions.values().stream())
            .mapToLong(PartitionProgress::offset)
            .sum();
    if (!lostRows.checkTables(plan, tables, progress, logs, isLastCheck)) {
      return false;
    }
    boolean hasCaughtUp = true;
    Set<String> confirmedTables = new HashSet<>();
    hasPendingClear =
        tables.stream().anyMatch(table -> requireNonNull(progress.get(table.getName())).needsClear);
    boolean cleansUp =
        now.isAfter(nextCleanupTime)
            && store.hasKeyEntries(now.minus(KEY_ENTRY_LIFETIME).toEpochMilli());
    for (TopicTable table : tables) {
      TopicProgress stored = requireNonNull(progress.get(table.getName()));
      if (!staleRows.checkTable(
          plan.getSinkPlan(),
          table,
          stored,
          requireNonNull(logs.get(table.getName())),
          isLastCheck)) {
        return false;
      }
      // A busy topic is never at its current end.
      TopicLog reference = previousLogs.getOrDefault(table.getName(), table.topic().log());
      boolean isCurrent =
          !stored.needsClear
              && (isLastCheck
                  || IntStream.range(0, reference.getPartitionCount())
                      .allMatch(i -> stored.getOffset(i) >= reference.endOffsets().get(i)));
      hasCaughtUp &= isCurrent;
      if (isCurrent && unconfirmedTables.remove(table.topic().table().toString())) {
        confirmedTables.add(table.topic().table().toString());
      }
      if (installer.sink().publishTable(plan.getSinkPlan(), table.table(), isCurrent)) {
        return false;
      }
      expireKeyEntries(table, stored, now, cleansUp);
    }
    clearFailures(confirmedTables);
    nextCleanupTime = now.isAfter(nextCleanupTime) ? now.plus(CLEANUP_INTERVAL) : nextCleanupTime;
    saveCaughtUp(
        hasCaughtUp
            ? Optional.of(previousLogs.isEmpty() || isLastCheck ? now : previousTime)
            : Optional.empty(),
        isLastCheck);
    previousLogs = logs;
    previousTime = now;
    return true;
  }

  /**
   * Another process may have stored a failure of one of {@code tables}, which have now caught up.
   */
  private void clearFailures(Set<String> tables) {
    if (!tables.isEmpty()) {
      planner
          .getStateStore()
          .getAlertStore()
          .deleteAlerts(
              alert ->
                  alert.type() == Alert.Type.TARGET_TABLE_FAILED && tables.contains(alert.table()));
    }
  }

  private static boolean isIntact(@Nullable TopicLog log, @Nullable TopicProgress progress) {
    return log != null
        && progress != null
        && !log.isReplaced(progress)
        && log.findGap(progress).isEmpty();
  }

  private void expireKeyEntries(
      TopicTable table, TopicProgress stored, Instant now, boolean cleansUp) {
    long untilMillis = stored.trackedUntilMillis;
    long expiredMillis = now.minus(KEY_ENTRY_LIFETIME).toEpochMilli();
    if (stored.tracksKeys()
        && now.toEpochMilli() > untilMillis
        && hasApplied(table, stored, untilMillis)) {
      store.updateTopic(
          table.getName(),
          progress ->
              progress.trackedUntilMillis =
                  progress.trackedUntilMillis == untilMillis ? 0 : progress.trackedUntilMillis);
    } else if (cleansUp && !table.hasKey()) {
      // A producer repeats its last records when it returns, however long it was down.
      long idleMillis = expiredMillis - KEY_ENTRY_LIFETIME.toMillis();
      TopicLog log = table.topic().log();
      if (hasApplied(table, stored, expiredMillis)
          && !source.findOffsets(log, idleMillis).equals(source.findOffsets(log, expiredMillis))) {
        store.deleteKeyEntries(table.getName(), idleMillis);
      }
    } else if (cleansUp
        && !stored.tracksKeys()
        && hasApplied(table, stored, expiredMillis + EventPosition.MAX_CLOCK_SKEW_MILLIS)) {
      store.deleteKeyEntries(table.getName(), expiredMillis);
    }
  }

  /** Whether every record with a timestamp before {@code millis} is applied. */
  private boolean hasApplied(TopicTable table, TopicProgress stored, long millis) {
    return source.findOffsets(table.topic().log(), millis).entrySet().stream()
        .allMatch(next -> stored.getOffset(next.getKey()) >= next.getValue());
  }

  private void saveCaughtUp(Optional<Instant> time, boolean isLastCheck) {
    JobState state =
        planner
            .getStateStore()
            .loadState()
            .orElseThrow(() -> new StalePlanException.LockLost("the job's state was deleted"));
    Instant overdueBefore = clock.now().minus(CAUGHT_UP_INTERVAL);
    Optional<Instant> newTime =
        time.filter(
            unused -> isLastCheck || state.caughtUp().filter(overdueBefore::isBefore).isEmpty());
    if (newTime.isPresent() || !state.error().isEmpty()) {
      store.saveCaughtUp(newTime);
    }
  }
}
