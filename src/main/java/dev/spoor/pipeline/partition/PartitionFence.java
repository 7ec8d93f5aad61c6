package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.StalePlanException;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.PartitionId;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.source.PartitionReader.Slice;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Begins the transactions under one plan. Each locks its partitions, and checks that the target is
 * where this replica believes it to be: that is what keeps a stale replica from writing.
 */
final class PartitionFence {
  /** Thrown when the stored progress is not the one that the records were read for. */
  static final class OutdatedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    OutdatedException() {
      super(null, null, false, false);
    }
  }

  private final PartitionedSink sink;
  private final SinkPlan plan;
  private final Map<String, TopicTable> tables;
  private final RowTransform transform;
  private final TopicOrdering ordering;
  private final OffsetGapDetector gaps;

  /** The topics whose latest pull needed the job's lock. */
  private final Set<String> trackedTopics = new HashSet<>();

  PartitionFence(
      TopicInstaller installer,
      SinkPlan plan,
      Map<String, TopicTable> tables,
      RowTransform transform) {
    this.sink = installer.sink();
    this.plan = plan;
    this.tables = tables;
    this.transform = transform;
    this.ordering = new TopicOrdering(installer.source(), sink.getStore());
    this.gaps = new OffsetGapDetector(installer);
  }

  /** Begins a transaction once the topics' progress has every update that {@code records} need. */
  PartitionTransaction beginOrderedTransaction(
      Map<String, Set<Integer>> parts,
      Map<String, List<ChangeRecord>> records,
      Map<PartitionId, Slice> slices) {
    while (true) {
      // Without a key, a record and its repeat can be in any partitions, and so can equal rows.
      boolean exclusive =
          parts.keySet().stream()
              .anyMatch(topic -> trackedTopics.contains(topic) || !getTable(topic).hasKey());
      PartitionTransaction transaction = beginTransaction(parts, exclusive);
      Optional<Runnable> update =
          closeOnFailure(transaction, () -> findUpdate(transaction, parts, records, slices));
      if (update.isEmpty() && (exclusive || Collections.disjoint(trackedTopics, parts.keySet()))) {
        return transaction;
      }
      transaction.close();
      update.ifPresent(Runnable::run);
    }
  }

  private Optional<Runnable> findUpdate(
      PartitionTransaction transaction,
      Map<String, Set<Integer>> parts,
      Map<String, List<ChangeRecord>> records,
      Map<PartitionId, Slice> slices) {
    for (String topic : parts.keySet()) {
      TopicProgress progress = transaction.getProgress(topic);
      checkProgress(getTable(topic), progress);
      if (!progress.partitions.keySet().containsAll(requireNonNull(parts.get(topic)))) {
        throw new StalePlanException.SchemaChanged("the topic " + topic + " has new partitions");
      } else if (progress.needsClear) {
        throw new OutdatedException();
      } else if (progress.tracksKeys()) {
        trackedTopics.add(topic);
      } else {
        trackedTopics.remove(topic);
      }
    }
    if (slices.entrySet().stream()
        .anyMatch(
            entry ->
                transaction.getProgress(entry.getKey().topic()).getOffset(entry.getKey().index())
                    != entry.getValue().startOffset())) {
      throw new OutdatedException();
    }
    for (Map.Entry<PartitionId, Slice> entry : slices.entrySet()) {
      String topic = entry.getKey().topic();
      Optional<Runnable> update =
          gaps.findUpdate(
              getTable(topic),
              transaction.getProgress(topic),
              entry.getKey().index(),
              entry.getValue());
      if (update.isPresent()) {
        return update;
      }
    }
    return records.entrySet().stream()
        .flatMap(
            entry ->
                ordering
                    .findUpdate(
                        getTable(entry.getKey()),
                        transaction.getProgress(entry.getKey()),
                        entry.getValue())
                    .stream())
        .findFirst();
  }

  void checkProgress(TopicTable table, TopicProgress progress) {
    if (!progress.topicId.equals(table.topic().log().id())
        || !progress.schema.equals(table.topic().schema())
        || table.hasNewSettings(progress, transform)
        || !progress.indexId.equals(table.getIndexId())
        || progress.partitionCount != table.topic().log().getPartitionCount()) {
      throw new StalePlanException.SchemaChanged(
          "another replica has changed the table of " + table.getName());
    }
  }

  private TopicTable getTable(String topic) {
    return requireNonNull(tables.get(topic));
  }

  PartitionTransaction beginTransaction(Map<String, Set<Integer>> parts, boolean exclusive) {
    return sink.beginTransaction(plan, parts, exclusive);
  }

  /** Returns the result of {@code operation}, and closes {@code transaction} if that fails. */
  static <T> T closeOnFailure(PartitionTransaction transaction, Supplier<T> operation) {
    try {
      return operation.get();
    } catch (RuntimeException e) {
      transaction.close();
      throw e;
    }
  }
}
