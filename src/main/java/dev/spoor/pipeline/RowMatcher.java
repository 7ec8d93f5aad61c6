package dev.spoor.pipeline;

import dev.spoor.io.RowSource;
import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Pairs the rows of two multisets by a key, in bounded memory. */
record RowMatcher(Function<Row, Key> leftKey, Function<Row, Key> rightKey) {
  private static final long MAX_MATCH_BYTES = 12 << 20;
  private static final int PARTITION_COUNT = 32;
  private static final int MAX_DEPTH = 6;

  /** Receives each row once. {@code onMatch} takes the left row first. */
  record Handler(
      Consumer<Row> onLeftOnly, BiConsumer<Row, Row> onMatch, Consumer<Row> onRightOnly) {}

  /** A table without a key can hold the same row many times. */
  private record CountedRow(Row row, AtomicLong unmatchedCount) {}

  void matchRows(SpillableRowBuffer left, SpillableRowBuffer right, Handler handler) {
    matchRows(left, right, 0, handler);
  }

  private void matchRows(
      SpillableRowBuffer left, SpillableRowBuffer right, int depth, Handler handler) {
    if (right.getByteCount() > MAX_MATCH_BYTES && depth < MAX_DEPTH) {
      try (SpillManager spillManager = new SpillManager()) {
        var leftPartitions = partitionRows(left, leftKey, depth, spillManager);
        var rightPartitions = partitionRows(right, rightKey, depth, spillManager);
        for (int i = 0; i < PARTITION_COUNT; i++) {
          matchRows(leftPartitions.get(i), rightPartitions.get(i), depth + 1, handler);
        }
      }
      return;
    }
    Map<Key, CountedRow> rightRows = new HashMap<>();
    right.forEachRow(
        row ->
            rightRows
                .computeIfAbsent(
                    rightKey.apply(row), unused -> new CountedRow(row, new AtomicLong()))
                .unmatchedCount()
                .incrementAndGet());
    left.forEachRow(
        row -> {
          CountedRow match = rightRows.get(leftKey.apply(row));
          if (match == null || match.unmatchedCount().getAndDecrement() <= 0) {
            handler.onLeftOnly().accept(row);
          } else {
            handler.onMatch().accept(row, match.row());
          }
        });
    for (CountedRow extra : rightRows.values()) {
      for (long i = 0; i < extra.unmatchedCount().get(); i++) {
        handler.onRightOnly().accept(extra.row());
      }
    }
  }

  /** Each {@code depth} uses the next 5 bits of the key's hash. */
  private static List<SpillableRowBuffer> partitionRows(
      RowSource rows, Function<Row, Key> keyOf, int depth, SpillManager spillManager) {
    List<SpillableRowBuffer> partitions =
        Stream.generate(spillManager::createBuffer).limit(PARTITION_COUNT).toList();
    rows.forEachRow(
        row -> {
          long hash = keyOf.apply(row).computeDigest();
          partitions.get((int) (hash >>> (5 * depth)) & (PARTITION_COUNT - 1)).accept(row);
        });
    return partitions;
  }
}
