package dev.spoor.pipeline;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.sink.Lineage;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourcePlan;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The inspected state of a job's source and target, on which a pull relies. */
public final class ReplicationPlan {
  private final SourcePlan sourcePlan;
  private final SinkPlan sinkPlan;
  private final RowTransform transform;
  private final List<String> errors;
  private final Optional<JobState> state;
  private final Optional<Lineage> lineage;
  private final boolean hasLoop;
  private final Map<String, String> failedTables;
  private final Map<TargetTable, String> fingerprints = new HashMap<>();
  private final AppendDetector appendDetector = new AppendDetector();
  private final TruncateDetector truncateDetector = new TruncateDetector();
  private volatile boolean mayHaveUntriedRows = true;

  ReplicationPlan(
      SourcePlan sourcePlan,
      SinkPlan sinkPlan,
      RowTransform transform,
      List<String> errors,
      Optional<JobState> state,
      Optional<Lineage> lineage,
      boolean hasLoop,
      Map<String, String> failedTables) {
    this.failedTables = failedTables;
    this.sourcePlan = sourcePlan;
    this.transform = transform;
    this.errors = errors;
    this.state = state;
    this.lineage = lineage;
    this.hasLoop = hasLoop;
    sinkPlan.listTables().forEach(table -> fingerprints.put(table, computeFingerprint(table)));
    this.sinkPlan = sinkPlan.withFingerprints(this::getFingerprint);
  }

  /** Targets store the result, so any change of the hashed text reconciles every table. */
  String computeFingerprint(TargetTable table) {
    return computeFingerprint(table, sourcePlan.captureVersions());
  }

  String computeFingerprint(TargetTable table, Map<TableName, String> captureVersions) {
    Table sourceTable = table.mapping().table();
    List<String> columns =
        sourceTable.columns().stream()
            .map(column -> column.name() + " " + column.type().declared())
            .toList();
    return RowCodec.hashText(
        String.join(
            "\n",
            table.mapping().encodeSettings(),
            sourceTable.schemaVersion(),
            columns.toString(),
            captureVersions.get(sourceTable.name()),
            table.getSchemaVersion(),
            transform.getVersion()));
  }

  public SourcePlan getSourcePlan() {
    return sourcePlan;
  }

  public SinkPlan getSinkPlan() {
    return sinkPlan;
  }

  /** Returns the reasons why the job cannot run, each with a hint. */
  public List<String> getErrors() {
    return errors;
  }

  /** Returns the cause for each failed source table. {@link #getSinkPlan} lacks those tables. */
  public Map<String, String> getFailedTables() {
    return failedTables;
  }

  /**
   * Returns each source table, failed or not, with its qualified name and its name in the target.
   */
  public Map<String, List<String>> getTableAliases() {
    Map<String, List<String>> aliases = new HashMap<>();
    failedTables.keySet().forEach(table -> aliases.put(table, List.of()));
    for (TargetTable table : sinkPlan.listTables()) {
      TableName name = table.getSourceName();
      String qualifiedName = sourcePlan.schema().resolveSchemaName(name) + "." + name.table();
      aliases.put(
          name.toString(), List.of(qualifiedName, table.name().toString(), table.name().table()));
    }
    return aliases;
  }

  /** Records the last pull's {@link SinkTransaction#mayHaveUntriedRows}. */
  public void setMayHaveUntriedRows(boolean value) {
    mayHaveUntriedRows = value;
  }

  boolean mayHaveUntriedRows() {
    return mayHaveUntriedRows;
  }

  /** The source tables that are compared at each start and at the compare interval. */
  public Set<TableName> getPeriodicallyComparedTables() {
    Set<TableName> tables = new HashSet<>(sourcePlan.incompletelyCapturedTables());
    sinkPlan.getUntrustedTables().keySet().forEach(table -> tables.add(table.getSourceName()));
    return tables;
  }

  /** One line for each cause for which a run would delete rows or clear a column. */
  public List<String> listDataLoss() {
    if (hasLoop) {
      // No run can follow a loop, and these lines would recommend --adopt.
      return List.of();
    }
    List<String> lines = new ArrayList<>(sinkPlan.listDataLoss());
    if (sourcePlan.mayBeRestored()) {
      for (TargetTable table : sinkPlan.listTables()) {
        boolean deletes = table.mapping().deletePolicy() instanceof DeletePolicy.Apply;
        lines.add(
            table.name()
                + ": the source was restored or replaced. --adopt overwrites the target's newer values"
                + (deletes ? ", and deletes the rows that the source lacks." : "."));
      }
    }
    return lines;
  }

  public void checkNoErrors() {
    if (!errors.isEmpty()) {
      String suffix = "\n`spoor plan` lists " + (errors.size() - 1) + " more.";
      throw ConfigurationException.of(errors.get(0) + (errors.size() == 1 ? "" : suffix));
    }
  }

  Optional<JobState> getJobState() {
    return state;
  }

  Optional<Lineage> getLineage() {
    return lineage;
  }

  boolean hasLoop() {
    return hasLoop;
  }

  RowTransform getTransform() {
    return transform;
  }

  AppendDetector getAppendDetector() {
    return appendDetector;
  }

  TruncateDetector getTruncateDetector() {
    return truncateDetector;
  }

  /** A table that was last loaded or reconciled under another fingerprint must be reconciled. */
  boolean matchesFingerprint(TargetTable table, TableState tableState) {
    return tableState.fingerprint().equals(getFingerprint(table));
  }

  String getFingerprint(TargetTable table) {
    return requireNonNull(fingerprints.get(table));
  }
}
