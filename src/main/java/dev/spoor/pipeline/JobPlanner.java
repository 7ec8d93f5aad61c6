package dev.spoor.pipeline;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Offset;
import dev.spoor.model.SourceSchemaChanges;
import dev.spoor.model.TableMapping;
import dev.spoor.pipeline.partition.TopicChecks;
import dev.spoor.sink.Lineage;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.Sink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.SinkProvider;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.PartitionedSource;
import dev.spoor.source.SchemaChangeDetector;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceRegistry;
import dev.spoor.state.JobState;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Connects one job to its source and sink, and plans it. {@link JobInstaller} applies the plans.
 */
public final class JobPlanner {
  static final String RESTORED_SOURCE =
      "the source lacks changes that the target has from it: it was restored from a backup, had a table dropped and created again, or is another database."
          + " The target may be the only copy of those rows: save what you need, then run with --adopt.";

  private final JobContext context;
  private final SourceRegistry sources;
  private final JobConfig job;
  private final String pairingId;
  private final ChangeSource source;
  private final Sink sink;
  private final JobStateStore stateStore;
  private final JobInstaller installer;
  private final FailedTables failedTables;
  private final LockRequestWatch lockRequestWatch;
  private volatile boolean superseded;

  /** Resolves the job, and changes nothing. {@code overrides} apply to a job with no file. */
  public JobPlanner(JobConfig declared, JobOverrides overrides, JobContext context) {
    this.context = context;
    this.sources = new SourceRegistry(context);
    SinkProvider provider = SinkProvider.findProvider(declared.target());
    ResolvedJob resolved =
        ResolvedJob.resolveJob(
            declared, overrides, sources, () -> provider.listJobs(declared, context));
    this.job = resolved.config();
    this.pairingId = resolved.pairingId();
    this.sink = provider.createSink(job, context);
    this.stateStore = sink.getStateStore();
    var binding =
        new SourceBinding(
            pairingId,
            stateStore::listConsumedCommits,
            sink.storesDocuments(),
            () -> PartitionedSink.forSink(sink).getStore().loadProgress());
    this.source = sources.createSource(job, binding, resolved.offset());
    this.failedTables = new FailedTables(job, stateStore, context.getClock());
    this.lockRequestWatch = new LockRequestWatch(stateStore.getLockRequestStore(), context);
    this.installer = new JobInstaller(this, resolved);
  }

  public JobConfig getJob() {
    return job;
  }

  public ChangeSource getSource() {
    return source;
  }

  public Sink getSink() {
    return sink;
  }

  public JobContext getContext() {
    return context;
  }

  public JobStateStore getStateStore() {
    return stateStore;
  }

  public FailedTables getFailedTables() {
    return failedTables;
  }

  LockRequestWatch getLockRequestWatch() {
    return lockRequestWatch;
  }

  /**
   * Inspects the source and the target, and changes nothing. Includes the failures that a run has
   * stored.
   */
  public ReplicationPlan planJob(RowTransform transform, boolean adopt) {
    List<TableFailure> failures =
        stateStore.getAlertStore().listAlerts().stream()
            .flatMap(alert -> TableFailure.parseAlert(alert).stream())
            .toList();
    return planJob(transform, adopt, failures);
  }

  /**
   * Leaves out the tables of {@code failures}, unless none would remain: the job then fails as a
   * whole.
   */
  ReplicationPlan planJob(RowTransform transform, boolean adopt, List<TableFailure> failures) {
    Optional<JobState> state = loadState();
    Map<String, TableState> tables = stateStore.loadTableStates();
    // A target without a committed pull has nothing that a restored source could lack.
    boolean hasPulled =
        state.flatMap(JobState::caughtUp).isPresent()
            || !tables.values().stream().allMatch(TableState.NEW::equals);
    boolean paired = hasPulled && state.filter(JobState::paired).isPresent();
    Offset offset = state.map(JobState::offset).orElse(Offset.START);
    SourcePlan sourcePlan =
        source.planCapture(
            offset,
            paired,
            tables.keySet(),
            TableFailure.groupCauses(failures, ConnectionRole.SOURCE));
    SourceSchemaChanges changes =
        new SchemaChangeDetector(context, job, sourcePlan.schema())
            .detectChanges(
                tables.keySet().stream()
                    .filter(name -> !TableState.NEW.equals(tables.get(name)))
                    // A view whose base table is missing fails with the error of a dropped table.
                    .filter(name -> !sourcePlan.tableErrors().causes().containsKey(name))
                    .toList(),
                this::findQueue,
                () -> source.findRenamedTables(sourcePlan));
    List<TableMapping> mappings =
        HistoryPlanner.toTargetMappings(job, sink.storesDocuments(), sourcePlan.mappings());
    SinkPlan sinkPlan = sink.planSchema(mappings, changes, adopt);
    Map<String, String> causes = listTableErrors(sourcePlan, sinkPlan, failures);
    List<TableMapping> remaining =
        mappings.stream()
            .filter(mapping -> !causes.containsKey(mapping.getTableName().toString()))
            .toList();

    if (remaining.isEmpty() && !failures.isEmpty()) {
      return planJob(transform, adopt, List.of());
    }
    Optional<Lineage> lineage =
        sink.readLineage(
            pairingId, sourcePlan.schema(), sinkPlan, role -> sources.listQueues(job, role));
    List<String> loops = lineage.map(Lineage::findLoops).orElse(List.of());
    // The other errors of a loop would recommend --adopt, which deletes the original rows.
    List<String> errors =
        new ArrayList<>(loops.isEmpty() ? listErrors(sourcePlan, sinkPlan, adopt) : loops);
    if (remaining.isEmpty()) {
      errors.addAll(loops.isEmpty() ? new LinkedHashSet<>(causes.values()) : List.of());
      causes.clear();
    }
    SinkPlan remainingPlan =
        causes.isEmpty()
            ? sinkPlan
            : sinkPlan
                .withoutTables(causes.keySet())
                .orElseGet(() -> sink.planSchema(remaining, adopt));
    if (!adopt) {
      errors.addAll(TopicChecks.listErrors(this, sourcePlan, remainingPlan, transform));
    }
    return new ReplicationPlan(
        HistoryPlanner.holdFailedTables(job, sourcePlan, causes),
        remainingPlan,
        SampledTransform.wrapTransform(transform, source, sourcePlan),
        errors,
        state,
        lineage,
        !loops.isEmpty(),
        causes);
  }

  /** A stored failure may name a table that has left the job since. */
  private static Map<String, String> listTableErrors(
      SourcePlan sourcePlan, SinkPlan sinkPlan, List<TableFailure> failures) {
    Map<String, String> causes =
        new TreeMap<>(TableFailure.groupCauses(failures, ConnectionRole.TARGET));
    causes.putAll(sinkPlan.tableErrors());
    causes.putAll(sourcePlan.tableErrors().causes());
    Set<String> tables = new HashSet<>(sourcePlan.tableErrors().ddlGroups().keySet());
    for (TableMapping mapping : sourcePlan.mappings()) {
      String name = mapping.getTableName().toString();
      tables.add(name);
      // A view learns of its changes from the capture of its base tables.
      mapping.table().baseTables().stream()
          .filter(sourcePlan.tableErrors()::hasFailed)
          .findFirst()
          .ifPresent(base -> causes.putIfAbsent(name, causes.get(base.toString())));
    }
    causes.keySet().retainAll(tables);
    return causes;
  }

  private List<String> listErrors(SourcePlan sourcePlan, SinkPlan sinkPlan, boolean adopt) {
    List<String> errors = new ArrayList<>();
    if (!adopt) {
      MissingStateCheck.findError(this).ifPresent(errors::add);
    }
    if (sourcePlan.mayBeRestored() && !adopt) {
      errors.add(RESTORED_SOURCE);
    }
    boolean readsLedger = job.capture().kind().equals(CaptureConfig.LEDGER);
    String queue = readsLedger || job.install() == JobConfig.InstallMode.NONE ? findQueue() : null;
    if (queue != null) {
      errors.add(
          "the job now reads %s, and its old queue would grow for ever. Run `spoor remove --queue %s` for this job."
              .formatted(readsLedger ? "the ledger" : "cdc_event", queue));
    }
    errors.addAll(sourcePlan.errors());
    errors.addAll(sinkPlan.errors());

    return errors;
  }

  /**
   * Installs the missing capture and target tables; throws if the plan has errors, or the job is
   * paused.
   */
  public ReplicationPlan prepareJob(RowTransform transform, boolean adopt) {
    lockRequestWatch.awaitHandover();
    try {
      return installer.installJob(transform, adopt);
    } catch (StalePlanException.LockLost e) {
      // Only a new planner selects another queue.
      superseded = true;
      throw e;
    }
  }

  /** Whether {@link #prepareJob} must run again, because other jobs now write to the source. */
  public boolean isLineageOutdated() {
    return installer.isLineageOutdated();
  }

  /** Undoes {@link #prepareJob} if that created the job and no replica has committed a pull. */
  public void rollBackFirstInstall() {
    installer.rollBackFirstInstall();
  }

  /** Removes the job's capture and state, and returns whether it had a state. */
  public boolean removeJob() {
    boolean existed = stateStore.loadState().isPresent();
    source.removeCapture();
    if (source instanceof PartitionedSource) {
      PartitionedSink.forSink(sink).getStore().deleteState();
    }
    sink.deleteState();
    return existed;
  }

  /** Removes a queue whose target no longer exists. */
  public void removeQueue(String queue) {
    sources.removeQueue(job, queue);
  }

  /** Whether another process has registered the job since, so that a new planner is required. */
  public boolean isSuperseded() {
    return superseded;
  }

  /** Returns the name of the source's queue that has this job's pairing id. */
  @Nullable String findQueue() {
    return sources.listQueues(job, ConnectionRole.SOURCE).get(pairingId);
  }

  Optional<JobState> loadState() {
    Optional<JobState> state = stateStore.loadState();
    superseded = state.isPresent() && !state.get().pairingId().equals(pairingId);
    if (superseded) {
      throw new StalePlanException.LockLost("another process has set the job up");
    }
    return state;
  }
}
