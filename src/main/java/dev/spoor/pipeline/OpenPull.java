package dev.spoor.pipeline;

import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.ChangeSet;
import dev.spoor.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A pull that applies one source snapshot in one target transaction. */
public final class OpenPull implements Pull {
  private static final Duration CAUGHT_UP_INTERVAL = Duration.ofSeconds(60);

  private final JobConfig job;
  private final ReplicationPlan plan;
  private final PullOptions options;
  private final LoadPhase loadPhase;
  private final SinkTransaction transaction;
  private final Runnable closeResources;
  private final ChangeSet changes;
  private final List<TableTask> tasks;
  private final long checkNanos;
  private final RowCounts rowCounts;
  private final BatchStream stream;

  private boolean needsNewPlan;
  private boolean hasMoreChanges;
  private Optional<Map<TableName, String>> nextCaptureVersions = Optional.empty();

  OpenPull(
      JobConfig job,
      ReplicationPlan plan,
      PullOptions options,
      LoadPhase loadPhase,
      PullResources resources,
      ChangeSet changes,
      List<TableTask> tasks,
      long checkNanos) {
    this.job = job;
    this.plan = plan;
    this.options = options;
    this.loadPhase = loadPhase;
    this.transaction = resources.transaction();
    this.closeResources = resources::close;
    this.changes = loadPhase.getCommitGate().filterCommits(changes, tasks, resources);
    this.tasks = tasks;
    this.checkNanos = checkNanos;
    this.nextCaptureVersions = resources.snapshot().findNextCaptureVersions();
    this.needsNewPlan = resources.snapshot().outdatesPlan();
    this.hasMoreChanges = resources.snapshot().hasMoreChanges();
    this.rowCounts = loadPhase.getRowCounts();
    Consumer<PrefetchIterator.Output<WriteCommand>> producer =
        output ->
            new BatchProducer(plan.getTransform(), resources, loadPhase.getSettings(), output)
                .produceCommands(tasks);
    // Handing a few rows to another thread costs more than reading them. Steps need that thread.
    boolean inline =
        tasks.isEmpty() || (tasks.size() == 1 && tasks.get(0).isSmall() && job.steps().isEmpty());
    this.stream =
        new BatchStream(
            transaction,
            batch -> loadPhase.onBatchWritten(transaction, batch),
            inline
                ? PrefetchIterator.createInline(producer)
                : new PrefetchIterator<>(resources.context().getExecutor(), producer));
  }

  /** Creates a pull that ends after {@code loadPhase}, and leaves the offset as it is. */
  OpenPull(JobConfig job, ReplicationPlan plan, LoadPhase loadPhase, SinkTransaction transaction) {
    this.job = job;
    this.plan = plan;
    this.options = PullOptions.CHANGES_ONLY;
    this.loadPhase = loadPhase;
    this.transaction = transaction;
    this.closeResources = transaction::close;
    this.changes =
        new ChangeSet(Map.of(), Set.of(), transaction.getJobState().offset(), Acknowledgement.NONE);
    this.tasks = List.of();
    this.checkNanos = 0;
    this.rowCounts = loadPhase.getRowCounts();
    this.stream =
        new BatchStream(
            transaction, rowCounts::addBatch, PrefetchIterator.createInline(output -> {}));
  }

  @Override
  public BatchStream getStream() {
    return stream;
  }

  @Override
  public RowCounts getRowCounts() {
    return rowCounts;
  }

  @Override
  public PullOptions getOptions() {
    return options;
  }

  @Override
  public boolean mayHaveUntriedRows() {
    return transaction.mayHaveUntriedRows()
        || (loadPhase.isPlanOutdated() && plan.mayHaveUntriedRows());
  }

  @Override
  public boolean needsNewPlan() {
    return needsNewPlan;
  }

  @Override
  public CommittedPull commit() {
    stream.finishWrites();
    Set<TargetTable> unfinishedTables =
        tasks.stream()
            .filter(task -> !task.completesTable())
            .map(TableTask::table)
            .collect(toSet());
    tasks.stream()
        .filter(task -> !task.completesTable() || !unfinishedTables.contains(task.table()))
        .forEach(this::saveTableState);
    HistoryGaps.listDroppedTableGaps(plan, changes)
        .forEach(gap -> transaction.saveAlert(HistoryGaps.logGap(job, gap)));
    nextCaptureVersions.ifPresent(this::translateFingerprints);
    transaction.recordConsumedCommits(changes.consumedCommits());
    // A crash may have lost the notification of the last ranges.
    boolean endsLoad =
        tasks.stream()
            .anyMatch(task -> task instanceof TableTask.ContinueLoad && task.completesTable());
    Instant overdueBefore = loadPhase.getContext().getClock().now().minus(CAUGHT_UP_INTERVAL);
    SinkTransaction.CommitResult commit =
        transaction.commitChanges(
            changes.nextOffset(),
            rejected ->
                job.afterCommit().isEmpty() || (rowCounts.isEmpty() && !endsLoad)
                    ? ""
                    : rowCounts.subtractRejected(rejected).formatNotification(job, changes),
            options.lastPull()
                || transaction.getJobState().caughtUp().filter(overdueBefore::isBefore).isEmpty());

    changes.acknowledgement().onTargetCommit();
    loadPhase.onPullCommitted();
    needsNewPlan |=
        loadPhase.isPlanOutdated()
            || commit.needsAnotherPull()
            || tasks.stream().anyMatch(task -> task.table().isProvisional());
    PullResult result =
        new PullResult(
            rowCounts,
            rowCounts.subtractRejected(commit.rejectedRows()),
            commit.rejectedRows().getTotal(),
            !tasks.isEmpty(),
            tasks.stream()
                .filter(task -> task.scansWholeTable() || task instanceof TableTask.ContinueLoad)
                .filter(TableTask::completesTable)
                .map(task -> task.table().getSourceName())
                .toList(),
            needsNewPlan || hasMoreChanges || !unfinishedTables.isEmpty(),
            checkNanos);
    return new CommittedPull(result, transaction, changes.acknowledgement());
  }

  /**
   * Keeps the tables that are current so under the next log, which would otherwise reconcile them.
   */
  private void translateFingerprints(Map<TableName, String> captureVersions) {
    for (TargetTable table : plan.getSinkPlan().listTables()) {
      TableState state = transaction.getTableState(table);
      if (captureVersions.containsKey(table.getSourceName())
          && plan.matchesFingerprint(table, state)) {
        transaction.setTableState(
            table, plan.computeFingerprint(table, captureVersions), state.resumePoint(), 0);
      }
    }
  }

  private void saveTableState(TableTask task) {
    TargetTable table = task.table();
    TableName name = table.getSourceName();
    TableState state = transaction.getTableState(table);
    if (task instanceof TableTask.AppendHistory history) {
      transaction.setTableState(
          table, plan.getFingerprint(table), history.appender().getResumePoint(), 0);
      history
          .appender()
          .findGap()
          .ifPresent(gap -> transaction.saveAlert(HistoryGaps.logGap(job, gap)));
    } else if (task instanceof TableTask.BeginLoad load) {
      transaction.setTableState(
          table, "", load.progress().encode(), rowCounts.getInsertedCount(name));
    } else if (task instanceof TableTask.ContinueLoad load && !task.completesTable()) {
      // The new resume point fences a former leader's workers, whose rows may now be outdated.
      if (changes.changedKeys().containsKey(name)
          || changes.rowEvents().containsKey(name)
          || !LoadProgress.decode(state.resumePoint()).equals(Optional.of(load.progress()))) {
        transaction.setTableState(table, "", load.progress().encode(), load.rowCount());
      }
    } else if (task instanceof TableTask.Postpone) {
      // The discarded changes make the stored state void, even if its fingerprint returns.
      if (!state.fingerprint().isEmpty() || !state.resumePoint().isEmpty()) {
        transaction.setTableState(table, "", "", 0);
      }
    } else if (task instanceof TableTask.Load || !plan.matchesFingerprint(table, state)) {
      transaction.setTableState(table, plan.getFingerprint(table), "", 0);
    }
  }

  @Override
  public void close() {
    stream.close();
    closeResources.run();
  }
}
