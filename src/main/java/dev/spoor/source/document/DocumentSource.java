package dev.spoor.source.document;

import static java.util.stream.Collectors.joining;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.DocumentNode;
import dev.spoor.config.DocumentResolver;
import dev.spoor.config.DocumentRule;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Offset;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.PullScope;
import dev.spoor.source.SourceGauge;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourcePlanBuilder;
import dev.spoor.source.SourceSnapshot;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Adds a job's documents to the tables of another source. For each of {@link
 * DocumentResolver#listCapturedColumns}, that source must have a capture version for the table, and
 * must either list the old and new values in {@link ChangeSet#changedKeys} under the event name, or
 * put that name or the table's into {@link ChangeSet#tablesToReconcile}.
 */
final class DocumentSource implements ChangeSource {
  private record State(SourcePlan delegatePlan, Map<TableName, DocumentType> documents) {}

  private final ChangeSource delegate;
  private final JobConfig job;
  private final ConnectionPool pool;
  private final boolean targetStoresDocuments;

  /** The latest plan's documents, for {@link #getBacklog}. */
  private volatile Map<TableName, DocumentType> latestDocuments = Map.of();

  DocumentSource(
      ChangeSource delegate, JobConfig job, ConnectionPool pool, boolean targetStoresDocuments) {
    this.delegate = delegate;
    this.job = job;
    this.pool = pool;
    this.targetStoresDocuments = targetStoresDocuments;
  }

  @Override
  public SourcePlan planCapture(Offset offset, boolean paired, Set<String> knownTables) {
    return planCapture(offset, paired, knownTables, Map.of());
  }

  @Override
  public SourcePlan planCapture(
      Offset offset, boolean paired, Set<String> knownTables, Map<String, String> failedTables) {
    if (job.capture().kind().equals(CaptureConfig.LEDGER)) {
      throw new ConfigurationException(
          "the ledger does not record the join columns that documents need",
          "Use log: queue, with spoor's own triggers.");
    }
    SourcePlan delegatePlan = delegate.planCapture(offset, paired, knownTables, failedTables);
    Map<TableName, DocumentType> documents = new LinkedHashMap<>();
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      SourcePlanBuilder builder = new SourcePlanBuilder(session, delegatePlan);
      for (DocumentNode root :
          DocumentResolver.resolveDocuments(
              job, delegatePlan.schema(), builder::resolveComputedColumns)) {
        DocumentType document = new DocumentType(root, !targetStoresDocuments);
        documents.put(document.getName(), document);
        addDocument(builder, document, delegatePlan);
        new JoinIndexChecker(session, builder).checkJoins(root);
      }
      job.documents().forEach(rule -> failIfUnreadable(builder, rule));
      latestDocuments = documents;
      return builder.buildPlan(delegatePlan.continuity(), new State(delegatePlan, documents));
    }
  }

  private static void failIfUnreadable(SourcePlanBuilder builder, DocumentRule rule) {
    DocumentResolver.findUnreadableView(rule, builder.getSchema())
        .flatMap(builder::findTableError)
        .ifPresent(
            error -> {
              builder.addUnresolvedTable(rule.name());
              builder.addTableError(rule.name(), error);
            });
  }

  /** Returns the delegate's plan with the failed tables of {@code sourcePlan}. */
  private static SourcePlan getDelegatePlan(SourcePlan sourcePlan) {
    return sourcePlan
        .getState(State.class)
        .delegatePlan()
        .withFailedTables(sourcePlan.tableErrors().causes());
  }

  @Override
  public List<DataStoreException> findLockedTables(SourcePlan sourcePlan) {
    return delegate.findLockedTables(getDelegatePlan(sourcePlan));
  }

  private void addDocument(
      SourcePlanBuilder builder, DocumentType document, SourcePlan delegatePlan) {
    TableName name = document.getName();
    if (delegatePlan.mappings().stream().anyMatch(table -> table.getTableName().equals(name))) {
      throw new ConfigurationException(
          document.root().mapping().origin()
              + ": the job has both a table and documents named "
              + name,
          "Give the documents another name.");
    }
    builder.addMapping(document.toMapping());
    Map<TableName, String> versions = delegatePlan.captureVersions();
    builder.setCaptureVersion(
        name,
        document.streamTables().map(table -> versions.get(table.name())).collect(joining(" ")));
    builder.checkReadable(document.root().streamNodes().map(DocumentNode::mapping).toList());
    document
        .streamTables()
        .flatMap(table -> builder.findTableError(table.name()).stream())
        .findFirst()
        .ifPresent(error -> builder.addTableError(name.toString(), error));
    Optional<String> gap = findCaptureGap(document, delegatePlan);
    builder.setIncompletelyCaptured(name, gap.isPresent());
    if (gap.isPresent()) {
      builder.addWarning(gap.get() + ", so " + name + " is " + SourcePlanBuilder.FULLY_COMPARED);
    }
  }

  /** Returns why the source may miss changes of {@code document}, if it may. */
  private Optional<String> findCaptureGap(DocumentType document, SourcePlan delegatePlan) {
    for (Table table : document.streamTables().toList()) {
      if (table.hasFlag(Table.Flag.INCOMPLETE_CAPTURE)
          || delegatePlan.incompletelyCapturedTables().contains(table.name())) {
        return Optional.of(table.name() + " can change without being captured");
      }
    }
    return job.capture().kind().equals(CaptureConfig.QUEUE)
            && pool.getDialect().getTriggerSupport().hasUncapturedTruncate()
            && !document.root().children().isEmpty()
        ? Optional.of("A TRUNCATE of a nested table is not captured on this server")
        : Optional.empty();
  }

  @Override
  public SourceSnapshot openSnapshot(SourcePlan sourcePlan) {
    return wrapSnapshot(delegate.openSnapshot(getDelegatePlan(sourcePlan)), sourcePlan);
  }

  @Override
  public SourceSnapshot openPullSnapshot(SourcePlan sourcePlan, Supplier<PullScope> scope) {
    return wrapSnapshot(delegate.openPullSnapshot(getDelegatePlan(sourcePlan), scope), sourcePlan);
  }

  private static SourceSnapshot wrapSnapshot(SourceSnapshot snapshot, SourcePlan sourcePlan) {
    Map<TableName, DocumentType> documents =
        new LinkedHashMap<>(sourcePlan.getState(State.class).documents());
    documents.keySet().removeIf(sourcePlan.tableErrors()::hasFailed);
    return new DocumentSnapshot(snapshot, documents);
  }

  @Override
  public Map<String, Backlog> getBacklog(Offset offset) {
    Map<String, Backlog> tableBacklogs = delegate.getBacklog(offset);
    Map<String, Backlog> backlogs = new HashMap<>(tableBacklogs);
    for (DocumentType document : latestDocuments.values()) {
      Backlog total =
          document
              .root()
              .streamNodes()
              .map(node -> node.capturedColumns().getEventName().toString())
              .distinct()
              .map(tableBacklogs::get)
              .filter(Objects::nonNull)
              .reduce(new Backlog(0, Optional.empty()), Backlog::mergeWith);
      backlogs.put(document.getName().toString(), total);
    }
    return backlogs;
  }

  @Override
  public void installCapture(SourcePlan sourcePlan, Offset offset) {
    delegate.installCapture(getDelegatePlan(sourcePlan), offset);
  }

  @Override
  public String buildInstallScript(SourcePlan sourcePlan) {
    return delegate.buildInstallScript(sourcePlan.getState(State.class).delegatePlan());
  }

  @Override
  public Optional<BranchStatus> getBranchStatus(Offset offset) {
    return delegate.getBranchStatus(offset);
  }

  @Override
  public List<SourceGauge> listGauges(Offset offset) {
    return delegate.listGauges(offset);
  }

  @Override
  public String getTemplateId() {
    return delegate.getTemplateId();
  }

  @Override
  public ChangeSource getTemplateBean() {
    return delegate.getTemplateBean();
  }

  @Override
  public Map<String, String> getTemplateParameters() {
    return delegate.getTemplateParameters();
  }

  @Override
  public void removeCapture() {
    delegate.removeCapture();
  }

  @Override
  public void removeFormerCapture(Supplier<Offset> offset) {
    delegate.removeFormerCapture(offset);
  }

  @Override
  public Map<String, TableName> findRenamedTables(SourcePlan sourcePlan) {
    return delegate.findRenamedTables(getDelegatePlan(sourcePlan));
  }
}
