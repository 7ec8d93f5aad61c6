package dev.spoor.jdbc.spi;

import static java.util.Objects.requireNonNull;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Pairs rows with the keys that they match. Only the database knows the collation, so the query
 * returns one bit for each key, in extra columns.
 */
record KeyMatcher(RowReader reader, JdbcSession session, ReadSpec spec) {
  private static final int KEYS_PER_MASK = 30;
  private static final int KEYS_PER_QUERY = 8 * KEYS_PER_MASK;

  void matchRows(List<Key> keys, BiConsumer<Key, Row> consumer) {
    for (int start = 0; start < keys.size(); start += KEYS_PER_QUERY) {
      matchChunk(keys.subList(start, Math.min(keys.size(), start + KEYS_PER_QUERY)), consumer);
    }
  }

  private void matchChunk(List<Key> keys, BiConsumer<Key, Row> consumer) {
    List<Column> columns = new ArrayList<>(spec.columns());
    List<@Nullable Object> values = new ArrayList<>();
    StringBuilder selectList = new StringBuilder(reader.buildSelectList(session, spec));
    for (int i = 0; i < keys.size(); i++) {
      if (i % KEYS_PER_MASK == 0) {
        columns.add(Column.of("", ColumnType.of(TypeCategory.INTEGER)));
        selectList.append(", 0");
      }
      SqlFragment keyCondition =
          reader.buildKeyCondition(session, spec.table(), List.of(keys.get(i)));
      selectList.append(
          " + case when %s then %s else 0 end"
              .formatted(keyCondition.text(), 1 << (i % KEYS_PER_MASK)));
      values.addAll(keyCondition.values());
    }
    SqlFragment condition = reader.buildKeyCondition(session, spec.table(), keys);
    values.addAll(condition.values());
    SqlFragment sql =
        reader.buildQuery(
            session, spec, selectList.toString(), new SqlFragment(condition.text(), values));
    Consumer<Row> dispatcher = row -> dispatchRow(row, keys, consumer);
    if (!CheckedQuery.isRequired(spec)) {
      reader.executeQuery(session, sql, columns, dispatcher);
    } else if (new CheckedQuery(reader, session, spec)
        .tryQuery(sql, columns, dispatcher)
        .isPresent()) {
      keys.forEach(
          key -> reader.lookUpRows(session, spec, List.of(key), row -> consumer.accept(key, row)));
    }
  }

  private void dispatchRow(Row row, List<Key> keys, BiConsumer<Key, Row> consumer) {
    int columnCount = spec.columns().size();
    @Nullable Object[] values = row.values();
    Row matchedRow = Row.of(Arrays.copyOf(values, columnCount));
    for (int i = 0; i < keys.size(); i++) {
      long mask = (Long) requireNonNull(values[columnCount + i / KEYS_PER_MASK]);
      if ((mask >> (i % KEYS_PER_MASK) & 1) == 1) {
        consumer.accept(keys.get(i), matchedRow);
      }
    }
  }
}
