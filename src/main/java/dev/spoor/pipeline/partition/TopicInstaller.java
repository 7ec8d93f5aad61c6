package dev.spoor.pipeline.partition;

import dev.spoor.error.StalePlanException;
import dev.spoor.model.Json;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.model.partition.PartitionProgress;
import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.PreparedPull;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.PartitionedSource;
import dev.spoor.state.Alert;
import dev.spoor.state.AlertStore;
import dev.spoor.state.JobLock;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates and alters a job's tables, and keeps each topic's stored progress in step with its table.
 */
record TopicInstaller(JobPlanner planner, PartitionedSource source, PartitionedSink sink) {
  private static final Logger LOG = LoggerFactory.getLogger(TopicInstaller.class);

  /**
   * Returns an applied plan, for each of whose topics the stored progress has the planned schema.
   */
  ReplicationPlan prepareJob(RowTransform transform, boolean adopt) {
    if (planner.getStateStore().loadState().isEmpty()) {
      // A new job that cannot run must leave nothing in the target, not even a lock.
      ReplicationPlan plan = planner.planJob(transform, adopt);
      if (planner.getStateStore().loadState().isEmpty()) {
        plan.checkNoErrors();
      }
    }
    try (JobLock unused = sink.getStore().lockSchema()) {
      rewindNewTables(transform, adopt);
      while (true) {
        ReplicationPlan plan = planner.prepareJob(transform, adopt);
        List<TopicTable> tables = listTables(plan);
        tables.forEach(table -> saveTopic(plan, table, transform, adopt));
        sink.saveFingerprints(
            plan.getSinkPlan(), table -> PreparedPull.getFingerprint(plan, table));
        boolean isStale = false;
        for (TopicTable table : tables) {
          isStale |= sink.publishTable(plan.getSinkPlan(), table.table(), false);
        }
        if (!isStale) {
          return plan;
        }
      }
    }
  }

  List<TopicTable> listTables(ReplicationPlan plan) {
    return TopicTable.listTables(source, plan.getSourcePlan(), plan.getSinkPlan());
  }

  /**
   * The offsets go back before a table is created again, so that no crash leaves it without its
   * rows.
   */
  private void rewindNewTables(RowTransform transform, boolean adopt) {
    Optional<JobState> state = planner.getStateStore().loadState();
    if (state.isEmpty()) {
      return;
    }
    state.get().checkNotPaused();
    ReplicationPlan plan = planner.planJob(transform, adopt);
    plan.checkNoErrors();
    invalidateRetiredTopics(plan);
    Set<TableName> newTables = sink.extendTables(plan.getSinkPlan());
    for (TopicTable table : listTables(plan)) {
      if (newTables.contains(table.topic().table())
          && !table.topic().progress().topicId.isEmpty()) {
        logReplay(table, "is created again");
        sink.getStore()
            .updateTopic(table.getName(), progress -> requestReplay(progress, !table.hasKey()));
      }
    }
  }

  /**
   * A table that leaves the job loses its parked records, so its return counts as a change of its
   * settings.
   */
  private void invalidateRetiredTopics(ReplicationPlan plan) {
    Map<String, TableState> states = new HashMap<>(planner.getStateStore().loadTableStates());
    states.values().removeIf(state -> state.rejectedRowCount() == 0);
    plan.getSourcePlan()
        .mappings()
        .forEach(mapping -> states.remove(mapping.getTableName().toString()));
    if (!states.isEmpty()) {
      sink.getStore()
          .loadProgress()
          .forEach(
              (topic, stored) -> {
                if (states.containsKey(stored.toTableName().toString())) {
                  sink.getStore().updateTopic(topic, progress -> progress.settingsHash = "");
                }
              });
    }
  }

  private void saveTopic(
      ReplicationPlan plan, TopicTable table, RowTransform transform, boolean adopt) {
    TopicProgress planned = table.topic().progress();
    TopicProgress expected = planned.createCopy();
    updateProgress(expected, table, transform, adopt);
    if (adopt) {
      deleteAlert(planner, table);
    }
    if (Json.write(expected).equals(Json.write(planned))) {
      return;
    }
    boolean startsEmpty =
        planned.topicId.isEmpty() && (expected.needsClear || checkIsEmpty(plan, table));
    if (table.hasNewSettings(planned, transform)) {
      logReplay(table, "has new settings");
    }
    sink.getStore()
        .updateTopic(
            table.getName(),
            progress -> {
              updateProgress(progress, table, transform, adopt);
              progress.ownsRows |= startsEmpty;
            });
    List<String> addedColumns = new ArrayList<>(expected.schema.listNames());
    addedColumns.removeAll(planned.schema.listNames());
    if (planned.topicId.equals(expected.topicId) && !addedColumns.isEmpty()) {
      logWarning(
          table,
          "has the new columns "
              + String.join(", ", addedColumns)
              + ", which are null in each row until a record changes it. If the source gave its rows a value, have the producer send a new snapshot");
    }
  }

  /**
   * Changes {@code progress} to fit the plan. It must depend on nothing else, and be idempotent.
   */
  private static void updateProgress(
      TopicProgress progress, TopicTable table, RowTransform transform, boolean adopt) {
    TopicLog log = table.topic().log();
    // The planned offsets are compared, since other replicas may be past the planned end by now.
    boolean isReplaced =
        log.isReplaced(table.topic().progress())
            && progress.clearCount == table.topic().progress().clearCount;
    if (progress.topicId.isEmpty() || isReplaced) {
      progress.partitions.clear();
      progress.schema = table.topic().schema();
      progress.truncation = null;
      progress.keySchemaHash = 0;
      progress.unverifiedOffsets.clear();
      progress.clearCount++;
      progress.needsClear = log.isComplete() && (adopt ? table.followsDeletes() : !table.hasKey());
      progress.ownsRows = progress.needsClear;
    } else if (table.hasNewSettings(progress, transform) && (table.hasKey() || log.isComplete())) {
      requestReplay(
          progress, !table.hasKey() || (adopt && table.appliesDeletes() && log.isComplete()));
    } else if (!progress.indexId.equals(table.getIndexId())) {
      // Other replicas may have written to the earlier index until now.
      requestReplay(progress, false);
    }
    for (int index = 0; index < log.getPartitionCount(); index++) {
      if (adopt && !log.isComplete()) {
        progress.partitions.put(
            index,
            PartitionProgress.startAt(
                Math.max(progress.getOffset(index), log.startOffsets().get(index))));
      }
      progress.partitions.putIfAbsent(index, PartitionProgress.startAt(0));
    }
    progress.topicId = log.id();
    progress.indexId = table.getIndexId();
    progress.partitionCount = progress.partitions.size();
    progress.schemaName = table.topic().table().schema();
    progress.tableName = table.topic().table().table();
    // If the lock on the schema has expired, another replica may have stored a newer one.
    progress.schema = progress.schema.mergeWith(table.topic().schema());
    if (!progress.schema.equals(table.topic().schema())) {
      throw new StalePlanException.SchemaChanged(
          "another replica has changed the schema of " + log.name());
    }
    progress.settingsHash = table.hashSettings(progress.schema, transform);
  }

  /** Makes the replicas apply the whole topic again, to an empty table if {@code clearsTable}. */
  static void requestReplay(TopicProgress progress, boolean clearsTable) {
    progress.partitions.replaceAll((index, stored) -> PartitionProgress.startAt(0));
    if (clearsTable) {
      progress.needsClear = true;
      progress.clearCount++;
      progress.ownsRows = true;
    }
  }

  /**
   * Like {@link #requestReplay}, but deletes only the rows for which the topic has none. After
   * compaction, only the target may have a value that later updates left out.
   */
  static void requestPartialClear(TopicProgress progress) {
    boolean needsFullClear = progress.needsClear && !progress.needsPartialClear();
    requestReplay(progress, true);
    progress.partialClearCount = needsFullClear ? 0 : progress.clearCount;
  }

  /** Returns whether the table is empty, and warns if not. */
  private boolean checkIsEmpty(ReplicationPlan plan, TopicTable table) {
    try (SinkReader reader = planner.getSink().openLiveReader(plan.getSinkPlan())) {
      boolean isEmpty = reader.isEmpty(table.table());
      if (table.appliesDeletes() && !isEmpty) {
        logWarning(
            table,
            "already has rows. Those for which the topic has no record stay; `spoor resync` deletes them");
      }
      return isEmpty;
    }
  }

  /** Stores and logs {@code alert}, unless it is stored already. */
  void saveAlert(TopicTable table, Alert alert) {
    AlertStore alerts = planner.getStateStore().getAlertStore();
    if (!alerts.listAlerts().contains(alert)) {
      alerts.saveAlert(alert);
      logWarning(table, alert.message());
    }
  }

  static void deleteAlert(JobPlanner planner, TopicTable table) {
    planner
        .getStateStore()
        .getAlertStore()
        .deleteAlerts(
            alert -> alert.matches(Alert.Type.DIFFERING_ROWS, table.topic().table().toString()));
  }

  void logReplay(TopicTable table, String cause) {
    logWarning(table, cause + ", so the topic " + table.getName() + " is applied from its start");
  }

  void logWarning(TopicTable table, String finding) {
    LOG.warn(
        "{}: {}",
        planner.getJob().name(),
        ValueFormatter.toSingleLine(table.table().name() + " " + finding));
  }

  /** Adds or widens the columns of {@code change}, unless another replica has changed its table. */
  void widenSchema(SchemaChangeRequiredException change, RowTransform transform) {
    try (JobLock unused = sink.getStore().lockSchema()) {
      TargetTable planned = change.getTable();
      if (planner.planJob(transform, false).getSinkPlan().listTables().stream()
          .noneMatch(
              table ->
                  table.name().equals(planned.name())
                      && table.getSchemaVersion().equals(planned.getSchemaVersion())
                      && table.columns().equals(planned.columns()))) {
        throw new StalePlanException.SchemaChanged("another replica has changed " + planned.name());
      }
      planner.getSink().widenSchema(change);
    }
  }
}
