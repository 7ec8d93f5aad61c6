package dev.spoor.model.partition;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.model.Json;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a target stores about one topic. Its JSON is a stored format. */
public final class TopicProgress {
  /** The broker's id of the topic, which changes if it is created again. Empty for a new topic. */
  @JsonProperty("topicId")
  public String topicId = "";

  @JsonProperty("tableSchema")
  public String schemaName = "";

  @JsonProperty("table")
  public String tableName = "";

  /** Holds the values of all records that were applied. */
  @JsonProperty("schema")
  public RecordSchema schema = new RecordSchema(List.of(), List.of());

  /** A hash of the job's settings for the columns of {@link #schema}. */
  @JsonProperty("settings")
  public String settingsHash = "";

  /** Identifies the search index that has the applied records; empty for a SQL table. */
  @JsonProperty("index")
  public String indexId = "";

  /** Whether the table's rows must be deleted before any record is applied. */
  @JsonProperty("needsClear")
  public boolean needsClear;

  @JsonProperty("clearCount")
  public long clearCount;

  /**
   * The {@link #clearCount} of the latest clear that keeps the rows for which the topic has one.
   */
  @JsonProperty("partialClear")
  public long partialClearCount;

  /** Whether every row of the table is known to come from the topic. */
  @JsonProperty("ownsRows")
  public boolean ownsRows;

  /** By partition, the offsets below which a tombstone may have expired unread; empty if none. */
  @JsonProperty("unverifiedOffsets")
  public Map<Integer, Long> unverifiedOffsets = new TreeMap<>();

  /** The latest truncate event. The records that precede it are obsolete. */
  @JsonProperty("truncation")
  public @Nullable EventPosition truncation;

  /** The hash of the latest key schema, or 0. */
  @JsonProperty("keySchema")
  public long keySchemaHash;

  /** The timestamp of the first record that was seen with {@link #keySchemaHash}. */
  @JsonProperty("keySchemaMillis")
  public long keySchemaMillis;

  /** Until this record timestamp, a key can be in several partitions; 0 if none can. */
  @JsonProperty("trackedUntilMillis")
  public long trackedUntilMillis;

  /**
   * The number of partitions, of which a transaction reads only its own into {@link #partitions}.
   */
  @JsonProperty("partitionCount")
  public int partitionCount;

  @JsonProperty("partitions")
  public Map<Integer, PartitionProgress> partitions = new TreeMap<>();

  public TableName toTableName() {
    return new TableName(schemaName, tableName);
  }

  public long getOffset(int partition) {
    return partitions.getOrDefault(partition, PartitionProgress.startAt(0)).offset();
  }

  /** Whether each key's latest position is stored, to order its records across partitions. */
  public boolean tracksKeys() {
    return trackedUntilMillis != 0;
  }

  /** Whether the pending clear deletes only the rows for which the topic has none. */
  public boolean needsPartialClear() {
    return needsClear && partialClearCount == clearCount;
  }

  /** Moves each partition back to its entry in {@code offsets}, and discards its probe. */
  public void rewindTo(Map<Integer, Long> offsets) {
    partitions.replaceAll(
        (index, stored) ->
            PartitionProgress.startAt(
                Math.min(stored.offset(), offsets.getOrDefault(index, Long.MAX_VALUE))));
  }

  public TopicProgress createCopy() {
    return Json.read(Json.write(this), TopicProgress.class);
  }
}
