package dev.spoor.pipeline.partition;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.model.Json;
import dev.spoor.model.Key;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.EventPosition;
import dev.spoor.sink.PartitionTransaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Orders the records of keys that are in several partitions, by storing the position of each key's
 * latest record. The transaction must hold the job's lock.
 */
final class KeyTracker {

  /** {@code usesStoredValues} if the record left out values, which the target supplied. */
  private record Entry(
      @JsonProperty("position") EventPosition position,
      @JsonProperty("incomplete") boolean usesStoredValues) {}

  private final TopicTable table;
  private final RecordProjector projector;
  private final PartitionTransaction transaction;
  private final Map<Long, Entry> entries = new HashMap<>();

  KeyTracker(TopicTable table, RecordProjector projector, PartitionTransaction transaction) {
    this.table = table;
    this.projector = projector;
    this.transaction = transaction;
  }

  /**
   * Adds those of {@code records} to {@code merger} that no applied record of their key follows.
   */
  void mergeRecords(List<ChangeRecord> records, ChangeMerger merger) {
    Map<Long, List<ChangeRecord>> recordsById = new LinkedHashMap<>();
    for (ChangeRecord record : records) {
      if (record.key() == null || !projector.hasTableKey(record)) {
        merger.addRecord(record);
      } else {
        insertInOrder(
            recordsById.computeIfAbsent(
                computeId(projector.projectKey(record)), id -> new ArrayList<>(2)),
            record);
      }
    }
    if (!recordsById.isEmpty()) {
      transaction
          .readKeyEntries(table.getName(), recordsById.keySet())
          .forEach((id, json) -> entries.put(id, Json.read(json, Entry.class)));
    }
    recordsById.forEach((id, keyRecords) -> mergeKey(id, keyRecords, merger));
  }

  private static void insertInOrder(List<ChangeRecord> records, ChangeRecord record) {
    int index = records.size();
    while (index > 0 && record.position().precedes(records.get(index - 1).position())) {
      index--;
    }
    records.add(index, record);
  }

  private void mergeKey(long id, List<ChangeRecord> records, ChangeMerger merger) {
    Entry stored = entries.get(id);
    EventPosition latest = null;
    for (ChangeRecord record : records) {
      EventPosition position = record.position();
      // Within one partition, a rewind applies every later record again.
      if (stored == null
          || stored.position().address().partition() == position.address().partition()
          || !position.precedes(stored.position())) {
        merger.addRecord(record);
        latest = position;
      } else if (stored.usesStoredValues()
          && record.row() != null
          && !record.hasUnavailableValues()) {
        merger.addUnusableRecord(
            record,
            "the key has moved to another partition, and a later record that lacks an unchanged value was applied first. Have the producer send the row again");
      }
    }
    if (latest == null) {
      entries.remove(id);
    } else {
      entries.put(id, new Entry(latest, false));
    }
  }

  /** Stores the positions of the merged records. Call once their values are resolved. */
  void savePositions(Map<Key, RowChange> changes) {
    changes.forEach(
        (key, change) ->
            entries.computeIfPresent(
                computeId(key),
                (id, entry) -> new Entry(entry.position(), change.usesStoredValues)));
    transaction.saveKeyEntries(
        table.getName(),
        entries.entrySet().stream()
            .collect(toMap(Map.Entry::getKey, entry -> Json.write(entry.getValue()))));
  }

  /** The id of a key change, which shares the store, is odd. */
  private static long computeId(Key key) {
    return key.computeDigest() & ~1L;
  }
}
