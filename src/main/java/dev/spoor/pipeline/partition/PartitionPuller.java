package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.spoor.context.Clock;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.SpoorException;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.PartitionId;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.Pull;
import dev.spoor.pipeline.PullOptions;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.source.PartitionReader;
import dev.spoor.source.PartitionReader.Slice;
import dev.spoor.source.PartitionedSource;
import dev.spoor.state.PartitionStore;
import dev.spoor.state.TableState;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Chooses each pull of one replica: a clear, a retry of parked records, or the next records. */
public final class PartitionPuller implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionPuller.class);

  /** A one-off run asks for the checks with each pull. */
  private static final Duration MIN_CHECK_INTERVAL = Duration.ofMillis(1500);

  /** Two pulls of this size fit in the collector's survivor space. */
  private static final long PULL_BYTES = 2 << 20;

  private static final long LARGE_PULL_BYTES = 6 << 20;

  private final JobPlanner planner;
  private final PartitionedSource source;
  private final PartitionReader reader;
  private final PartitionStore store;
  private final Clock clock;
  private final TopicInstaller installer;
  private final TopicMaintenance maintenance;
  private final RetrySchedule retries;
  private final ReaderPositioner positioner;

  private RowTransform transform = RowTransform.NONE;
  private @Nullable PullFactory factory;
  private long nextCheckNanos;
  private boolean discardsUnusable;
  private boolean isMember;
  private boolean needsProgress;
  private boolean isNewPlan;
  private boolean hasJustRetried;

  private PartitionPuller(JobPlanner planner, PartitionedSource source) {
    PartitionedSink sink = PartitionedSink.forSink(planner.getSink());
    this.planner = planner;
    this.source = source;
    this.reader = source.getReader();
    this.store = sink.getStore();
    this.clock = planner.getContext().getClock();
    this.installer = new TopicInstaller(planner, source, sink);
    this.positioner = new ReaderPositioner(reader, clock);
    this.maintenance = new TopicMaintenance(installer, positioner);
    this.retries = new RetrySchedule(clock);
    this.nextCheckNanos = clock.nanoTime();
  }

  /** Returns null unless the source of {@code planner}'s job is partitioned. */
  public static @Nullable PartitionPuller forJob(JobPlanner planner) {
    return planner.getSource() instanceof PartitionedSource source
        ? new PartitionPuller(planner, source)
        : null;
  }

  /** Like {@link JobPlanner#prepareJob}. What was read under an earlier plan is read again. */
  public ReplicationPlan prepareJob(RowTransform newTransform, boolean adopt) {
    reader.discardRecords();
    ReplicationPlan plan = evictIfBusy(() -> installer.prepareJob(newTransform, adopt));
    transform = newTransform;
    factory = new PullFactory(installer, plan, transform);
    maintenance.onPlanChanged(factory.getTables().values());
    positioner.setTopics(source.listTopics(plan.getSourcePlan()), factory.getTables().keySet());
    isNewPlan = true;
    discardsUnusable |= adopt;
    needsProgress = true;
    return plan;
  }

  /** Like {@link Sink#widenSchema}, under the lock on the job's schema. */
  public void widenSchema(SchemaChangeRequiredException change) {
    installer.widenSchema(change, transform);
  }

  /** {@code plan} must be the latest result of {@link #prepareJob}. */
  public Pull openPull(ReplicationPlan plan, PullOptions options) {
    PullFactory pulls = requireNonNull(factory);
    return evictIfBusy(
        () -> {
          try {
            return choosePull(plan, pulls, options);
          } catch (PartitionFence.OutdatedException e) {
            reader.discardRecords();
            needsProgress = true;
            return pulls.openEmptyPull(options, true, false);
          }
        });
  }

  private Pull choosePull(ReplicationPlan plan, PullFactory pulls, PullOptions options) {
    positioner.subscribe(options.lastPull());
    if (options.retryRejectedRows()) {
      retries.requestPass();
    }
    if (needsProgress || reader.needsOffsets()) {
      Optional<Pull> first = startPartitions(plan, pulls, options);
      if (first.isPresent()) {
        return first.get();
      }
    }
    boolean isAtEnd = options.lastPull() && reader.hasReachedEnd();
    if ((retries.findTopic().isEmpty() && isAtEnd)
        || (options.checkTarget() && clock.nanoTime() - nextCheckNanos >= 0)) {
      if (!maintenance.checkTopics(plan, List.copyOf(pulls.getTables().values()), isAtEnd)) {
        return pulls.openEmptyPull(options, true, true);
      }
      nextCheckNanos = clock.nanoTime() + MIN_CHECK_INTERVAL.toNanos();
      needsProgress = maintenance.hasPendingClear();
      isAtEnd = options.lastPull() && reader.hasReachedEnd() && !needsProgress;
      if ((isAtEnd || !options.lastPull()) && !reader.getAssignment().isEmpty()) {
        retries.startPassIfDue(() -> listParkedTopics(pulls), maintenance.getOffsetSum(), isAtEnd);
      }
    }
    return openNextPull(pulls, options, isAtEnd);
  }

  /** Retries and new records take turns. */
  private Pull openNextPull(PullFactory pulls, PullOptions options, boolean isAtEnd) {
    Optional<Pull> records =
        retries.findTopic().isEmpty() || hasJustRetried
            ? openRecordPull(pulls, options)
            : Optional.empty();
    hasJustRetried = records.isEmpty();
    if (records.isPresent()) {
      return records.get();
    }
    for (Optional<String> topic = retries.findTopic();
        topic.isPresent();
        topic = retries.findTopic()) {
      String name = topic.get();
      TopicTable table = pulls.getTables().get(name);
      Set<Integer> partitions =
          reader.getAssignment().stream()
              .filter(id -> id.topic().equals(name))
              .map(PartitionId::index)
              .collect(toSet());
      if (table != null && !partitions.isEmpty()) {
        return pulls.openRetryPull(table, partitions, retries, discardsUnusable, options);
      }
      retries.recordPage(List.of());
    }
    discardsUnusable &= !retries.hasRun();
    if (isAtEnd) {
      pulls.refreshTables();
    }
    return pulls.openEmptyPull(options, needsProgress || (options.lastPull() && !isAtEnd), false);
  }

  private Optional<Pull> openRecordPull(PullFactory pulls, PullOptions options) {
    Map<PartitionId, Slice> slices =
        reader.takeRecords(installer.sink().prefersLargePulls() ? LARGE_PULL_BYTES : PULL_BYTES);
    positioner.onRecordsTaken(slices.keySet());
    if (slices.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        addNewSchemas(pulls, slices)
            ? pulls.openEmptyPull(options, true, true)
            : pulls.openRecordPull(slices, options, needsProgress));
  }

  /** Gives the reader the target's offsets, or returns a pull that must come first. */
  private Optional<Pull> startPartitions(
      ReplicationPlan plan, PullFactory pulls, PullOptions options) {
    if (!options.lastPull() && reader.needsOffsets()) {
      store.evictReplicas(source::readMembers);
      store.saveMembership(true);
      isMember = true;
    }
    Map<String, TopicProgress> progress = store.loadProgress();
    for (TopicTable table : pulls.getTables().values()) {
      TopicProgress stored = progress.get(table.getName());
      if (stored != null && stored.needsClear) {
        needsProgress = true;
        return Optional.of(pulls.openClearPull(table, stored, options));
      }
    }
    // New records could hide that rows were lost.
    if (isNewPlan
        && !maintenance.checkTopics(plan, List.copyOf(pulls.getTables().values()), false)) {
      return Optional.of(pulls.openEmptyPull(options, true, true));
    }
    needsProgress = isNewPlan && positioner.awaitFirstRecords(progress);
    nextCheckNanos = isNewPlan ? clock.nanoTime() + MIN_CHECK_INTERVAL.toNanos() : nextCheckNanos;
    isNewPlan = false;
    if (needsProgress) {
      return Optional.of(
          openRecordPull(pulls, options)
              .orElseGet(() -> pulls.openEmptyPull(options, true, false)));
    }
    positioner.seekPartitions(progress);
    return Optional.empty();
  }

  /** Returns whether a record needs a column or a type that the plan lacks. */
  private boolean addNewSchemas(PullFactory pulls, Map<PartitionId, Slice> slices) {
    boolean isOutdated = false;
    for (Map.Entry<PartitionId, Slice> entry : slices.entrySet()) {
      TopicTable table = requireNonNull(pulls.getTables().get(entry.getKey().topic()));
      RecordSchema planned = table.topic().schema();
      Set<RecordSchema> checked = Collections.newSetFromMap(new IdentityHashMap<>());
      for (ChangeRecord record : entry.getValue().records()) {
        RecordSchema schema =
            record.row() != null && checked.add(record.row().schema()) ? record.findSchema() : null;
        if (schema != null && !planned.hasSameKey(schema)) {
          checked.remove(requireNonNull(record.row()).schema());
        } else if (schema != null && !planned.mergeWith(schema).equals(planned)) {
          source.addSchema(table.getName(), schema);
          isOutdated = true;
        }
      }
    }
    return isOutdated;
  }

  private List<String> listParkedTopics(PullFactory pulls) {
    Map<String, TableState> states = planner.getStateStore().loadTableStates();
    return pulls.getTables().values().stream()
        .filter(
            table ->
                states
                        .getOrDefault(table.topic().table().toString(), TableState.NEW)
                        .rejectedRowCount()
                    > 0)
        .map(TopicTable::getName)
        .toList();
  }

  /** A replica that was frozen within a transaction holds its locks after it has left the group. */
  private <T> T evictIfBusy(Supplier<T> operation) {
    try {
      return operation.get();
    } catch (DataStoreException e) {
      if (RetryPolicy.isBusy(e)) {
        store.evictReplicas(source::readMembers);
      }
      throw e;
    }
  }

  @Override
  public void close() {
    reader.close();
    try {
      if (isMember) {
        store.saveMembership(false);
      }
    } catch (SpoorException e) {
      LOG.debug("cannot delete the replica's record; the next one to join does", e);
    }
  }
}
