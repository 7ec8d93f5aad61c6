package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.model.Batch;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Tracks a table with a key. With soft deletes, a payload is the row's content. */
record KeyedTracker(EndpointTable table, DeliveredRowStore store) implements DeliveryTracker {
  /** Omits the deletes of keys that the endpoint never got, such as those outside a filter. */
  @Override
  public Map<Operation, List<EncodedRow>> createEvents(Batch batch, Instant time) {
    RowEncoder encoder = table.getEncoder();
    if (batch.getOperation() != Operation.DELETE) {
      return Map.of(batch.getOperation(), encoder.encodeRows(batch.getRows()));
    }
    Map<Operation, List<EncodedRow>> events = new TreeMap<>();
    JsonBuffer buffer = new JsonBuffer();
    for (StoredRow stored : store.findRows(batch.getRows().stream().map(Key::of).toList())) {
      // A row that was delivered and deleted before soft deletes were set has no content.
      byte[] content =
          stored.payload().equals(StoredRow.NO_PAYLOAD) ? null : (byte[]) stored.payload().get(0);
      boolean marks = encoder.marksDeletes() && content != null && encoder.canRestore(content);
      events
          .computeIfAbsent(marks ? Operation.UPDATE : Operation.DELETE, unused -> new ArrayList<>())
          .add(
              marks
                  ? encoder.encodeSoftDelete(stored.key(), requireNonNull(content), time)
                  : encoder.encodeDelete(stored.key(), buffer));
    }
    return events;
  }

  @Override
  public StoredRow createLogRow(EncodedRow event) {
    byte[] content = event.content();
    return new StoredRow(
        event.key(),
        event.hash(),
        content == null ? StoredRow.NO_PAYLOAD : new Key((Object) content));
  }

  @Override
  public void recordEvents(Operation operation, List<EncodedRow> events) {
    if (operation == Operation.DELETE) {
      store.deleteRows(events.stream().map(EncodedRow::key).toList());
    } else {
      // Steps can give one key to several rows.
      store.saveRows(
          events.stream().map(this::createLogRow).toList(), table.requiresFullComparison());
    }
  }

  /** Returns those of the logged {@code events} that differ from their key's delivered state. */
  List<StoredRow> listOutdatedEvents(List<StoredRow> events) {
    Map<Key, Long> hashes = new HashMap<>();
    store
        .findRows(events.stream().map(StoredRow::key).toList())
        .forEach(row -> hashes.put(table.normalizeKey(row.key()), row.hash()));
    return events.stream()
        .filter(
            event ->
                event.hash()
                    != hashes.getOrDefault(table.normalizeKey(event.key()), StoredRow.UNKNOWN_HASH))
        .toList();
  }
}
