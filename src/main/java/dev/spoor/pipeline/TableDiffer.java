package dev.spoor.pipeline;

import dev.spoor.context.Futures;
import dev.spoor.context.JobContext;
import dev.spoor.io.RowSource;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Row;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;

/**
 * Finds the rows that differ between a source table and its target table, in bounded memory and in
 * any row order. The first pass sums each side's row hashes into buckets. If any sums differ, a
 * second pass collects the rows of those buckets and matches them by key.
 */
final class TableDiffer {
  /** Receives rows as they were read. {@code onDifferent} takes the source's row first. */
  record DiffHandler(
      Consumer<Row> onMissing, BiConsumer<Row, Row> onDifferent, Consumer<Row> onExtra) {}

  private final JobContext context;
  private final TargetTable table;
  private final boolean byteIdentical;

  /** {@code nativeRows} is true if the source's rows come unbuffered from its row reader. */
  TableDiffer(JobContext context, TargetTable table, boolean nativeRows) {
    this.context = context;
    this.table = table;
    this.byteIdentical = nativeRows && table.isByteIdentical();
  }

  /** Returns the source's row count. {@code activity} labels the progress reports. */
  long compareRows(String activity, RowSource source, SinkReader target, DiffHandler handler) {
    long estimatedRowCount = table.mapping().table().estimatedRowCount();
    BucketChecksums sourceSums = new BucketChecksums(estimatedRowCount);
    BucketChecksums targetSums = new BucketChecksums(estimatedRowCount);
    try (ProgressReporter progress = new ProgressReporter(context, activity, table, 0);
        SpillableRowBuffer sourceRows = new SpillableRowBuffer();
        SpillableRowBuffer targetRows = new SpillableRowBuffer()) {
      ObjLongConsumer<Row> sumSource =
          (row, hash) -> {
            sourceSums.addHash(hash);
            progress.addRows(1);
          };
      hashRows(source, sumSource, target, (row, hash) -> targetSums.addHash(hash));
      sourceSums.flushBuffer();
      targetSums.flushBuffer();
      if (!sourceSums.matchesAll(targetSums)) {
        Function<Consumer<Row>, ObjLongConsumer<Row>> collectInto =
            buffer ->
                (row, hash) -> {
                  if (!sourceSums.matchesBucket(hash, targetSums)) {
                    buffer.accept(row);
                  }
                };
        hashRows(source, collectInto.apply(sourceRows), target, collectInto.apply(targetRows));
        matchRows(sourceRows, targetRows, handler);
      }
    }
    return sourceSums.getRowCount();
  }

  /** Scans both sides concurrently, and passes each row on with its hash. */
  private void hashRows(
      RowSource source,
      ObjLongConsumer<Row> onSource,
      SinkReader target,
      ObjLongConsumer<Row> onTarget) {
    Futures.runConcurrently(
        context.getExecutor(),
        () -> source.forEachRow(row -> onSource.accept(row, hashSourceRow(row))),
        () -> target.scanRows(table, row -> onTarget.accept(row, hashTargetRow(row))));
  }

  private long hashSourceRow(Row row) {
    return (byteIdentical ? row : table.normalizeSourceRow(row)).computeDigest();
  }

  private long hashTargetRow(Row row) {
    return (byteIdentical ? row : table.normalizeTargetRow(row)).computeDigest();
  }

  /** Without a key, a row matches only an equal one. */
  private void matchRows(
      SpillableRowBuffer source, SpillableRowBuffer target, DiffHandler handler) {
    int[] keyIndexes = table.keyIndexes();
    RowMatcher matcher =
        keyIndexes.length == 0
            ? new RowMatcher(table::toStoredRow, table::toComparableRow)
            : new RowMatcher(
                row -> NullKeyRows.identifyRow(table.normalizeSourceRow(row), keyIndexes),
                row -> NullKeyRows.identifyRow(table.normalizeTargetRow(row), keyIndexes));
    BiConsumer<Row, Row> onMatch =
        (expected, actual) -> {
          // Between columns of the same type the representation counts too, such as 1.0 and 1.00.
          if (keyIndexes.length > 0
              && !table.toStoredRow(expected).equals(table.toComparableRow(actual))) {
            handler.onDifferent().accept(expected, actual);
          }
        };
    matcher.matchRows(
        source, target, new RowMatcher.Handler(handler.onMissing(), onMatch, handler.onExtra()));
  }
}
