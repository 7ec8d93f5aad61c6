package dev.spoor.sink.endpoint;

import dev.spoor.config.EndpointConfig;
import dev.spoor.context.IsolationBudget;
import dev.spoor.model.Column;
import dev.spoor.model.Json;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Events of one table, in order. Each is serialized when it is accessed. */
public final class EventBatch {
  private final EndpointTable table;
  private final Operation operation;
  private final List<EncodedRow> rows;
  private final IsolationBudget budget;
  private final IntFunction<byte[]> serializer;

  EventBatch(
      EndpointTable table,
      Operation operation,
      List<EncodedRow> rows,
      IsolationBudget budget,
      IntFunction<byte[]> serializer) {
    this.budget = budget;
    this.table = table;
    this.operation = operation;
    this.rows = rows;
    this.serializer = serializer;
  }

  /** Returns the table's name in the target, after {@code as}. */
  public String getTableName() {
    return table.name().toString();
  }

  /** Returns the name to which a failure of this table alone is attributed. */
  public String getSourceTableName() {
    return table.getSourceName().toString();
  }

  /** Returns the endpoint's URI for this table. For {@code file:}, its path names the file. */
  public EndpointConfig getDestination() {
    return table.getDestination();
  }

  /** Returns the pull's budget for finding the events of this table that the endpoint rejects. */
  public IsolationBudget getBudget() {
    return budget;
  }

  /** Returns the action of one event. Only in a history does a batch have several. */
  public Operation getOperation(int index) {
    return hasBefore() ? EncodedChange.of(rows.get(index)).change().action() : operation;
  }

  /** Returns the end of the run of events with one action that begins at {@code start}. */
  public int findRunEnd(int start) {
    int end = start + 1;
    while (end < getSize() && getOperation(end) == getOperation(start)) {
      end++;
    }
    return end;
  }

  /** Whether the events are those of a history, which have the row before each change. */
  public boolean hasBefore() {
    return table.getsEveryChange();
  }

  /** Returns the row before an event of a history; null for an insert, or if it is unknown. */
  public @Nullable Map<String, @Nullable Object> createBeforeMap(int index) {
    Row before = EncodedChange.of(rows.get(index)).change().before();
    return before == null ? null : createRowMap(before);
  }

  public int getSize() {
    return rows.size();
  }

  /** Whether the table has a key. If not, each key is empty, and a delete has the whole row. */
  public boolean hasKey() {
    return table.hasKey();
  }

  /** Without a key, returns which of the equal rows the event is about, counted from 1. */
  public long getOccurrence(int index) {
    return rows.get(index).occurrence();
  }

  /** Without a key, returns a hash that is the same for the events of equal rows. */
  public int hashRow(int index) {
    return rows.get(index).key().hashCode();
  }

  /** Returns the event's key as JSON in UTF-8. */
  public byte[] serializeKey(int index) {
    return table.getEncoder().getFormat().wrapKey(rows.get(index).keyJson());
  }

  /** Returns the event as one line of JSON in UTF-8. */
  public byte[] serializeEvent(int index) {
    return serializer.apply(index);
  }

  public Map<String, @Nullable Object> createKeyMap(int index) {
    return createMap(table.getKeyFields(), rows.get(index).key());
  }

  /** Returns the row, or the key of a delete. JSON values and nests are maps and lists. */
  public Map<String, @Nullable Object> createRowMap(int index) {
    Row row = rows.get(index).row();
    return getOperation(index) == Operation.DELETE && !(row instanceof RowEncoder.RestoredRow)
        ? createKeyMap(index)
        : createRowMap(row);
  }

  private Map<String, @Nullable Object> createRowMap(Row row) {
    return createMap(
        row instanceof RowEncoder.RestoredRow restored
            ? restored.fields()
            : table.getEncoder().getFields(),
        row);
  }

  private static Map<String, @Nullable Object> createMap(List<Column> fields, Row row) {
    Map<String, @Nullable Object> map = new LinkedHashMap<>();
    // A row that is not deleted lacks the field of a soft delete.
    @Nullable Object[] values = row.values();
    for (int i = 0; i < fields.size(); i++) {
      Column field = fields.get(i);
      Object value = i < values.length ? values[i] : null;
      if (field.getCategory() == TypeCategory.JSON && value instanceof String json) {
        value = Json.parseToCollections(json);
      } else if (field.getCategory() == TypeCategory.BOOLEAN
          && value instanceof Long number
          && (number == 0 || number == 1)) {
        value = number == 1;
      }
      map.put(field.name(), value);
    }
    return map;
  }
}
