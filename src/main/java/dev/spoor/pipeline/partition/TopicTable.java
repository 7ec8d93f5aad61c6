package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.spoor.model.Column;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Json;
import dev.spoor.model.Key;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.model.partition.RecordSchema;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.DocumentTargetTable;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.PartitionedSource;
import dev.spoor.source.PlannedTopic;
import dev.spoor.source.SourcePlan;
import dev.spoor.state.Alert;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A topic, with the target table that its records are written to. */
record TopicTable(PlannedTopic topic, TargetTable table) {
  /**
   * Returns those of the plan's tables that have not failed, with parents before their children.
   */
  static List<TopicTable> listTables(
      PartitionedSource source, SourcePlan sourcePlan, SinkPlan sinkPlan) {
    Map<TableName, PlannedTopic> topics =
        source.listTopics(sourcePlan).stream().collect(toMap(PlannedTopic::table, topic -> topic));
    return sinkPlan.listTables().stream()
        .map(table -> new TopicTable(requireNonNull(topics.get(table.getSourceName())), table))
        .toList();
  }

  String getName() {
    return topic.getName();
  }

  boolean hasKey() {
    return !topic.schema().key().isEmpty();
  }

  boolean appliesDeletes() {
    return table.mapping().deletePolicy() instanceof DeletePolicy.Apply;
  }

  /** Whether a delete changes the target. Without a key, a row cannot be marked. */
  boolean followsDeletes() {
    return appliesDeletes()
        || (hasKey() && table.mapping().deletePolicy() instanceof DeletePolicy.SoftDelete);
  }

  /**
   * Hashes the settings for the columns of {@code schema}, so that a new column changes nothing.
   */
  String hashSettings(RecordSchema schema, RowTransform transform) {
    TableMapping mapping = table.mapping();
    List<String> readColumns = Column.listNames(mapping.columns());
    List<String> columns = new ArrayList<>();
    for (String name : schema.listNames()) {
      int index = readColumns.indexOf(name);
      columns.add(
          index < 0
              ? ""
              : mapping.targetColumnNames().get(index)
                  + " "
                  + mapping.targetTypes().getOrDefault(name, ""));
    }
    String deletes =
        mapping.deletePolicy() instanceof DeletePolicy.SoftDelete policy
            ? policy.column()
            : String.valueOf(appliesDeletes());
    return RowCodec.hashText(
        Json.write(List.of(table.name().toString(), columns, deletes, transform.getVersion())));
  }

  /** Whether the rows that {@code progress} stands for were written under other settings. */
  boolean hasNewSettings(TopicProgress progress, RowTransform transform) {
    return !progress.topicId.isEmpty()
        && !progress.settingsHash.equals(hashSettings(progress.schema, transform));
  }

  /** Returns a digest that is the same for the key of a record and of its row in the target. */
  long digestKey(Key key) {
    return table.normalizeKey(key).computeDigest();
  }

  /** {@code finding} continues a sentence that begins with the table's name. */
  Alert createAlert(long rowCount, String finding) {
    return new Alert(Alert.Type.DIFFERING_ROWS, topic.table().toString(), rowCount, finding);
  }

  /** Returns what changes when the table's search index is built anew; empty for a SQL table. */
  String getIndexId() {
    return table instanceof DocumentTargetTable ? table.getSchemaVersion() : "";
  }
}
