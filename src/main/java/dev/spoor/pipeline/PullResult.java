package dev.spoor.pipeline;

import dev.spoor.model.TableName;
import java.util.List;
import java.util.stream.Stream;

/**
 * The outcome of a committed pull.
 *
 * @param writtenRows the rows that were sent and not rejected
 * @param comparedTables the tables that were loaded or reconciled
 * @param unfinished whether another pull must follow immediately
 * @param checkNanos the duration of the schema checks
 */
public record PullResult(
    RowCounts sentRows,
    RowCounts writtenRows,
    long rejectedRowCount,
    boolean hadChanges,
    List<TableName> comparedTables,
    boolean unfinished,
    long checkNanos) {
  /** Returns this result with the requirement to pull again immediately. */
  public PullResult asUnfinished() {
    return new PullResult(
        sentRows, writtenRows, rejectedRowCount, hadChanges, comparedTables, true, checkNanos);
  }

  /** Returns this result together with the rows and tables of an {@code earlier} pull. */
  public PullResult addEarlier(PullResult earlier) {
    return new PullResult(
        sumCounts(earlier.sentRows, sentRows),
        sumCounts(earlier.writtenRows, writtenRows),
        rejectedRowCount,
        hadChanges || earlier.hadChanges,
        Stream.concat(earlier.comparedTables.stream(), comparedTables.stream()).distinct().toList(),
        unfinished,
        checkNanos);
  }

  private static RowCounts sumCounts(RowCounts first, RowCounts second) {
    RowCounts sum = new RowCounts();
    sum.addAll(first);
    sum.addAll(second);
    return sum;
  }
}
