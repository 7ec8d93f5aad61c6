package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.EventPosition;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.source.PartitionedSource;
import dev.spoor.state.PartitionStore;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Handles the records whose effect reaches beyond their partition: truncates, and keys that are not
 * where the default partitioner puts them now. Both rewind the topic, and leave a filter in its
 * progress.
 */
record TopicOrdering(PartitionedSource source, PartitionStore store) {
  private static final long SKEW_MILLIS = EventPosition.MAX_CLOCK_SKEW_MILLIS;

  /** Returns the change of the topic's progress that must precede {@code records}, if any. */
  Optional<Runnable> findUpdate(
      TopicTable table, TopicProgress progress, List<ChangeRecord> records) {
    EventPosition truncation = progress.truncation;
    ChangeRecord newestKeySchema = null;
    long displacedMillis = Long.MIN_VALUE;
    int partitionCount = Math.max(progress.partitionCount, 1);
    for (ChangeRecord record : records) {
      EventPosition position = record.position();
      ChangeRecord.RecordKey key = record.key();
      if (record.kind() == ChangeRecord.Kind.TRUNCATE
          && table.followsDeletes()
          && (truncation == null || truncation.precedes(position))) {
        truncation = position;
      } else if (key != null && table.hasKey()) {
        boolean hasOtherSchema = key.schemaHash() != progress.keySchemaHash;
        if (hasOtherSchema
            && newestKeySchema == null
            && (progress.keySchemaHash == 0
                || position.recordMillis() > progress.keySchemaMillis)) {
          newestKeySchema = record;
        }
        if (partitionCount > 1
            && ((hasOtherSchema && progress.keySchemaHash != 0)
                || key.partitionHash() % partitionCount != position.address().partition())) {
          displacedMillis = Math.max(displacedMillis, Math.max(0, position.recordMillis()));
        }
      }
    }
    return chooseUpdate(
        table,
        progress,
        Objects.equals(truncation, progress.truncation) ? null : truncation,
        displacedMillis,
        newestKeySchema);
  }

  private Optional<Runnable> chooseUpdate(
      TopicTable table,
      TopicProgress progress,
      @Nullable EventPosition truncation,
      long displacedMillis,
      @Nullable ChangeRecord newestKeySchema) {
    if (truncation != null) {
      return Optional.of(() -> truncateTable(table, truncation));
    } else if (displacedMillis + SKEW_MILLIS > progress.trackedUntilMillis) {
      return Optional.of(() -> trackKeys(table, displacedMillis + 2 * SKEW_MILLIS));
    }
    return Optional.ofNullable(newestKeySchema)
        .map(
            record ->
                () -> store.updateTopic(table.getName(), stored -> saveKeySchema(stored, record)));
  }

  /**
   * A partition that is ahead applies its later records again, and one that is behind skips its
   * earlier ones.
   */
  private void truncateTable(TopicTable table, EventPosition truncation) {
    Map<Integer, Long> offsets =
        source.findOffsets(table.topic().log(), truncation.recordMillis() - SKEW_MILLIS);
    store.updateTopic(
        table.getName(),
        progress -> {
          if (progress.truncation == null || progress.truncation.precedes(truncation)) {
            progress.truncation = truncation;
            progress.needsClear = true;
            progress.clearCount++;
            progress.rewindTo(offsets);
          }
        });
  }

  /**
   * Every applied record that may be newer than a pending one is read again, to store its key's
   * position.
   */
  private void trackKeys(TopicTable table, long untilMillis) {
    TopicProgress current = store.loadProgress().getOrDefault(table.getName(), new TopicProgress());
    long oldestMillis = untilMillis - 2 * SKEW_MILLIS;
    Map<Integer, Long> offsets =
        current.tracksKeys()
            ? Map.of()
            : source.findOffsets(
                table.topic().log(),
                Math.min(
                        oldestMillis,
                        source
                            .findOldestPendingMillis(table.topic().log(), current)
                            .orElse(oldestMillis))
                    - SKEW_MILLIS);
    store.updateTopic(
        table.getName(),
        progress -> {
          if (progress.tracksKeys() == current.tracksKeys()) {
            progress.rewindTo(offsets);
            progress.trackedUntilMillis = Math.max(progress.trackedUntilMillis, untilMillis);
          }
        });
  }

  private static void saveKeySchema(TopicProgress progress, ChangeRecord record) {
    if (progress.keySchemaHash == 0
        || ((progress.tracksKeys() || progress.partitionCount == 1)
            && record.position().recordMillis() > progress.keySchemaMillis)) {
      progress.keySchemaHash = requireNonNull(record.key()).schemaHash();
      progress.keySchemaMillis = record.position().recordMillis();
    }
  }
}
