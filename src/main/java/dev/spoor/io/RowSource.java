package dev.spoor.io;

import dev.spoor.model.Row;
import java.util.List;
import java.util.function.Consumer;

/** Rows that can be read repeatedly. */
@FunctionalInterface
public interface RowSource {
  RowSource EMPTY = consumer -> {};

  void forEachRow(Consumer<Row> consumer);

  /** Passes the rows to {@code consumer} in batches that are bounded in row count and in memory. */
  default void forEachBatch(Consumer<List<Row>> consumer) {
    new RowBatcher(false, consumer).batchAll(this);
  }
}
