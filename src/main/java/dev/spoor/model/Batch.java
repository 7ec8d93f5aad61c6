package dev.spoor.model;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Up to some thousand rows with one table and one operation. A route sees a read-only list of maps,
 * and a row is decoded only when it is accessed. The rows of a delete hold only the key, or all
 * columns if the table has none.
 */
public final class Batch extends AbstractList<Map<String, @Nullable Object>> {
  private final TableName table;
  private final Operation operation;
  private final List<String> columns;
  private final List<Row> rows;
  private final @Nullable Key loadedUpTo;

  /** For a load that can be resumed, {@code loadedUpTo} is the last source key that it covers. */
  public Batch(
      TableName table,
      Operation operation,
      List<String> columns,
      List<Row> rows,
      @Nullable Key loadedUpTo) {
    this.table = table;
    this.operation = operation;
    this.columns = columns;
    this.rows = rows;
    this.loadedUpTo = loadedUpTo;
  }

  /** Concatenates {@code batches}, which must have the same table and operation. */
  public static Batch concatenate(List<Batch> batches) {
    Batch last = batches.get(batches.size() - 1);
    List<Row> rows = new ArrayList<>();
    batches.forEach(batch -> rows.addAll(batch.rows));
    return new Batch(last.table, last.operation, last.columns, rows, last.loadedUpTo);
  }

  /** The table's name in the source. */
  public TableName getTableName() {
    return table;
  }

  public Operation getOperation() {
    return operation;
  }

  public List<Row> getRows() {
    return rows;
  }

  public @Nullable Key getLastLoadedKey() {
    return loadedUpTo;
  }

  @Override
  public Map<String, @Nullable Object> get(int index) {
    return Collections.unmodifiableMap(ValueFormatter.toMap(columns, rows.get(index)));
  }

  @Override
  public int size() {
    return rows.size();
  }
}
