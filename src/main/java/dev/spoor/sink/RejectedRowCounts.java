package dev.spoor.sink;

import dev.spoor.model.Operation;
import dev.spoor.model.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts the rows that the target rejected in one pull, by source table and operation. */
public final class RejectedRowCounts {
  private final Map<List<Object>, Long> counts = new HashMap<>();
  private final Map<String, Long> retriedCounts = new HashMap<>();

  public void addRow(TableName table, Operation operation) {
    counts.merge(List.of(table.toString(), operation), 1L, Long::sum);
  }

  /**
   * Records inserts that the sink itself repeats for an earlier pull, so that no batch has them.
   */
  public void addRetriedRows(TableName table, long rowCount) {
    retriedCounts.merge(table.toString(), rowCount, Long::sum);
  }

  public Map<String, Long> getRetriedCounts() {
    return retriedCounts;
  }

  /** Moves the counts of {@code other} here. */
  public void transferFrom(RejectedRowCounts other) {
    other.counts.forEach((key, count) -> counts.merge(key, count, Long::sum));
    other.counts.clear();
  }

  public long getCount(String table, Operation operation) {
    return counts.getOrDefault(List.of(table, operation), 0L);
  }

  public long getTotal() {
    return counts.values().stream().mapToLong(Long::longValue).sum();
  }
}
