package dev.spoor.io;

import dev.spoor.model.Key;
import dev.spoor.model.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Collects rows into batches that are bounded in row count and in memory. */
public final class RowBatcher implements Consumer<Row> {
  private static final int MAX_ROWS = 10_000;
  private static final int MAX_BYTES = 2 << 20;
  private static final long DECODED_WEIGHT = 3;

  private final boolean decodesRows;
  private final int batcherCount;
  private final Consumer<List<Row>> consumer;
  private List<Row> rows = new ArrayList<>();
  private long byteCount;

  /** If {@code decodesRows} is true, {@code consumer} decodes rows that arrive in a wire format. */
  public RowBatcher(boolean decodesRows, Consumer<List<Row>> consumer) {
    this(decodesRows, 1, consumer);
  }

  /** Creates one of {@code batcherCount} concurrent batchers, which share the bounds. */
  public RowBatcher(boolean decodesRows, int batcherCount, Consumer<List<Row>> consumer) {
    this.batcherCount = batcherCount;
    this.decodesRows = decodesRows;
    this.consumer = consumer;
  }

  @Override
  public void accept(Row row) {
    rows.add(row);
    // Decoded rows are many small objects, which the collector copies while they are in flight.
    byteCount +=
        row.estimateBytes()
            * ((row.isValidated() && !decodesRows) || row instanceof Key ? 1 : DECODED_WEIGHT);
    if (rows.size() * batcherCount >= MAX_ROWS || byteCount * batcherCount >= MAX_BYTES) {
      flush();
    }
  }

  /** Passes all rows of {@code source} to the consumer, including the last partial batch. */
  public void batchAll(RowSource source) {
    source.forEachRow(this);
    flush();
  }

  public void flush() {
    if (!rows.isEmpty()) {
      List<Row> batch = rows;
      rows = new ArrayList<>();
      byteCount = 0;
      consumer.accept(batch);
    }
  }
}
