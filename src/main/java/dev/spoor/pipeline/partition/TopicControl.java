package dev.spoor.pipeline.partition;

import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.source.PartitionedSource;
import dev.spoor.state.PartitionStore;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** What the commands {@code pause} and {@code resync} do beside a job's stored state. */
public final class TopicControl {
  private TopicControl() {}

  /** Returns once the pulls that are running on any replica have ended. */
  public static void awaitPulls(JobPlanner planner) {
    PartitionedSink.forSink(planner.getSink())
        .getStore()
        .loadProgress()
        .keySet()
        .forEach(topic -> updateTopic(planner, topic, progress -> {}));
  }

  /** Waits for a long pull, and rolls back that of a frozen replica once it has left the group. */
  private static void updateTopic(
      JobPlanner planner, String topic, Consumer<TopicProgress> update) {
    PartitionStore store = PartitionedSink.forSink(planner.getSink()).getStore();
    Predicate<RuntimeException> isRetryable =
        error -> {
          if (RetryPolicy.isBusy(error)) {
            store.evictReplicas(((PartitionedSource) planner.getSource())::readMembers);
          }
          return RetryPolicy.isTransient(error);
        };
    RetryPolicy.DEFAULT.runWithRetry(
        planner.getContext().getClock(),
        isRetryable,
        () -> {
          store.updateTopic(topic, update);
          return true;
        });
  }

  /**
   * Makes the replicas apply the topics of the source tables {@code names} from their start.
   *
   * @throws ConfigurationException if one of those has lost records to retention
   */
  public static void requestReplay(JobPlanner planner, Set<String> names) {
    PartitionedSource source = (PartitionedSource) planner.getSource();
    ReplicationPlan plan = planner.planJob(RowTransform.NONE, true);
    List<TopicTable> tables =
        TopicTable.listTables(source, plan.getSourcePlan(), plan.getSinkPlan()).stream()
            .filter(table -> names.contains(table.topic().table().toString()))
            .toList();
    for (TopicTable table : tables) {
      if (!table.topic().log().isComplete()) {
        throw new ConfigurationException(
            "the broker has deleted the first offsets of the topic %s, so it cannot rebuild %s"
                .formatted(table.getName(), table.table().name()),
            "Have the producer send a new snapshot instead.");
      }
    }
    for (TopicTable table : tables) {
      boolean isCompacted =
          table.hasKey()
              && table.followsDeletes()
              && source.findTombstoneRetention(table.topic().log()).isPresent();
      TopicInstaller.deleteAlert(planner, table);
      updateTopic(
          planner,
          table.getName(),
          isCompacted
              ? TopicInstaller::requestPartialClear
              : progress ->
                  TopicInstaller.requestReplay(
                      progress, !table.hasKey() || table.appliesDeletes()));
    }
  }
}
