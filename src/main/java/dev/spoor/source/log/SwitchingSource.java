package dev.spoor.source.log;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.PullScope;
import dev.spoor.source.SourceGauge;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a job between its queue and its server's own log. It installs the new capture beside the
 * old one, lets one {@link HandoverSnapshot} end the old log where the new one starts, and then
 * removes the old capture. The kind of the target's offset tells how far that has come.
 */
final class SwitchingSource implements ChangeSource {
  private static final Logger LOG = LoggerFactory.getLogger(SwitchingSource.class);

  /**
   * The plan of a handover.
   *
   * @param formerPlan null if the old log cannot deliver its changes, so that the tables are
   *     reconciled
   */
  private record Handover(@Nullable SourcePlan formerPlan, SourcePlan nextPlan) {}

  private final JobConfig job;
  private final ChangeSource former;
  private final ChangeSource next;
  private volatile boolean isFormerAbandoned;
  private volatile boolean isFormerRemoved;

  SwitchingSource(JobConfig job, ChangeSource former, ChangeSource next) {
    this.job = job;
    this.former = former;
    this.next = next;
  }

  private boolean isFormerOffset(Offset offset) {
    return offset.isOfServerLog() != job.capture().readsServerLog();
  }

  /** Returns what the new source gets for an offset of the old one. */
  static Offset clearPosition(Offset offset) {
    return new Offset(offset.pullNumber(), "");
  }

  @Override
  public SourcePlan planCapture(Offset offset, boolean paired, Set<String> knownTables) {
    return planCapture(offset, paired, knownTables, Map.of());
  }

  @Override
  public SourcePlan planCapture(
      Offset offset, boolean paired, Set<String> knownTables, Map<String, String> failedTables) {
    if (!isFormerOffset(offset)) {
      return next.planCapture(offset, paired, knownTables, failedTables);
    }
    SourcePlan nextPlan = next.planCapture(clearPosition(offset), false, knownTables, failedTables);
    SourcePlan formerPlan =
        isFormerAbandoned || isFormerRemoved
            ? null
            : former.planCapture(offset, paired, knownTables, failedTables);
    boolean isReadable = formerPlan != null && canDeliverChanges(formerPlan);
    List<String> warnings = new ArrayList<>(nextPlan.warnings());
    warnings.add(
        "The job switches from log: %s to log: %s, %sand then removes the former capture."
            .formatted(
                former.getTemplateId(),
                next.getTemplateId(),
                isReadable ? "" : "reconciles every table since the former log has a gap, "));
    return new SourcePlan(
        nextPlan.schema(),
        // Only the former log knows the dropped columns that its pending changes have.
        isReadable ? requireNonNull(formerPlan).mappings() : nextPlan.mappings(),
        isReadable ? requireNonNull(formerPlan).captureVersions() : nextPlan.captureVersions(),
        nextPlan.incompletelyCapturedTables(),
        nextPlan.ddl(),
        nextPlan.errors(),
        warnings,
        nextPlan.sideEffects(),
        formerPlan == null ? SourcePlan.Continuity.INTACT : formerPlan.continuity(),
        new Handover(isReadable ? formerPlan : null, nextPlan),
        nextPlan.tableErrors());
  }

  /** A table that the former capture lacks is reconciled alone. */
  private static boolean canDeliverChanges(SourcePlan formerPlan) {
    return formerPlan.errors().isEmpty()
        && !formerPlan.mayBeRestored()
        && (formerPlan.state() instanceof LogPlanner.State log
            ? log.logPlan().getContinuity() == LogPlan.Continuity.INTACT
            : formerPlan.tableErrors().ddlGroups().values().containsAll(formerPlan.ddl()));
  }

  private static SourcePlan getNextPlan(SourcePlan sourcePlan) {
    return sourcePlan.state() instanceof Handover handover
        ? handover.nextPlan().withFailedTables(sourcePlan.tableErrors().causes())
        : sourcePlan;
  }

  private static Optional<SourcePlan> findFormerPlan(SourcePlan sourcePlan) {
    return Optional.ofNullable(
            sourcePlan.state() instanceof Handover handover ? handover.formerPlan() : null)
        .map(plan -> plan.withFailedTables(sourcePlan.tableErrors().causes()));
  }

  @Override
  public void installCapture(SourcePlan sourcePlan, Offset offset) {
    next.installCapture(
        getNextPlan(sourcePlan), isFormerOffset(offset) ? clearPosition(offset) : offset);
    isFormerAbandoned |= sourcePlan.mayBeRestored();
  }

  @Override
  public void removeFormerCapture(Supplier<Offset> offset) {
    if (isFormerRemoved || isFormerOffset(offset.get())) {
      return;
    }
    try {
      former.removeCapture();
    } catch (ConfigurationException e) {
      LOG.warn(
          "{}: the capture of log: {} is no longer read: {}",
          ValueFormatter.toSingleLine(job.name()),
          former.getTemplateId(),
          e.getMessage());
    }
    isFormerRemoved = true;
  }

  @Override
  public SourceSnapshot openSnapshot(SourcePlan sourcePlan) {
    return findFormerPlan(sourcePlan)
        .map(former::openSnapshot)
        .orElseGet(
            () -> {
              SourceSnapshot snapshot = next.openSnapshot(getNextPlan(sourcePlan));
              return sourcePlan.state() instanceof Handover
                  ? HandoverSnapshot.withGap(snapshot, sourcePlan)
                  : snapshot;
            });
  }

  @Override
  public SourceSnapshot openPullSnapshot(SourcePlan sourcePlan, Supplier<PullScope> scope) {
    SourcePlan nextPlan = getNextPlan(sourcePlan);
    if (!(sourcePlan.state() instanceof Handover)) {
      return next.openPullSnapshot(nextPlan, scope);
    }
    SourcePlan formerPlan = findFormerPlan(sourcePlan).orElse(null);
    if (formerPlan == null) {
      return HandoverSnapshot.withGap(next.openPullSnapshot(nextPlan, scope), sourcePlan);
    }
    PullScope requested = scope.get();
    // The log must end at a snapshot.
    var wholeScope =
        new PullScope(
            nextPlan.schema().tables().keySet(),
            requested.tablesWithoutImages(),
            true,
            requested.isLastPull());
    boolean toLog = job.capture().readsServerLog();
    var log =
        (PullSnapshot)
            (toLog
                ? next.openPullSnapshot(nextPlan, () -> wholeScope)
                : former.openPullSnapshot(formerPlan, () -> wholeScope));
    try {
      return toLog
          ? new HandoverSnapshot(
              former.joinSnapshot(formerPlan, log.getSession()), log, formerPlan, nextPlan)
          : new HandoverSnapshot(
              log, next.joinSnapshot(nextPlan, log.getSession()), formerPlan, nextPlan);
    } catch (RuntimeException e) {
      log.close();
      throw e;
    }
  }

  @Override
  public List<DataStoreException> findLockedTables(SourcePlan sourcePlan) {
    return next.findLockedTables(getNextPlan(sourcePlan));
  }

  @Override
  public String buildInstallScript(SourcePlan sourcePlan) {
    return next.buildInstallScript(getNextPlan(sourcePlan));
  }

  @Override
  public Map<String, Backlog> getBacklog(Offset offset) {
    return (isFormerOffset(offset) ? former : next).getBacklog(offset);
  }

  @Override
  public List<SourceGauge> listGauges(Offset offset) {
    return Stream.concat(former.listGauges(offset).stream(), next.listGauges(offset).stream())
        .toList();
  }

  @Override
  public String getTemplateId() {
    return next.getTemplateId();
  }

  @Override
  public ChangeSource getTemplateBean() {
    return next.getTemplateBean();
  }

  @Override
  public Map<String, String> getTemplateParameters() {
    return next.getTemplateParameters();
  }

  @Override
  public void removeCapture() {
    next.removeCapture();
    former.removeCapture();
  }

  @Override
  public Map<String, TableName> findRenamedTables(SourcePlan sourcePlan) {
    return next.findRenamedTables(getNextPlan(sourcePlan));
  }
}
