package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Batch;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.LoadProgress.KeyState;
import dev.spoor.model.Offset;
import dev.spoor.model.ScanRange;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.state.TableState;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/**
 * The first phase of a pull, which continues the loads that earlier pulls began. A range is read no
 * earlier than the committed offset and no later than the pull's snapshot, so the pull's changes
 * bring every loaded row to the state of that snapshot.
 */
public final class LoadPhase {
  /** How long the tables that are following wait for the loads of other tables. */
  private static final Duration SHARED_ROUND_DURATION = Duration.ofSeconds(2);

  /** How long a completed table or a stop request waits, if no table is following yet. */
  private static final Duration INITIAL_ROUND_DURATION = Duration.ofSeconds(5);

  /** The interval between checks of the job's lock, if no change is applied until the loads end. */
  private static final Duration EXCLUSIVE_ROUND_DURATION = Duration.ofSeconds(30);

  /** The interval between two schema checks, in multiples of the duration of one. */
  private static final int CHECK_INTERVAL_FACTOR = 20;

  private final TableLoader loader;
  private final JobPlanner planner;
  private final ReplicationPlan plan;
  private final Consumer<BatchStream> route;
  private final RowCounts rowCounts = new RowCounts();
  private final Map<TargetTable, TableLoad> loads = new LinkedHashMap<>();
  private final Semaphore largeRowPermit = new Semaphore(1);
  private Offset offset = Offset.START;
  private boolean planOutdated;
  private volatile boolean hasProgress;
  private volatile long nextCheckNanos;

  LoadPhase(
      TableLoader loader, JobPlanner planner, ReplicationPlan plan, Consumer<BatchStream> route) {
    this.loader = loader;
    this.planner = planner;
    this.plan = plan;
    this.route = route;
    rowCounts.addAll(loader.getUnreportedRows());
    planner.getLockRequestWatch().onPullStarted();
    this.nextCheckNanos = planner.getContext().getClock().nanoTime();
  }

  /** Returns the rows that the whole pull has sent. Any thread may call this. */
  public RowCounts getRowCounts() {
    return rowCounts;
  }

  /** Whether a schema has changed during this phase, so that the pull must apply no change. */
  boolean isPlanOutdated() {
    return planOutdated;
  }

  /** Returns the loads that have begun, with their progress after this phase. */
  Map<TargetTable, TableLoad> getLoads() {
    return loads;
  }

  /** Runs no statement if no table is loading. */
  void continueLoads(SinkTransaction transaction) {
    boolean hasFollowingTable = false;
    for (TargetTable table : plan.getSinkPlan().listTables()) {
      TableState state = transaction.getTableState(table);
      hasFollowingTable |= !state.fingerprint().isEmpty();
      LoadProgress.decode(state.resumePoint())
          .ifPresent(
              progress -> loads.put(table, new TableLoad(table, progress, state.loadedRowCount())));
    }
    if (loads.isEmpty()) {
      loader.getKeylessLoader().close();
      return;
    } else if (!transaction.matchesPlan()) {
      throw new StalePlanException.SchemaChanged("the target's schema changed");
    }
    offset = transaction.getJobState().offset();
    loader.getKeylessLoader().continueLoad(this, plan, loads.values(), transaction);
    removeBlockedLoads(transaction);
    Optional<RuntimeException> conflict = Optional.empty();
    if (!listUnfinishedLoads().isEmpty() && prepareLoads(transaction)) {
      boolean exclusive = !listLoads(KeyState.DROPPED).isEmpty();
      Duration duration = hasFollowingTable ? SHARED_ROUND_DURATION : INITIAL_ROUND_DURATION;
      do {
        conflict = runRound(transaction, exclusive ? EXCLUSIVE_ROUND_DURATION : duration);
      } while (exclusive && conflict.isEmpty() && !listUnfinishedLoads().isEmpty());
      transaction.flushWrites();
      removeBlockedLoads(transaction);
    }
    if (conflict.isEmpty()) {
      buildKeys(transaction);
    } else if (hasProgress && !transaction.expectsLateWrites()) {
      planOutdated = true;
    } else {
      throw conflict.get();
    }
  }

  /**
   * A parked row may refer to a later range. The pull then reconciles its table, in one
   * transaction.
   */
  private void removeBlockedLoads(SinkTransaction transaction) {
    loads
        .keySet()
        .removeIf(
            table ->
                LoadPlanner.refersToItself(table)
                    && transaction.getTableState(table).rejectedRowCount() > 0);
  }

  /** See {@link KeylessLoader#suspendLoads}. */
  PullResources suspendLoads(List<TableTask> tasks, PullResources resources) {
    return loader.getKeylessLoader().suspendLoads(plan, tasks, resources);
  }

  /**
   * Smaller tables come first, so that they do not wait for a large one. An estimate can be far too
   * low.
   */
  private List<TableLoad> listUnfinishedLoads() {
    return loads.values().stream()
        .filter(load -> !load.getProgress().isComplete())
        .filter(load -> !load.getTable().mapping().table().key().isEmpty())
        .filter(
            load -> load.getProgress().fingerprint().equals(plan.getFingerprint(load.getTable())))
        .sorted(
            Comparator.comparingLong(
                load ->
                    Math.max(
                        load.getRowCount(), load.getTable().mapping().table().estimatedRowCount())))
        .toList();
  }

  private List<TableLoad> listLoads(KeyState keyState) {
    return loads.values().stream()
        .filter(load -> load.getProgress().keyState() == keyState)
        .toList();
  }

  /** Returns false if no range can be read until the pull has advanced the offset. */
  private boolean prepareLoads(SinkTransaction transaction) {
    try (SourceSnapshot snapshot = planner.getSource().openSnapshot(plan.getSourcePlan())) {
      if (!snapshot.listsEveryChange() && !snapshot.rewindTo(offset)) {
        return false;
      }
      for (TableLoad load : listUnfinishedLoads()) {
        if (load.getProgress().keyState() == KeyState.DEFERRABLE) {
          deferKey(load, snapshot, transaction);
        }
      }
      return true;
    }
  }

  /** Without a key the target accepts rows in any order, so the source's cheapest order is used. */
  private void deferKey(TableLoad load, SourceSnapshot snapshot, SinkTransaction transaction) {
    TargetTable table = load.getTable();
    boolean dropped = !getSettings().limitsRate() && transaction.dropPrimaryKey(table);
    if (dropped && snapshot.supportsPhysicalRanges(table.mapping())) {
      for (ScanRange range : load.getProgress().remainingRanges()) {
        load.replaceRange(range, List.of(range.toPhysical()));
      }
    }
    load.commitKeyState(transaction, dropped ? KeyState.DROPPED : KeyState.PRESENT);
  }

  private void buildKeys(SinkTransaction transaction) {
    for (TableLoad load : listLoads(KeyState.DROPPED)) {
      transaction.buildPrimaryKey(load.getTable());
      load.commitKeyState(transaction, KeyState.PRESENT);
      planOutdated = true;
    }
  }

  private Optional<RuntimeException> runRound(SinkTransaction transaction, Duration duration) {
    List<TableLoad> unfinished = listUnfinishedLoads();
    List<SinkTransaction> opened =
        loader.openTransactions(transaction, unfinished.stream().map(TableLoad::getTable).toList());
    Optional<RuntimeException> conflict;
    try {
      conflict =
          new LoadWorkers(
                  this, unfinished, opened.isEmpty() ? List.of(transaction) : opened, duration)
              .loadRanges();
    } catch (DataStoreException e) {
      if (opened.size() < 2 || !RetryPolicy.isBusy(e) || e.getRole() != ConnectionRole.TARGET) {
        throw e;
      }
      // Rows of two ranges that violate a unique key would deadlock again.
      loader.limitConnections(1);
      throw new StalePlanException.RowRejected("concurrent ranges of a load waited for each other");
    } finally {
      opened.forEach(SinkTransaction::close);
    }
    if (!opened.isEmpty()) {
      transaction.commitCheckpoint();
    }
    return conflict;
  }

  /** Opens the snapshot for one range. Any thread may call this and the methods below. */
  SourceSnapshot openSnapshot() {
    planner.getLockRequestWatch().checkAtCheckpoint();
    SourceSnapshot snapshot = planner.getSource().openSnapshot(plan.getSourcePlan());
    try {
      // A source that omits reverted changes must be read exactly at the offset.
      if ((!snapshot.listsEveryChange() && !snapshot.rewindTo(offset)) || !checkSchema(snapshot)) {
        throw new StalePlanException.SchemaChanged("the source's schema changed");
      }
      return snapshot;
    } catch (RuntimeException e) {
      snapshot.close();
      throw e;
    }
  }

  /** A change that this skips alters the table's fingerprint, and so causes a reconcile. */
  private boolean checkSchema(SourceSnapshot snapshot) {
    Clock clock = getContext().getClock();
    long startNanos = clock.nanoTime();
    if (startNanos - nextCheckNanos < 0) {
      return true;
    } else if (!snapshot.matchesPlan()) {
      return false;
    }
    nextCheckNanos = startNanos + CHECK_INTERVAL_FACTOR * (clock.nanoTime() - startNanos);
    return true;
  }

  JobContext getContext() {
    return planner.getContext();
  }

  LoadSettings getSettings() {
    return loader.getSettings();
  }

  CommitGate getCommitGate() {
    return loader.getCommitGate();
  }

  RangeProducer createProducer(TableLoad load, int batchDivisor) {
    return new RangeProducer(
        getContext().getClock(),
        plan.getTransform(),
        load.getTable(),
        loader.getReporter(load),
        batchDivisor,
        largeRowPermit);
  }

  /**
   * Runs the route over the commands that {@code producer} sends from another thread, and returns
   * their row counts.
   */
  RowCounts routeCommands(
      SinkTransaction transaction, Consumer<PrefetchIterator.Output<WriteCommand>> producer) {
    var commands = new PrefetchIterator<WriteCommand>(getContext().getExecutor(), producer);
    RowCounts rangeRows = new RowCounts();
    Consumer<Batch> countBatch =
        batch -> {
          rowCounts.addBatch(batch);
          rangeRows.addBatch(batch);
        };
    try (BatchStream stream = new BatchStream(transaction, countBatch, commands)) {
      route.accept(stream);
      stream.finishWrites();
    }
    return rangeRows;
  }

  /** Counts a batch of the pull's changes, and ends the pull if a command needs its lock. */
  void onBatchWritten(SinkTransaction transaction, Batch batch) {
    rowCounts.addBatch(batch);
    planner.getLockRequestWatch().checkAfterBatch(transaction);
  }

  void onPullCommitted() {
    loader.clearUnreportedRows();
  }

  void onRangeCommitted(TableLoad load, RowCounts rangeRows) {
    loader.getUnreportedRows().addAll(rangeRows);
    hasProgress = true;
    if (load.getProgress().isComplete()) {
      loader.closeReporter(load);
    }
  }
}
