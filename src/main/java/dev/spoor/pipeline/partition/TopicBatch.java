package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.spoor.model.Key;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.ChangeRecord.Kind;
import dev.spoor.model.partition.EventPosition;
import dev.spoor.model.partition.ParkedRecord;
import dev.spoor.model.partition.PartitionProgress;
import dev.spoor.model.partition.RecordAddress;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.PreparedPull.Write;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.PartitionTransaction.Rejection;
import dev.spoor.state.Alert;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.commons.lang3.math.NumberUtils;

/** One topic's part of a pull: its merged changes, and afterwards those that are parked. */
final class TopicBatch {
  private static final String DELETED_RECORD =
      "the broker has deleted a record of this change. Have the producer send the row again";

  private final TopicTable table;
  private final PartitionTransaction transaction;
  private final TopicInstaller installer;
  private final TopicProgress progress;
  private final RecordProjector projector;
  private final ChangeMerger merger;
  private final ChangeWriter writer;
  private final RowTransform transform;

  /** The parked records that this batch replaces or resolves, by id. */
  private final Map<Long, ParkedRecord> earlierParked = new HashMap<>();

  private final List<ParkedRecord> parked = new ArrayList<>();
  private List<RowChange> changes = List.of();

  TopicBatch(
      TopicTable table,
      PartitionTransaction transaction,
      TopicInstaller installer,
      RowTransform transform) {
    this.table = table;
    this.transaction = transaction;
    this.installer = installer;
    this.transform = transform;
    this.progress = transaction.getProgress(table.getName());
    this.projector = new RecordProjector(table);
    this.merger = new ChangeMerger(table, projector, progress.truncation);
    this.writer = new ChangeWriter(table, transform);
  }

  /** Merges new {@code records}. One that leaves values out continues its key's parked change. */
  void addRecords(List<ChangeRecord> records) {
    if (!table.hasKey()) {
      DuplicateFilter filter = new DuplicateFilter(table, transaction, projector);
      addDistinctRecords(filter.filterRecords(records));
      filter.findAlert().ifPresent(this::saveAlert);
    } else {
      addDistinctRecords(records);
    }
  }

  private void saveAlert(Alert alert) {
    transaction.saveAlert(alert);
    installer.logWarning(table, alert.message());
  }

  private void addDistinctRecords(List<ChangeRecord> records) {
    List<ChangeRecord> all = new ArrayList<>();
    List<ChangeRecord> paired = pairKeyChanges(records);
    if (transaction.hasParkedRecords(table.table()) && !records.isEmpty()) {
      Map<Long, ChangeRecord> firstRecords = new HashMap<>();
      paired.forEach(record -> firstRecords.putIfAbsent(computeParkedId(record), record));
      transaction
          .getParkedRecords(table.table())
          .readRecords(firstRecords.keySet())
          .forEach(entry -> earlierParked.put(entry.id(), entry));
      List<ParkedRecord> continued =
          earlierParked.values().stream()
              .filter(entry -> continuesChange(requireNonNull(firstRecords.get(entry.id())), entry))
              .toList();
      Map<RecordAddress, List<ChangeRecord>> found = readRecords(continued);
      for (ParkedRecord entry : continued) {
        ChangeRecord next = requireNonNull(firstRecords.get(entry.id()));
        for (RecordAddress address : entry.addresses()) {
          all.addAll(
              found.getOrDefault(
                  address,
                  List.of(
                      ChangeRecord.ofUnreadable(
                          new EventPosition(address, next.position().recordMillis(), 0, 0, 0),
                          next.key(),
                          DELETED_RECORD))));
        }
      }
    }
    all.addAll(paired);
    mergeRecords(all);
    if (!earlierParked.isEmpty()) {
      // A record that was skipped as obsolete supersedes nothing.
      earlierParked.keySet().retainAll(changes.stream().map(RowChange::computeId).collect(toSet()));
    }
  }

  private long computeParkedId(ChangeRecord record) {
    Key key = table.hasKey() && projector.hasTableKey(record) ? projector.projectKey(record) : null;
    return key != null && key.isComplete() ? RowChange.computeId(key) : RowChange.computeId(record);
  }

  /** After a rewind, the parked change can be the later one. */
  private static boolean continuesChange(ChangeRecord record, ParkedRecord entry) {
    RecordAddress latest = entry.findLatestAddress();
    return (record.hasUnavailableValues() || (record.isDelete() && record.keyChangeId() != 0))
        && (latest.partition() != record.getAddress().partition()
            || latest.offset() < record.getAddress().offset());
  }

  /**
   * Without Debezium's headers, the two events of a key change still have one position in the log.
   */
  private static List<ChangeRecord> pairKeyChanges(List<ChangeRecord> records) {
    Predicate<ChangeRecord> isUnpaired =
        record -> record.keyChangeId() == 0 && record.position().logOffset() != 0;
    Function<ChangeRecord, Long> computeId =
        record ->
            new Key(record.position().logFile(), record.position().logOffset()).computeDigest() | 1;
    Set<Long> ids =
        records.stream()
            .filter(record -> record.kind() == Kind.INSERT && record.hasUnavailableValues())
            .filter(isUnpaired)
            .map(computeId)
            .collect(toSet());
    if (ids.isEmpty()) {
      return records;
    }
    Map<Long, Long> deleteCounts =
        records.stream()
            .filter(record -> record.kind() == Kind.DELETE)
            .filter(isUnpaired)
            .collect(groupingBy(computeId, Collectors.counting()));
    ids.removeIf(id -> deleteCounts.getOrDefault(id, 0L) != 1);
    return records.stream()
        .map(
            record ->
                record.kind() != Kind.UPDATE
                        && isUnpaired.test(record)
                        && ids.contains(computeId.apply(record))
                    ? record.withKeyChangeId(computeId.apply(record))
                    : record)
        .toList();
  }

  /**
   * Merges the records of {@code entries} again. {@code discardsUnusable} drops those that no retry
   * can write.
   */
  void retryRecords(List<ParkedRecord> entries, boolean discardsUnusable) {
    Map<RecordAddress, List<ChangeRecord>> found =
        readRecords(entries.stream().filter(ParkedRecord::retryable).toList());
    List<ChangeRecord> records = new ArrayList<>();
    for (ParkedRecord entry : entries) {
      if (entry.retryable() && found.keySet().containsAll(entry.addresses())) {
        earlierParked.put(entry.id(), entry);
        entry.addresses().stream()
            .flatMap(address -> requireNonNull(found.get(address)).stream())
            .filter(record -> computeParkedId(record) == entry.id())
            .forEach(records::add);
      } else if (discardsUnusable) {
        earlierParked.put(entry.id(), entry);
      } else if (entry.retryable()) {
        parked.add(
            new ParkedRecord(entry.id(), entry.key(), DELETED_RECORD, entry.addresses(), false));
      }
    }
    mergeRecords(records);
  }

  private Map<RecordAddress, List<ChangeRecord>> readRecords(List<ParkedRecord> entries) {
    Set<RecordAddress> addresses =
        entries.stream().flatMap(entry -> entry.addresses().stream()).collect(toSet());
    return installer.source().readRecords(table.getName(), addresses).stream()
        .collect(groupingBy(ChangeRecord::getAddress));
  }

  private void mergeRecords(List<ChangeRecord> records) {
    KeyTracker tracker =
        progress.tracksKeys() ? new KeyTracker(table, projector, transaction) : null;
    if (tracker == null) {
      records.forEach(merger::addRecord);
    } else {
      tracker.mergeRecords(records, merger);
    }
    new ValueResolver(table, transaction, transform)
        .resolveValues(merger.getChangesByKey().values(), merger.getMovedRows());
    if (tracker != null) {
      tracker.savePositions(merger.getChangesByKey());
    }
    changes = merger.listChanges();
    writer.addChanges(changes);
  }

  List<Write> listUpserts() {
    return writer.listUpserts();
  }

  List<Write> listDeletes() {
    return writer.listDeletes();
  }

  /**
   * Parks the changes that were not written, and returns the number of those that were not parked
   * before.
   */
  long parkChanges(List<Rejection> rejections) {
    writer.markRejected(
        rejections.stream()
            .filter(rejection -> rejection.table().equals(table.topic().table()))
            .toList());
    for (RowChange change : changes) {
      if (!change.error.isEmpty()) {
        ParkedRecord record = change.toParkedRecord();
        // An unchanged entry keeps the time since which it is parked.
        if (!record.equals(earlierParked.remove(record.id()))) {
          parked.add(record);
        }
      }
    }
    transaction.updateParkedRecords(table.table(), table.getName(), parked, earlierParked.keySet());
    updateProbes();
    return parked.size();
  }

  /** Whether a parked record was written, which may let another one succeed. */
  boolean hasResolvedRecords() {
    return !earlierParked.isEmpty();
  }

  private void updateProbes() {
    if (!table.hasKey()) {
      for (RowChange change : changes) {
        if (change.values != null && change.error.isEmpty() && transform.getVersion().isEmpty()) {
          setProbe(
              change,
              probe -> String.valueOf(NumberUtils.toLong(probe) + (change.isDeleted ? -1 : 1)));
        }
      }
      return;
    }
    progress.partitions.replaceAll(
        (index, stored) -> {
          RowChange change =
              stored.probe().isEmpty()
                  ? null
                  : merger.getChangesByKey().get(Key.decode(stored.probe()));
          return change != null && change.isDeleted
              ? PartitionProgress.startAt(stored.offset())
              : stored;
        });
    if (!progress.tracksKeys()
        && progress.partitions.values().stream().anyMatch(stored -> stored.probe().isEmpty())) {
      for (RowChange change : merger.getChangesByKey().values()) {
        if (change.values != null && !change.isDeleted && change.error.isEmpty()) {
          setProbe(change, probe -> probe.isEmpty() ? requireNonNull(change.key).encode() : probe);
        }
      }
    }
  }

  private void setProbe(RowChange change, UnaryOperator<String> update) {
    progress.partitions.computeIfPresent(
        change.record.getAddress().partition(),
        (index, stored) -> new PartitionProgress(stored.offset(), update.apply(stored.probe())));
  }
}
