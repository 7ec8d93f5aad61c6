package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.Clock;
import dev.spoor.model.Key;
import dev.spoor.model.partition.PartitionId;
import dev.spoor.model.partition.PartitionProgress;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.sink.SinkReader;
import dev.spoor.state.PartitionStore;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * Notices that a table was emptied or restored behind the job's back, by looking up one row that
 * each partition has written. The topic is then applied again.
 */
final class LostRowDetector {
  /** The minimum interval between two checks, in multiples of the duration of one. */
  private static final int CHECK_INTERVAL_FACTOR = 20;

  private final TopicInstaller installer;
  private final JobPlanner planner;
  private final PartitionStore store;
  private final Clock clock;

  /** The probes whose absence caused each topic's last replay. */
  private final Map<String, Set<String>> replayedProbes = new HashMap<>();

  private long nextCheckNanos;

  LostRowDetector(TopicInstaller installer) {
    this.installer = installer;
    this.planner = installer.planner();
    this.store = installer.sink().getStore();
    this.clock = planner.getContext().getClock();
    this.nextCheckNanos = clock.nanoTime();
  }

  /** Returns false if the target's schema has changed, or a topic was rewound. */
  boolean checkTables(
      ReplicationPlan plan,
      List<TopicTable> tables,
      Map<String, TopicProgress> progress,
      Map<String, TopicLog> logs,
      boolean isForced) {
    long startNanos = clock.nanoTime();
    if (!isForced && startNanos - nextCheckNanos < 0) {
      return true;
    }
    Map<TopicTable, Set<String>> missingProbes = new HashMap<>();
    Set<TopicTable> emptyTables = new HashSet<>();
    try (SinkReader reader = planner.getSink().openLiveReader(plan.getSinkPlan())) {
      if (!reader.matchesPlan()) {
        return false;
      }
      for (TopicTable table : tables) {
        Set<String> probes =
            findMissingProbes(reader, table, requireNonNull(progress.get(table.getName())));
        if (!probes.isEmpty()) {
          missingProbes.put(table, probes);
          if (reader.isEmpty(table.table())) {
            emptyTables.add(table);
          }
        }
      }
    }
    nextCheckNanos = clock.nanoTime() + CHECK_INTERVAL_FACTOR * (clock.nanoTime() - startNanos);
    Map<String, TopicProgress> current = missingProbes.isEmpty() ? progress : store.loadProgress();
    boolean isUnchanged = true;
    for (Map.Entry<TopicTable, Set<String>> entry : missingProbes.entrySet()) {
      TopicTable table = entry.getKey();
      // Another replica may have deleted the rows since the progress was read.
      if (listOwnPartitions(table, progress).equals(listOwnPartitions(table, current))) {
        isUnchanged &=
            !handleLoss(
                table,
                entry.getValue(),
                emptyTables.contains(table),
                requireNonNull(logs.get(table.getName())).isComplete());
      }
    }
    return isUnchanged;
  }

  private Map<Integer, PartitionProgress> listOwnPartitions(
      TopicTable table, Map<String, TopicProgress> progress) {
    Map<Integer, PartitionProgress> partitions =
        new HashMap<>(progress.getOrDefault(table.getName(), new TopicProgress()).partitions);
    Set<PartitionId> assignment = installer.source().getReader().getAssignment();
    partitions
        .keySet()
        .removeIf(
            index ->
                table.hasKey() && !assignment.contains(new PartitionId(table.getName(), index)));
    return partitions;
  }

  private Set<String> findMissingProbes(
      SinkReader reader, TopicTable table, TopicProgress progress) {
    Map<Integer, PartitionProgress> partitions =
        listOwnPartitions(table, Map.of(table.getName(), progress));
    if (!table.hasKey()) {
      long rowCount =
          partitions.values().stream()
              .mapToLong(partition -> NumberUtils.toLong(partition.probe()))
              .sum();
      return rowCount > 0 && reader.isEmpty(table.table()) ? Set.of("") : Set.of();
    }
    Map<Key, String> probes = new HashMap<>();
    partitions.forEach(
        (index, partition) -> {
          if (!partition.probe().isEmpty()) {
            probes.put(
                table.table().normalizeKey(Key.decode(partition.probe())), partition.probe());
          }
        });
    if (!probes.isEmpty()) {
      reader.lookUpRows(
          table.table(),
          probes.values().stream().map(Key::decode).toList(),
          row ->
              probes.remove(table.table().normalizeKey(Key.of(row, table.table().keyIndexes()))));
    }
    return Set.copyOf(probes.values());
  }

  /**
   * Returns whether the topic was rewound. If it is incomplete too, the next plan stops the job.
   */
  private boolean handleLoss(
      TopicTable table, Set<String> probes, boolean isEmpty, boolean isComplete) {
    // A replay that has not brought a row back would be repeated for ever.
    if (isEmpty || (isComplete && !probes.equals(replayedProbes.get(table.getName())))) {
      replayedProbes.put(table.getName(), probes);
      installer.logReplay(table, "has lost rows in the target");
      store.updateTopic(
          table.getName(), progress -> TopicInstaller.requestReplay(progress, !table.hasKey()));
      return true;
    }
    String finding =
        "has lost rows in the target, which the topic cannot bring back. Have the producer send a new snapshot, and run once with --adopt";
    installer.saveAlert(table, table.createAlert(1, finding));
    return false;
  }
}
