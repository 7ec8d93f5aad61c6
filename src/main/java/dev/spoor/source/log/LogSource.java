package dev.spoor.source.log;

import dev.spoor.config.JobConfig;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogJob;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.LockProbe;
import dev.spoor.source.LogFeed;
import dev.spoor.source.PullScope;
import dev.spoor.source.SourceGauge;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A job's capture from its server's own log. */
public final class LogSource implements ChangeSource {
  /** From this size on, {@code status} reports the retained log as a problem. */
  private static final long MAX_RETAINED_BYTES = 10L << 30;

  private final JobConfig job;
  private final LogSupport support;
  private final LogJob logJob;
  private final ConnectionPool pool;
  private final SnapshotOpener snapshots;
  private final LogFollower follower;

  /** For {@link #getBacklog}, whose callers have no plan. */
  private volatile @Nullable SourcePlan latestPlan;

  LogSource(JobConfig job, LogSupport support, LogJob logJob) {
    this.job = job;
    this.support = support;
    this.logJob = logJob;
    this.pool = logJob.pool();
    this.snapshots = new SnapshotOpener(pool.getContext().getClock());
    this.follower =
        new LogFollower(ValueFormatter.toSingleLine(job.name()), pool.getContext(), snapshots);
  }

  @Override
  public String getTemplateId() {
    return support.getKind();
  }

  @Override
  public Optional<LogFeed> getLogFeed() {
    return Optional.of(follower);
  }

  /** For the route: whether the committed pull must be acknowledged under the job's lock. */
  public boolean unacknowledged() {
    return follower.isAcknowledgementDue();
  }

  @Override
  public Map<String, String> getTemplateParameters() {
    return Map.of();
  }

  @Override
  public SourcePlan planCapture(Offset offset, boolean paired, Set<String> knownTables) {
    return planCapture(offset, paired, knownTables, Map.of());
  }

  @Override
  public SourcePlan planCapture(
      Offset offset, boolean paired, Set<String> knownTables, Map<String, String> failedTables) {
    Optional<LogOffset> stored = follower.parseOffset(offset);
    SourcePlan sourcePlan;
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      sourcePlan =
          new LogPlanner(support, session, job, knownTables, failedTables)
              .planCapture(logJob, stored.map(LogOffset::toCheckpoint), follower.hasDroppedTable());
    }
    if (getLogPlan(sourcePlan).getContinuity() == LogPlan.Continuity.INTACT) {
      stored.map(LogOffset::lastTransaction).ifPresent(snapshots::addTransaction);
    } else {
      snapshots.clearTransactions();
    }
    latestPlan = sourcePlan;
    return sourcePlan;
  }

  private static LogPlan getLogPlan(SourcePlan sourcePlan) {
    return sourcePlan.getState(LogPlanner.State.class).logPlan();
  }

  @Override
  public List<DataStoreException> findLockedTables(SourcePlan sourcePlan) {
    return new LockProbe(pool).findLockedTables(SnapshotOpener.listReadTables(sourcePlan));
  }

  @Override
  public void installCapture(SourcePlan sourcePlan, Offset offset) {
    LogPlan logPlan = getLogPlan(sourcePlan);
    follower.stopReading();
    logPlan.installCapture(sourcePlan.listRunnableDdl());
    follower.acceptDroppedTables();
    if (logPlan.getContinuity() == LogPlan.Continuity.RESTORED
        || logPlan.getContinuity() == LogPlan.Continuity.UNCERTAIN) {
      follower.abandonOffset(offset);
    }
  }

  @Override
  public String buildInstallScript(SourcePlan sourcePlan) {
    return getLogPlan(sourcePlan).buildScript(sourcePlan.ddl());
  }

  @Override
  public SourceSnapshot openSnapshot(SourcePlan sourcePlan) {
    return snapshots.openSnapshot(sourcePlan);
  }

  @Override
  public SourceSnapshot openPullSnapshot(SourcePlan sourcePlan, Supplier<PullScope> scope) {
    return new PullSnapshot(sourcePlan, scope.get(), pool, snapshots, follower);
  }

  @Override
  public Map<String, Backlog> getBacklog(Offset offset) {
    SourcePlan sourcePlan = latestPlan;
    LogOffset stored = follower.parseOffset(offset).orElse(null);
    if (sourcePlan == null
        || stored == null
        || !sourcePlan.errors().isEmpty()
        || getLogPlan(sourcePlan).getContinuity() != LogPlan.Continuity.INTACT) {
      return Map.of();
    }
    return new BacklogCounter(getLogPlan(sourcePlan), pool.getContext())
        .countChanges(stored, sourcePlan.getState(LogPlanner.State.class).captures());
  }

  @Override
  public List<SourceGauge> listGauges(Offset offset) {
    return support.readRetainedBytes(logJob).stream()
        .mapToObj(
            byteCount ->
                new SourceGauge(
                    "spoor_retained_wal_bytes",
                    "Retained WAL",
                    Map.of(),
                    byteCount,
                    byteCount < MAX_RETAINED_BYTES
                        ? ""
                        : "the job's replication slot keeps WAL on the source's disk. Run the job and end long transactions, or run `spoor remove`."))
        .toList();
  }

  @Override
  public void removeCapture() {
    follower.stopReading();
    support.removeCapture(logJob);
  }

  @Override
  public Map<String, TableName> findRenamedTables(SourcePlan sourcePlan) {
    return getLogPlan(sourcePlan).findRenamedTables(sourcePlan.schema());
  }
}
