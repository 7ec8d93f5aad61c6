package dev.spoor.sink.endpoint;

import dev.spoor.model.Batch;
import dev.spoor.model.Operation;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Derives one table's events from what the endpoint has, and records them in the state store. */
sealed interface DeliveryTracker permits ChangeTracker, KeyedTracker, KeylessTracker {
  /** Returns the events of {@code batch} by action. {@code time} is that of a soft delete. */
  Map<Operation, List<EncodedRow>> createEvents(Batch batch, Instant time);

  /** Returns what the delivery log keeps of {@code event} until the pull has committed. */
  StoredRow createLogRow(EncodedRow event);

  /** Records that the endpoint has accepted {@code events}, of a batch with {@code operation}. */
  void recordEvents(Operation operation, List<EncodedRow> events);

  /** Whether a delete was for a row that the endpoint lacks, which only a reconcile can explain. */
  default boolean needsReconcile() {
    return false;
  }
}
