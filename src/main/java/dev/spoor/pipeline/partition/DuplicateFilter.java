package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.model.Key;
import dev.spoor.model.RowCodec;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.EventIdentity;
import dev.spoor.model.partition.EventIdentity.LogEntry;
import dev.spoor.model.partition.EventIdentity.Occurrence;
import dev.spoor.model.partition.EventIdentity.SnapshotRow;
import dev.spoor.model.partition.EventPosition;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.state.Alert;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Drops the records without a key that their producer has sent before, and reports those for which
 * that is undecidable. The transaction must hold the job's lock.
 */
final class DuplicateFilter {
  private static final String FIX =
      ". If it differs from its source, create the topic again with a new snapshot. Then run once with --adopt";

  /** What one connector or job has sent. Its JSON is a stored format. */
  private static final class SourceState {
    /** Whether the table had rows before the source's first entry. */
    @JsonProperty("hadRows")
    boolean hadRows;

    /** The position of the latest snapshot, or spoor's producer id; 0 if there was none. */
    @JsonProperty("snapshot")
    long snapshotId;

    @JsonProperty("hasFirstRow")
    boolean hasFirstRow;

    @JsonProperty("firstChangeNanos")
    long firstChangeNanos = Long.MAX_VALUE;

    @JsonProperty("lastSnapshotNanos")
    long lastSnapshotNanos;

    /** The log position of the last event that was read, and when the connector processed it. */
    @JsonProperty("lastPosition")
    long lastPositionHash;

    @JsonProperty("lastPositionNanos")
    long lastPositionNanos;

    /** When the connector processed the last event that was read at any other position. */
    @JsonProperty("otherPositionNanos")
    long otherPositionNanos;

    /** The latest of spoor's events in each partition. */
    @JsonProperty("positions")
    Map<Integer, EventPosition> latestPositions = new TreeMap<>();
  }

  private final TopicTable table;
  private final PartitionTransaction transaction;
  private final RecordProjector projector;
  private final EntryCache<SourceState> sources;

  /** The number of occurrences of each distinct row from spoor. */
  private final EntryCache<Long> rowCounts;

  /** These expire, as the topic's other key entries do. */
  private final EntryCache<DeliveryHistory> histories;

  private final Map<String, SourceState> usedSources = new HashMap<>();
  private boolean hasUnidentifiedRows;
  private String finding = "";

  DuplicateFilter(TopicTable table, PartitionTransaction transaction, RecordProjector projector) {
    this.table = table;
    this.transaction = transaction;
    this.projector = projector;
    this.sources = new EntryCache<>(transaction, getPermanentName(table), SourceState.class);
    this.rowCounts = new EntryCache<>(transaction, getPermanentName(table), Long.class);
    this.histories = new EntryCache<>(transaction, table.getName(), DeliveryHistory.class);
  }

  /** Returns a name that no topic has, so that its entries never expire. */
  private static String getPermanentName(TopicTable table) {
    return "#" + RowCodec.hashText(table.getName());
  }

  /** Call when the table is emptied. */
  static void deleteEntries(TopicTable table, PartitionTransaction transaction) {
    transaction.deleteKeyEntries(table.getName());
    transaction.deleteKeyEntries(getPermanentName(table));
  }

  /** Returns those of {@code records} that are to be applied, and stores that they were. */
  List<ChangeRecord> filterRecords(List<ChangeRecord> records) {
    EventPosition truncation =
        table.followsDeletes() ? transaction.getProgress(table.getName()).truncation : null;
    IdentityHashMap<ChangeRecord, Long> ids = new IdentityHashMap<>();
    for (ChangeRecord record : records) {
      hasUnidentifiedRows |= record.identity() == null && record.row() != null;
      if (record.identity() != null
          && record.row() != null
          && (truncation == null || !record.position().precedes(truncation))) {
        ids.put(record, computeId(record, record.identity()));
      }
    }
    Map<Boolean, List<Long>> idsByKind =
        ids.entrySet().stream()
            .collect(
                Collectors.partitioningBy(
                    entry -> entry.getKey().identity() instanceof Occurrence,
                    Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    rowCounts.loadEntries(requireNonNull(idsByKind.get(true)));
    histories.loadEntries(requireNonNull(idsByKind.get(false)));
    List<ChangeRecord> accepted = new ArrayList<>();
    long[] nextPositionNanos = findNextPositionTimes(records);
    for (int i = 0; i < records.size(); i++) {
      ChangeRecord record = records.get(i);
      Long id = ids.get(record);
      if (id == null || acceptRecord(record, id, nextPositionNanos[i])) {
        accepted.add(record);
      }
    }
    usedSources.forEach((name, state) -> sources.putEntry(new Key(name).computeDigest(), state));
    List.of(sources, rowCounts, histories).forEach(EntryCache::saveChanges);
    return accepted;
  }

  /** Returns why the table may have a duplicate or lack a row after {@link #filterRecords}. */
  Optional<Alert> findAlert() {
    return finding.isEmpty()
        ? Optional.empty()
        : Optional.of(table.createAlert(1, "has no key, and " + finding + FIX));
  }

  /** Returns, for each record, the time of the next one at another position of its log, or 0. */
  private static long[] findNextPositionTimes(List<ChangeRecord> records) {
    long[] times = new long[records.size()];
    for (int i = records.size() - 2; i >= 0; i--) {
      if (records.get(i).identity() instanceof LogEntry entry
          && records.get(i + 1).identity() instanceof LogEntry next
          && entry.sourceName().equals(next.sourceName())) {
        times[i] =
            entry.positionHash() == next.positionHash()
                ? times[i + 1]
                : records.get(i + 1).position().eventNanos();
      }
    }
    return times;
  }

  private long computeId(ChangeRecord record, EventIdentity identity) {
    if (identity instanceof Occurrence occurrence) {
      return new Key(occurrence.producerId(), occurrence.rowHash()).computeDigest();
    }
    long rowDigest = new Key(projector.projectRow(record, null)).computeDigest();
    long position = identity instanceof LogEntry entry ? entry.positionHash() : 0;
    return new Key(identity.sourceName(), position, record.isDelete(), rowDigest).computeDigest();
  }

  private boolean acceptRecord(ChangeRecord record, long id, long nextPositionNanos) {
    EventIdentity identity = requireNonNull(record.identity());
    SourceState source = usedSources.computeIfAbsent(identity.sourceName(), this::loadSource);
    if (addToSource(source, identity, record.position().eventNanos())) {
      finding =
          "the topic %s has a snapshot beside earlier rows (%s), so rows can be duplicate or stale"
              .formatted(table.getName(), record.getAddress());
    }
    if (identity instanceof Occurrence occurrence) {
      return !isOvertaken(source, record.position())
          && countOccurrence(record, occurrence, id, source.hadRows);
    }
    DeliveryHistory history = histories.findEntry(id).orElseGet(DeliveryHistory::new);
    DeliveryHistory.Verdict verdict =
        history.addEvent(
            identity,
            record.position().eventNanos(),
            List.of(source.otherPositionNanos, nextPositionNanos));
    histories.putEntry(id, history);
    if (!verdict.isCertain()) {
      finding =
          "a record of the topic %s (%s) is either a repeat or an equal row, and was %s"
              .formatted(
                  table.getName(), record.getAddress(), verdict.isRepeat() ? "skipped" : "applied");
    }
    return !verdict.isRepeat();
  }

  private SourceState loadSource(String name) {
    return sources
        .findEntry(new Key(name).computeDigest())
        .orElseGet(
            () -> {
              SourceState created = new SourceState();
              created.hadRows = hasUnidentifiedRows || !transaction.isEmpty(table.table());
              return created;
            });
  }

  /** Returns whether the event shows a snapshot that other rows precede, in any partition. */
  private static boolean addToSource(SourceState source, EventIdentity identity, long eventNanos) {
    long previousId = source.snapshotId;
    if (identity instanceof Occurrence occurrence) {
      source.snapshotId = occurrence.producerId();
      if (previousId != source.snapshotId) {
        source.latestPositions.clear();
      }
      return previousId != 0 && previousId != source.snapshotId;
    } else if (identity instanceof SnapshotRow row) {
      boolean isRepeated =
          (previousId == 0 ? source.hadRows : previousId != row.positionHash())
              || (row.isFirst() && source.hasFirstRow);
      source.snapshotId = row.positionHash();
      source.hasFirstRow |= row.isFirst();
      source.lastSnapshotNanos = Math.max(source.lastSnapshotNanos, eventNanos);
      return isRepeated || eventNanos > source.firstChangeNanos;
    }
    long positionHash = ((LogEntry) identity).positionHash();
    if (positionHash != source.lastPositionHash) {
      source.otherPositionNanos = source.lastPositionNanos;
    }
    source.lastPositionHash = positionHash;
    source.lastPositionNanos = eventNanos;
    source.firstChangeNanos = Math.min(source.firstChangeNanos, eventNanos);
    return eventNanos < source.lastSnapshotNanos;
  }

  /**
   * Whether the event is from a replica that was frozen. Its successor has sent those rows again.
   * After a restore of the producer's state, only the position goes back.
   */
  private static boolean isOvertaken(SourceState source, EventPosition position) {
    EventPosition latest = source.latestPositions.get(position.address().partition());
    if (latest != null
        && position.logOffset() < latest.logOffset()
        && position.eventNanos() < latest.eventNanos()) {
      return true;
    }
    source.latestPositions.put(position.address().partition(), position);
    return false;
  }

  /** Returns whether the event changes the number of equal rows. */
  private boolean countOccurrence(
      ChangeRecord record, Occurrence occurrence, long id, boolean hadRows) {
    Long count = rowCounts.findEntry(id).orElse(null);
    long newCount = occurrence.number() - (record.isDelete() ? 1 : 0);
    boolean isChange;
    if (count != null) {
      isChange = record.isDelete() ? newCount < count : newCount > count;
    } else {
      // A confirmed row that has no entry is older than the entries, or in another partition.
      isChange = !record.isDelete() || !occurrence.isUnconfirmed() || hadRows;
    }
    if (isChange) {
      rowCounts.putEntry(id, newCount == 0 ? null : newCount);
    }
    return isChange;
  }
}
