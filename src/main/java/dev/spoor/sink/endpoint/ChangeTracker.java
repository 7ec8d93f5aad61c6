package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import dev.spoor.model.Batch;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import java.time.Instant;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Tracks one batch of a history's table with a key. Its events keep their order, whatever their
 * actions, and the state store gets the last of each key.
 */
final class ChangeTracker implements DeliveryTracker {
  private final EndpointTable table;
  private final DeliveredRowStore store;
  private List<EncodedRow> changes = List.of();

  ChangeTracker(EndpointTable table, DeliveredRowStore store) {
    this.table = table;
    this.store = store;
  }

  @Override
  public Map<Operation, List<EncodedRow>> createEvents(Batch batch, Instant time) {
    changes = table.getEncoder().encodeRows(batch.getRows());
    return Map.of(
        Operation.INSERT, changes.stream().filter(change -> !isWithheld(change)).toList());
  }

  private boolean isWithheld(EncodedRow change) {
    return table.withholdsDeletes() && isDelete(change);
  }

  static boolean isDelete(EncodedRow event) {
    return EncodedChange.of(event).change().action() == Operation.DELETE;
  }

  @Override
  public StoredRow createLogRow(EncodedRow event) {
    return new StoredRow(event.key(), event.hash(), StoredRow.NO_PAYLOAD);
  }

  @Override
  public void recordEvents(Operation operation, List<EncodedRow> events) {
    Set<EncodedRow> accepted = Collections.newSetFromMap(new IdentityHashMap<>());
    accepted.addAll(events);
    Map<Key, EncodedRow> latest = new LinkedHashMap<>();
    changes.stream()
        .filter(change -> accepted.contains(change) || isWithheld(change))
        .forEach(change -> latest.put(table.normalizeKey(change.key()), change));
    Map<Boolean, List<EncodedRow>> byDeletion =
        latest.values().stream().collect(partitioningBy(ChangeTracker::isDelete));
    store.saveRows(
        requireNonNull(byDeletion.get(false)).stream().map(this::createLogRow).toList(), false);
    store.deleteRows(requireNonNull(byDeletion.get(true)).stream().map(EncodedRow::key).toList());
  }
}
