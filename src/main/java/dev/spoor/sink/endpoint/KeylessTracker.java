package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.Batch;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Tracks a table without a key as a multiset. Equal rows are numbered from 1, and an event names
 * that occurrence, so a consumer can apply it more than once. A delete takes the highest.
 */
final class KeylessTracker implements DeliveryTracker {
  /**
   * The occurrences of one distinct row. The endpoint has those up to {@code confirmedCount}, may
   * have those up to {@code possibleCount}, and has no other.
   */
  private static final class Occurrences {
    byte[] content;
    long hash;
    long confirmedCount;
    long possibleCount;

    Occurrences(byte[] content) {
      this.content = content;
    }

    Occurrences(StoredRow stored) {
      this((byte[]) requireNonNull(stored.payload().get(0)));
      hash = stored.hash();
      confirmedCount = (Long) requireNonNull(stored.payload().get(1));
      possibleCount = (Long) requireNonNull(stored.payload().get(2));
    }

    /** Rows that were confirmed under another hash went to another destination. */
    void setHash(long currentHash) {
      confirmedCount = hash == currentHash ? confirmedCount : 0;
      hash = currentHash;
    }

    StoredRow toStoredRow(Key digest) {
      return new StoredRow(digest, hash, new Key(content, confirmedCount, possibleCount));
    }
  }

  private final EndpointTable table;
  private final DeliveredRowStore store;
  private final Map<Key, Occurrences> occurrencesByDigest = new HashMap<>();
  private boolean needsReconcile;

  /** Creates a tracker for one batch. */
  KeylessTracker(EndpointTable table, DeliveredRowStore store) {
    this.table = table;
    this.store = store;
  }

  /** Returns the inserts of a history's batch, and then its deletes in the form of a mirror's. */
  static List<Batch> splitChanges(EndpointTable table, Batch changes) {
    List<Row> inserts = new ArrayList<>();
    List<Row> deletes = new ArrayList<>();
    for (EncodedRow row : table.getEncoder().encodeRows(changes.getRows())) {
      if (!ChangeTracker.isDelete(row)) {
        inserts.add(row);
      } else {
        // A delete that a comparison has found is the state store's own row.
        deletes.add(
            row.values().length > table.columns().size()
                ? Key.of(row)
                : table.normalizeSourceRow(row));
      }
    }
    return List.of(
        new Batch(changes.getTableName(), Operation.INSERT, table.columns(), inserts, null),
        new Batch(changes.getTableName(), Operation.DELETE, table.columns(), deletes, null));
  }

  /** Passes the hash of each occurrence of {@code stored} to {@code consumer}. */
  static void forEachOccurrence(StoredRow stored, LongConsumer consumer) {
    Occurrences occurrences = new Occurrences(stored);
    LongStream.range(0, occurrences.possibleCount)
        .map(index -> index < occurrences.confirmedCount ? stored.hash() : StoredRow.UNKNOWN_HASH)
        .forEach(consumer);
  }

  /** Records that the events of {@code logRows} may or may not have arrived. */
  static void markUnknown(DeliveredRowStore store, List<StoredRow> logRows) {
    Map<Key, Occurrences> found = loadOccurrences(store, logRows.stream().map(StoredRow::key));
    for (StoredRow row : logRows) {
      byte[] content = (byte[]) requireNonNull(row.payload().get(0));
      long number = (Long) requireNonNull(row.payload().get(1));
      Occurrences occurrences = found.computeIfAbsent(row.key(), key -> new Occurrences(content));
      occurrences.confirmedCount = Math.min(occurrences.confirmedCount, number - 1);
      occurrences.possibleCount = Math.max(occurrences.possibleCount, number);
    }
    saveOccurrences(store, found);
  }

  /** Returns those of the logged {@code events} that would add or delete an occurrence. */
  List<StoredRow> listOutdatedEvents(List<StoredRow> events) {
    Map<Key, Occurrences> found = loadOccurrences(store, events.stream().map(StoredRow::key));
    return events.stream()
        .filter(
            event -> {
              Occurrences occurrences = found.get(event.key());
              boolean isPresent =
                  occurrences != null
                      && occurrences.possibleCount >= (Long) requireNonNull(event.payload().get(1));
              return isPresent == (event.hash() == StoredRow.UNKNOWN_HASH);
            })
        .toList();
  }

  private static Map<Key, Occurrences> loadOccurrences(
      DeliveredRowStore store, Stream<Key> digests) {
    Map<Key, Occurrences> found = new HashMap<>();
    store.findRows(digests.toList()).forEach(row -> found.put(row.key(), new Occurrences(row)));
    return found;
  }

  private static void saveOccurrences(DeliveredRowStore store, Map<Key, Occurrences> changed) {
    List<StoredRow> remaining = new ArrayList<>();
    List<Key> deleted = new ArrayList<>();
    changed.forEach(
        (digest, occurrences) -> {
          if (occurrences.possibleCount == 0) {
            deleted.add(digest);
          } else {
            remaining.add(occurrences.toStoredRow(digest));
          }
        });
    store.saveRows(remaining, false);
    store.deleteRows(deleted);
  }

  @Override
  public Map<Operation, List<EncodedRow>> createEvents(Batch batch, Instant time) {
    return batch.getOperation() == Operation.DELETE
        ? Map.of(Operation.DELETE, createDeletes(batch.getRows()))
        : Map.of(Operation.INSERT, createInserts(table.getEncoder().encodeRows(batch.getRows())));
  }

  private List<EncodedRow> createInserts(List<EncodedRow> rows) {
    occurrencesByDigest.putAll(loadOccurrences(store, rows.stream().map(EncodedRow::key)));
    Map<Key, Long> insertCounts = new HashMap<>();
    List<EncodedRow> events = new ArrayList<>();
    for (EncodedRow row : rows) {
      byte[] content = row.content();
      if (content == null) {
        events.add(row);
      } else {
        Occurrences occurrences =
            occurrencesByDigest.computeIfAbsent(row.key(), key -> new Occurrences(content));
        occurrences.setHash(row.hash());
        occurrences.content = content;
        long insertCount = insertCounts.merge(row.key(), 1L, Long::sum);
        long number = occurrences.confirmedCount + insertCount;
        events.add(row.withOccurrence(number, number <= occurrences.possibleCount));
      }
    }
    return events;
  }

  /** Deletes the unconfirmed occurrences too, since all of the pull's inserts have been sent. */
  private List<EncodedRow> createDeletes(List<Row> comparableRows) {
    occurrencesByDigest.putAll(
        loadOccurrences(store, comparableRows.stream().map(table::extractStoredKey)));
    Map<Key, Long> remainingCounts = new LinkedHashMap<>();
    for (Row row : comparableRows) {
      Key digest = table.extractStoredKey(row);
      Occurrences occurrences = occurrencesByDigest.get(digest);
      long hash = table.extractHash(row);
      long count =
          occurrences == null
              ? 0
              : remainingCounts.computeIfAbsent(digest, key -> occurrences.confirmedCount);
      if (occurrences != null && hash == occurrences.hash && count > 0) {
        remainingCounts.put(digest, count - 1);
      } else {
        // Another hash is that of an unconfirmed occurrence, which a reconcile has found.
        needsReconcile |=
            hash != StoredRow.UNKNOWN_HASH && (occurrences == null || hash == occurrences.hash);
      }
    }
    List<EncodedRow> events = new ArrayList<>();
    remainingCounts.forEach(
        (digest, remainingCount) -> {
          Occurrences occurrences = requireNonNull(occurrencesByDigest.get(digest));
          if (!table.getEncoder().canRestore(occurrences.content)) {
            // The current destination never had the row.
            occurrences.possibleCount = 0;
            return;
          }
          EncodedRow event = table.getEncoder().restoreRow(digest, occurrences.content);
          for (long number = occurrences.possibleCount; number > remainingCount; number--) {
            events.add(event.withOccurrence(number, number > occurrences.confirmedCount));
          }
        });
    return events;
  }

  @Override
  public StoredRow createLogRow(EncodedRow event) {
    return new StoredRow(event.key(), event.hash(), new Key(event.content(), event.occurrence()));
  }

  @Override
  public void recordEvents(Operation operation, List<EncodedRow> events) {
    for (EncodedRow event : events) {
      Occurrences occurrences = requireNonNull(occurrencesByDigest.get(event.key()));
      long number = event.occurrence();
      // After a rejected occurrence, those that follow it are not confirmed.
      if (operation == Operation.DELETE) {
        occurrences.confirmedCount = Math.min(occurrences.confirmedCount, number - 1);
        occurrences.possibleCount -= number == occurrences.possibleCount ? 1 : 0;
      } else {
        occurrences.confirmedCount += number == occurrences.confirmedCount + 1 ? 1 : 0;
        occurrences.possibleCount = Math.max(occurrences.possibleCount, number);
      }
    }
    saveOccurrences(store, occurrencesByDigest);
  }

  @Override
  public boolean needsReconcile() {
    return needsReconcile;
  }
}
