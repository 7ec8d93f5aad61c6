package dev.spoor.source.log;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogCheckpoint;
import dev.spoor.jdbc.log.LogJob;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPlanReport;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.Column;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourcePlanBuilder;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Selects a job's tables, and has the engine inspect its server. Makes one plan. */
final class LogPlanner implements LogPlanReport {
  /**
   * The {@link SourcePlan#state} of a log.
   *
   * @param captures by {@link LogTable#index}
   * @param knownTables the tables that the job has replicated before
   * @param hasDroppedColumns whether a mapping has a column that only pending changes need
   */
  record State(
      LogPlan logPlan,
      List<TableCapture> captures,
      Set<String> knownTables,
      Set<TableName> deferrableKeyTables,
      boolean hasDroppedColumns) {}

  private final LogSupport support;
  private final JdbcSession session;
  private final JobConfig job;
  private final Set<String> knownTables;
  private final SourcePlanBuilder builder;
  private final List<TableMapping> mappings;
  private final Set<TableName> deferrableKeyTables = new HashSet<>();

  LogPlanner(
      LogSupport support,
      JdbcSession session,
      JobConfig job,
      Set<String> knownTables,
      Map<String, String> failedTables) {
    this.support = support;
    this.session = session;
    this.job = job;
    this.knownTables = knownTables;
    this.builder = new SourcePlanBuilder(session, job.listSchemas());
    this.mappings = builder.selectTables(job, builder.getCatalog(), knownTables);
    failedTables.forEach(builder::addTableError);
  }

  /** {@code hasDroppedTable} if a pull has found that a replicated table was dropped. */
  SourcePlan planCapture(
      LogJob logJob, Optional<LogCheckpoint> checkpoint, boolean hasDroppedTable) {
    builder.checkReadable(mappings);
    builder.addTableWarnings();
    Map<TableName, Map<String, Column>> droppedColumns =
        checkpoint
            .filter(unused -> job.capture().history())
            .map(
                stored ->
                    support.findDroppedColumns(
                        session,
                        logJob,
                        mappings.stream().map(TableMapping::table).toList(),
                        stored))
            .orElse(Map.of());
    UnaryOperator<TableMapping> addDropped =
        mapping ->
            appendColumns(mapping, droppedColumns.getOrDefault(mapping.getTableName(), Map.of()));
    builder.replaceMappings(addDropped);
    List<TableCapture> captures =
        new TableCapturePlanner(support, session, job, builder)
            .planTables(mappings.stream().map(addDropped).toList());
    captures.forEach(capture -> setCaptureVersion(capture.getName(), ""));
    LogPlan logPlan =
        support.planCapture(
            session,
            logJob,
            builder.getCatalog(),
            captures.stream().map(TableCapture::logTable).toList(),
            checkpoint,
            this);
    SourcePlan.Continuity continuity =
        switch (logPlan.getContinuity()) {
          case RESTORED -> SourcePlan.Continuity.RESTORED;
          case UNCERTAIN -> SourcePlan.Continuity.TABLE_REPLACED;
          case INTACT, PURGED ->
              hasDroppedTable ? SourcePlan.Continuity.TABLE_REPLACED : SourcePlan.Continuity.INTACT;
        };
    return builder.buildPlan(
        continuity,
        new State(logPlan, captures, knownTables, deferrableKeyTables, !droppedColumns.isEmpty()));
  }

  /** Leaves out a column whose name, in the source or in the target, another one has taken. */
  private static TableMapping appendColumns(
      TableMapping mapping, Map<String, Column> columnsByTargetName) {
    TableMapping result = mapping;
    for (Map.Entry<String, Column> entry : columnsByTargetName.entrySet()) {
      if (!Column.listNames(result.columns()).contains(entry.getValue().name())
          && result.targetColumnNames().stream().noneMatch(entry.getKey()::equalsIgnoreCase)) {
        result = result.appendColumn(entry.getValue(), entry.getKey());
      }
    }
    return result;
  }

  @Override
  public void addError(String error) {
    builder.addError(error);
  }

  @Override
  public void addTableError(TableName table, String error) {
    builder.addTableError(table.toString(), error);
  }

  @Override
  public void addWarning(String warning) {
    builder.addWarning(warning);
  }

  @Override
  public void addSideEffect(String sideEffect) {
    builder.addSideEffect(sideEffect);
  }

  @Override
  public void addDdl(List<String> statements) {
    builder.addDdl(statements);
  }

  @Override
  public void addTableDdl(TableName table, List<String> statements) {
    if (!statements.isEmpty()) {
      builder.addTableDdl(table, statements);
    }
  }

  @Override
  public void setCaptureVersion(TableName table, String version) {
    builder.setCaptureVersion(table, job.capture().kind() + " " + version);
  }

  @Override
  public void markIncomplete(TableName table, String reason) {
    builder.setIncompletelyCaptured(table, true);
    builder.addWarning(table + " " + reason + ", so it is " + SourcePlanBuilder.FULLY_COMPARED);
  }

  @Override
  public void markDeferrableKey(TableName table) {
    deferrableKeyTables.add(table);
  }

  @Override
  public Set<String> getKnownTables() {
    return knownTables;
  }
}
