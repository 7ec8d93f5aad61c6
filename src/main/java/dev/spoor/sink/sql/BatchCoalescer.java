package dev.spoor.sink.sql;

import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.model.Batch;
import dev.spoor.model.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Concatenates batches for a high-latency target, since each write takes several round trips. */
final class BatchCoalescer {
  private static final int MAX_BATCHES = 5;
  private static final long MAX_BYTES = 7 << 20;

  private final ConnectionPool pool;
  private final Consumer<Batch> consumer;
  private final List<Batch> pending = new ArrayList<>();
  private long pendingBytes;

  BatchCoalescer(ConnectionPool pool, Consumer<Batch> consumer) {
    this.pool = pool;
    this.consumer = consumer;
  }

  void addBatch(Batch batch) {
    if (!pending.isEmpty()
        && !(pending.get(0).getTableName().equals(batch.getTableName())
            && pending.get(0).getOperation() == batch.getOperation())) {
      flushBatches();
    }
    if (pending.isEmpty() && !pool.isHighLatency()) {
      consumer.accept(batch);
      return;
    }
    pending.add(batch);
    pendingBytes += batch.getRows().stream().mapToLong(Row::estimateBytes).sum();
    if (pending.size() >= MAX_BATCHES || pendingBytes >= MAX_BYTES) {
      flushBatches();
    }
  }

  boolean isEmpty() {
    return pending.isEmpty();
  }

  /** If the write fails, the batches stay pending, so that no commit can skip them. */
  void flushBatches() {
    if (!pending.isEmpty()) {
      consumer.accept(Batch.concatenate(pending));
      pending.clear();
      pendingBytes = 0;
    }
  }
}
