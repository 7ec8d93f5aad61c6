package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.ParkedRecord;
import dev.spoor.model.partition.PartitionId;
import dev.spoor.model.partition.PartitionProgress;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.PreparedPull;
import dev.spoor.pipeline.PreparedPull.Completion;
import dev.spoor.pipeline.PreparedPull.Write;
import dev.spoor.pipeline.Pull;
import dev.spoor.pipeline.PullOptions;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.PartitionTransaction.Rejection;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.PartitionReader.Slice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Opens the pulls under one plan. */
final class PullFactory {
  private final TopicInstaller installer;
  private final ReplicationPlan plan;
  private final Map<String, TopicTable> tables = new LinkedHashMap<>();
  private final Map<String, SampledSteps> transforms = new HashMap<>();
  private final PartitionFence fence;

  PullFactory(TopicInstaller installer, ReplicationPlan plan, RowTransform transform) {
    this.installer = installer;
    this.plan = plan;
    this.fence = new PartitionFence(installer, plan.getSinkPlan(), tables, transform);
    for (TopicTable table : installer.listTables(plan)) {
      tables.put(table.getName(), table);
      transforms.put(table.getName(), new SampledSteps(transform));
    }
  }

  /** Returns the tables by topic, with parents before their children. */
  Map<String, TopicTable> getTables() {
    return tables;
  }

  void refreshTables() {
    installer.sink().refreshTables(plan.getSinkPlan());
  }

  /** Opens a pull that writes nothing. */
  Pull openEmptyPull(PullOptions options, boolean isUnfinished, boolean needsNewPlan) {
    return createPull(
        fence.beginTransaction(Map.of(), false),
        options,
        List.of(),
        () -> isUnfinished,
        needsNewPlan);
  }

  /** Opens the pull for the clear that {@code stored} needs, unless another replica has made it. */
  Pull openClearPull(TopicTable table, TopicProgress stored, PullOptions options) {
    // A key that has only a delete counts as unmatched, since that can expire before the replay.
    long[] staleKeys =
        stored.needsPartialClear()
            ? StaleRowDetector.findUnmatchedKeys(
                installer, plan.getSinkPlan(), table, record -> !record.isDelete())
            : null;
    Set<Integer> parts = IntStream.range(0, stored.partitionCount).boxed().collect(toSet());
    PartitionTransaction transaction = fence.beginTransaction(Map.of(table.getName(), parts), true);
    SpillableRowBuffer keys = new SpillableRowBuffer();
    try {
      TargetTable target = table.table();
      TopicProgress progress = transaction.getProgress(table.getName());
      if (progress.needsClear && progress.clearCount == stored.clearCount) {
        fence.checkProgress(table, progress);
        if (!table.hasKey()) {
          transaction.deleteAllRows(target);
          DuplicateFilter.deleteEntries(table, transaction);
        } else if (staleKeys == null && table.appliesDeletes() && transaction.rollsBackWrites()) {
          transaction.deleteAllRows(target);
        } else {
          transaction.scanRows(
              target,
              row -> {
                Key key = Key.of(row, target.keyIndexes());
                if (staleKeys == null
                    || Arrays.binarySearch(staleKeys, table.digestKey(key)) >= 0) {
                  keys.accept(key);
                }
              });
        }
        transaction.clearRejectedRows(target);
        transaction.completeClear(table.getName());
      }
      return new PreparedPull(
          installer.planner(),
          transaction,
          options,
          List.of(new Write(target, Operation.DELETE, keys)),
          new ClearCompletion(table, keys),
          target.isProvisional());
    } catch (RuntimeException e) {
      keys.close();
      transaction.close();
      throw e;
    }
  }

  private record ClearCompletion(TopicTable table, SpillableRowBuffer keys) implements Completion {
    @Override
    public long prepareCommit(List<Rejection> rejections) {
      if (!rejections.isEmpty()) {
        throw new ConfigurationException(
                "cannot delete all rows of "
                    + table.table().name()
                    + ": "
                    + rejections.get(0).reason(),
                "Fix the cause; nothing is lost.")
            .attributeTo(table.topic().table().toString());
      }
      return 0;
    }

    @Override
    public boolean onCommitted() {
      return true;
    }

    @Override
    public void close() {
      keys.close();
    }
  }

  /** Opens the pull that writes {@code slices}. */
  Pull openRecordPull(Map<PartitionId, Slice> slices, PullOptions options, boolean isUnfinished) {
    Map<String, Set<Integer>> parts = new HashMap<>();
    Map<String, List<ChangeRecord>> records = new HashMap<>();
    slices.forEach(
        (id, slice) -> {
          parts.computeIfAbsent(id.topic(), topic -> new HashSet<>()).add(id.index());
          records.computeIfAbsent(id.topic(), topic -> new ArrayList<>()).addAll(slice.records());
        });
    PartitionTransaction transaction = fence.beginOrderedTransaction(parts, records, slices);
    return PartitionFence.closeOnFailure(
        transaction,
        () -> {
          slices.forEach(
              (id, slice) ->
                  transaction
                      .getProgress(id.topic())
                      .partitions
                      .computeIfPresent(
                          id.index(),
                          (index, stored) ->
                              new PartitionProgress(slice.endOffset(), stored.probe())));
          List<TopicBatch> batches = new ArrayList<>();
          for (TopicTable table : tables.values()) {
            if (records.containsKey(table.getName())) {
              TopicBatch batch = createBatch(table, transaction);
              DataStoreException.runForTable(
                  table.topic().table().toString(),
                  () -> batch.addRecords(requireNonNull(records.get(table.getName()))));
              batches.add(batch);
            }
          }
          BooleanSupplier onCommitted =
              () -> {
                installer
                    .source()
                    .getReader()
                    .reportOffsets(
                        slices.entrySet().stream()
                            .collect(
                                toMap(Map.Entry::getKey, entry -> entry.getValue().endOffset())));
                return isUnfinished
                    || options.lastPull()
                    || installer.source().getReader().hasBacklog();
              };
          return createPull(transaction, options, batches, onCommitted, false);
        });
  }

  /**
   * Opens the pull that tries the next page of {@code schedule}, as far as it is in {@code
   * partitions}.
   */
  Pull openRetryPull(
      TopicTable table,
      Set<Integer> partitions,
      RetrySchedule schedule,
      boolean discardsUnusable,
      PullOptions options) {
    PartitionTransaction transaction =
        fence.beginOrderedTransaction(Map.of(table.getName(), partitions), Map.of(), Map.of());
    return PartitionFence.closeOnFailure(
        transaction,
        () -> {
          List<ParkedRecord> page =
              transaction
                  .getParkedRecords(table.table())
                  .readPage(schedule.getAfterId(), RetrySchedule.PAGE_SIZE);
          TopicBatch batch = createBatch(table, transaction);
          batch.retryRecords(
              page.stream()
                  .filter(entry -> partitions.contains(entry.findLatestAddress().partition()))
                  .toList(),
              discardsUnusable);
          BooleanSupplier onCommitted =
              () -> {
                schedule.recordPage(page);
                if (batch.hasResolvedRecords()) {
                  schedule.requestPass();
                }
                return true;
              };
          return createPull(transaction, options, List.of(batch), onCommitted, false);
        });
  }

  private TopicBatch createBatch(TopicTable table, PartitionTransaction transaction) {
    return new TopicBatch(
        table, transaction, installer, requireNonNull(transforms.get(table.getName())));
  }

  /** Parents are written before their children, and deleted after them. */
  private Pull createPull(
      PartitionTransaction transaction,
      PullOptions options,
      List<TopicBatch> batches,
      BooleanSupplier onCommitted,
      boolean needsNewPlan) {
    List<Write> writes = new ArrayList<>();
    batches.forEach(batch -> writes.addAll(batch.listUpserts()));
    int deleteIndex = writes.size();
    batches.forEach(batch -> writes.addAll(deleteIndex, batch.listDeletes()));
    Completion completion =
        new Completion() {
          @Override
          public long prepareCommit(List<Rejection> rejections) {
            return batches.stream().mapToLong(batch -> batch.parkChanges(rejections)).sum();
          }

          @Override
          public boolean onCommitted() {
            return onCommitted.getAsBoolean();
          }
        };
    return new PreparedPull(
        installer.planner(), transaction, options, writes, completion, needsNewPlan);
  }
}
