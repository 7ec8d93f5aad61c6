package dev.spoor.source.queue;

import static dev.spoor.source.SourcePlanBuilder.FULLY_COMPARED;

import dev.spoor.config.DocumentResolver;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CatalogReader;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.Offset;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourcePlan.Continuity;
import dev.spoor.source.SourcePlanBuilder;
import dev.spoor.source.TriggerDiff;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Compares the queue and triggers that a source has with those that a job needs. Makes one plan.
 */
final class QueuePlanner {
  /**
   * The {@link SourcePlan#state} of a queue.
   *
   * @param identities empty unless the engine can restore single tables
   * @param identitiesSaved set by the first pull that commits under the plan
   * @param optionalDdl replaces the {@link OutdatedTriggers}
   * @param history null unless the job has {@code history}
   */
  record State(
      QueueTable queue,
      IdGapTracker gapTracker,
      CleanupScheduler cleanupScheduler,
      Optional<TableIdentities> identities,
      AtomicBoolean identitiesSaved,
      boolean paired,
      Set<String> knownTables,
      List<List<String>> optionalDdl,
      @Nullable HistoryCapture history) {}

  private final JdbcSession session;
  private final JobConfig job;
  private final Set<String> knownTables;
  private final TriggerSupport triggerSupport;
  private final SourcePlanBuilder builder;
  private final SchemaSnapshot schema;
  private final List<TableMapping> mappings;
  private final Optional<Table> existingQueue;
  private QueueTable queue;
  private List<List<String>> optionalDdl = List.of();
  private Optional<TableIdentities> identities = Optional.empty();

  QueuePlanner(JdbcSession session, JobConfig job, String queueName, Set<String> knownTables) {
    this.session = session;
    this.job = job;
    this.knownTables = knownTables;
    this.triggerSupport = session.getDialect().getTriggerSupport();
    this.builder = new SourcePlanBuilder(session, job.listSchemas());
    this.mappings = builder.selectTables(job, builder.getCatalog(), knownTables);
    this.schema = builder.getSchema();
    this.queue =
        new QueueTable(
            queueName, schema, DocumentResolver.listCapturedColumns(job, schema, mappings), false);
    this.existingQueue = schema.findTable(TableName.of(queueName));
  }

  SourcePlan planCapture(
      String pairingId, Offset offset, boolean paired, Map<String, String> failedTables) {
    failedTables.forEach(builder::addTableError);
    boolean hasHistory = job.capture().history();
    List<CapturedColumns> captures =
        hasHistory
            ? HistoryCapture.listCaptures(session, builder, mappings)
            : new RowImagePlanner(session, builder, queue.getName())
                .addImageColumns(queue.getCaptures(), mappings);
    queue = new QueueTable(queue.getName(), schema, captures, hasHistory);
    List<TriggerDefinition> installed = triggerSupport.listInstalledTriggers(session, schema);
    checkTables();
    Continuity continuity = Continuity.INTACT;
    if (queue.isUserManaged()) {
      checkUserManagedQueue(installed);
    } else {
      installed = installed.stream().filter(trigger -> trigger.belongsTo(queue.getName())).toList();
      List<TriggerDefinition> required = builder.hasErrors() ? List.of() : planDdl(installed);
      if (!builder.hasErrors()) {
        continuity =
            checkContinuity(
                pairingId,
                offset,
                paired && !QueueOffset.isLedgerOffset(offset),
                required,
                installed);
      }
    }
    setCaptureVersions(installed);
    HistoryCapture history = null;
    if (hasHistory) {
      history = new HistoryCapture(triggerSupport.getHistorySupport(), queue);
      history.planTables(session, builder, installed);
    }
    builder.addSideEffects(
        queue.listCapturedTables().stream()
            .flatMap(name -> schema.findTable(name).stream())
            .toList());
    return builder.buildPlan(
        continuity,
        new State(
            queue,
            new IdGapTracker(),
            new CleanupScheduler(),
            identities,
            new AtomicBoolean(),
            paired,
            knownTables,
            optionalDdl,
            history));
  }

  private void checkTables() {
    CatalogReader catalogReader = session.getDialect().getCatalogReader();
    builder.checkReadable(mappings);
    builder.addTableWarnings();
    for (TableMapping mapping : mappings) {
      if (mapping.table().hasFlag(Table.Flag.INCOMPLETE_CAPTURE)) {
        markIncomplete(
            mapping.getTableName(), catalogReader.describeCaptureGap(session, mapping.table()));
      }
    }
    if (existingQueue.isPresent()) {
      Table table = existingQueue.get();
      if (table.hasFlag(Table.Flag.INCOMPLETE_CAPTURE)
          || table.hasFlag(Table.Flag.NO_TRANSACTIONS)) {
        queue.listCapturedTables().forEach(name -> builder.setIncompletelyCaptured(name, true));
        String reason = catalogReader.describeCaptureGap(session, table);
        builder.addWarning(
            "The queue %s %s, so every table is %s"
                .formatted(table.name(), reason, FULLY_COMPARED));
      }
      builder.checkPrivilege(CatalogReader.Privilege.WRITE, List.of(table.name()));
    }
  }

  private void checkUserManagedQueue(List<TriggerDefinition> installed) {
    if (!QueueTable.COLUMNS.stream()
        .allMatch(column -> existingQueue.flatMap(table -> table.findColumn(column)).isPresent())) {
      throw new ConfigurationException(
          "the source has no table cdc_event(" + String.join(", ", QueueTable.COLUMNS) + ")",
          "Create it and the triggers that fill it, or let spoor install its own.");
    }
    Set<TableName> loggedTables =
        triggerSupport.findLoggedTables(session, schema, installed, queue.getName());
    for (TableName table : queue.listCapturedTables()) {
      if (!loggedTables.contains(table)) {
        markIncomplete(
            table,
            installed.stream().anyMatch(trigger -> trigger.table().equals(table))
                ? "lacks an enabled trigger that logs every insert, update and delete to cdc_event"
                : "has no trigger");
      }
    }
    for (CapturedColumns capture : queue.getCaptures()) {
      if (!capture.isKey()) {
        builder.addError(
            "cdc_event holds only keys, and the documents need the old and new values of %s. Use install: auto or manual."
                .formatted(capture.getEventName()));
      }
    }
  }

  /** Adds the missing DDL to the plan, and returns the triggers that the job requires. */
  private List<TriggerDefinition> planDdl(List<TriggerDefinition> installed) {
    List<TriggerDefinition> required = buildTriggers();
    if (job.install() == JobConfig.InstallMode.MANUAL && !job.capture().history()) {
      OutdatedTriggers outdated = new OutdatedTriggers(triggerSupport, queue, installed, required);
      queue =
          new QueueTable(
              queue.getName(), schema, outdated.removeImageColumns(queue.getCaptures()), false);
      required = outdated.substituteIn(required);
      optionalDdl = outdated.listReplacementDdl();
      outdated.listWarnings().forEach(builder::addWarning);
    }
    List<TableName> newTables = new ArrayList<>();
    if (schema.findTable(TableName.of(QueueRegistry.TABLE)).isEmpty()) {
      newTables.add(TableName.of(QueueRegistry.TABLE));
      builder.addDdl(List.of(QueueRegistry.CREATE_SQL));
    }
    if (existingQueue.isEmpty()) {
      newTables.add(TableName.of(queue.getName()));
      builder.addDdl(triggerSupport.buildCreateQueue(session, queue.getName()));
    }
    TriggerDiff diff =
        TriggerDiff.compareTriggers(listComparedTriggers(installed, required), required);
    Map<TableName, List<String>> triggerDdl = diff.groupStatementsByTable();
    if (job.install() == JobConfig.InstallMode.AUTO) {
      builder.addDdl(queue.listBackupGrants(session, false));
      builder.checkTablePrivilege(
          CatalogReader.Privilege.TRIGGER,
          triggerDdl.keySet().stream().filter(schema.tables()::containsKey).toList());
      builder.checkPrivilege(CatalogReader.Privilege.CREATE, newTables);
    } else {
      triggerSupport.checkNewTables(session, schema, newTables).forEach(builder::addError);
    }
    triggerDdl.forEach(builder::addTableDdl);
    diff.missing().forEach(this::failCascadeTargets);
    return required;
  }

  private List<TriggerDefinition> buildTriggers() {
    if (!job.capture().history()) {
      return triggerSupport.buildTriggers(session, schema, queue.getName(), queue.getCaptures());
    }

    return triggerSupport
        .getHistorySupport()
        .buildTriggers(
            session, schema, queue.getName(), queue.getCaptures(), job.selectsNewColumns());
  }

  /** A failed view keeps the triggers of its base tables, which are unknown until it recovers. */
  private List<TriggerDefinition> listComparedTriggers(
      List<TriggerDefinition> installed, List<TriggerDefinition> required) {
    if (!builder.hasUnresolvedTables()) {
      return installed;
    }
    Set<TableName> tables = new HashSet<>();
    required.forEach(trigger -> tables.add(trigger.table()));
    return installed.stream().filter(trigger -> tables.contains(trigger.table())).toList();
  }

  /** Where cascades fire no triggers, a parent's trigger logs the keys of its descendants. */
  private void failCascadeTargets(TriggerDefinition missingTrigger) {
    Optional<String> error = builder.findTableError(missingTrigger.table());
    for (CapturedColumns capture :
        error.isEmpty() ? List.<CapturedColumns>of() : queue.getCaptures()) {
      if (missingTrigger
          .definition()
          .contains(session.quoteLiteral(capture.getEventName().toString()))) {
        builder.addTableError(capture.table().name().toString(), error.get());
      }
    }
  }

  private Continuity checkContinuity(
      String pairingId,
      Offset offset,
      boolean paired,
      List<TriggerDefinition> required,
      List<TriggerDefinition> installed) {
    List<QueueRegistry.Entry> entries = QueueRegistry.listEntries(session);
    Optional<QueueRegistry.Entry> jobEntry =
        entries.stream().filter(entry -> entry.pairingId().equals(pairingId)).findFirst();
    for (QueueRegistry.Entry entry : entries) {
      if (jobEntry.isEmpty() && queue.getName().startsWith(entry.queue() + "_")) {
        builder.addWarning(
            "%1$s serves another target. If that target no longer exists, the queue grows without limit: run `spoor remove --queue %1$s` for this job."
                .formatted(entry.queue()));
      }
    }
    boolean restored =
        jobEntry.isEmpty()
            ? paired
            : existingQueue.isPresent()
                && queue.isBehind(session, jobEntry.get().acknowledged(), offset);
    // A database file is restored as a whole, and its migrations create tables again.
    if (session.getPool().getDatabaseFile().isPresent()) {
      return restored ? Continuity.RESTORED : Continuity.INTACT;
    }
    Map<String, String> records =
        entries.isEmpty() ? Map.of() : QueueRegistry.readTableRecords(session, queue.getName());
    identities =
        Optional.of(
            new TableIdentities(
                triggerSupport,
                schema,
                queue.getName(),
                records,
                required,
                installed,
                table -> builder.findTableError(table).isPresent()));
    boolean manualInstall = job.install() == JobConfig.InstallMode.MANUAL;
    List<TableName> recreated =
        paired ? identities.get().listRecreatedTables(manualInstall) : List.of();
    for (TableName table : recreated) {
      builder.addWarning(table + " was dropped and created again, as the restore of a dump does.");
    }
    // Only a dump creates a table together with spoor's triggers.
    if (restored || installed.stream().anyMatch(trigger -> recreated.contains(trigger.table()))) {
      return Continuity.RESTORED;
    }
    return recreated.isEmpty() ? Continuity.INTACT : Continuity.TABLE_REPLACED;
  }

  /**
   * A table's capture depends on the queue, its triggers, and those of the tables that cascade to
   * it.
   */
  private void setCaptureVersions(List<TriggerDefinition> triggers) {
    Map<TableName, String> triggerVersions = new HashMap<>();
    for (TriggerDefinition trigger : triggers) {
      String version = trigger.name() + trigger.schemaVersion() + trigger.definition();
      triggerVersions.merge(trigger.table(), version, String::concat);
    }
    for (TableName table : queue.listCapturedTables()) {
      Set<TableName> ancestors = new LinkedHashSet<>();
      addCascadingAncestors(table, ancestors);
      StringBuilder version = new StringBuilder(existingQueue.map(Table::schemaVersion).orElse(""));
      ancestors.forEach(ancestor -> version.append(triggerVersions.getOrDefault(ancestor, "")));
      builder.setCaptureVersion(table, version.toString());
    }
  }

  private void addCascadingAncestors(TableName table, Set<TableName> ancestors) {
    if (ancestors.add(table)) {
      for (ForeignKey key : schema.findTable(table).map(Table::foreignKeys).orElse(List.of())) {
        if (key.onDelete() != ForeignKey.ReferentialAction.RESTRICT
            || key.onUpdate() != ForeignKey.ReferentialAction.RESTRICT) {
          addCascadingAncestors(key.parent(), ancestors);
        }
      }
    }
  }

  private void markIncomplete(TableName table, String reason) {
    builder.setIncompletelyCaptured(table, true);
    builder.addWarning(table + " " + reason + ", so it is " + FULLY_COMPARED);
  }
}
