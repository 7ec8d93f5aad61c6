package dev.spoor.jdbc.spi;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads rows for which no constraint vouches: a computed column or a view may fail on a row, and a
 * declared key may be null or not unique. Such a row gets an {@link InvalidValue}, and is parked.
 */
record CheckedQuery(RowReader reader, JdbcSession session, ReadSpec spec) {
  private static final int KEYS_PER_QUERY = 200;

  /** 0 if the row's key is unique, else the row's number among those with that key. */
  private static final String DUPLICATE_NUMBER =
      ", case when count(*) over (partition by %1$s) = 1 then 0 else row_number() over (partition by %1$s) end";

  static boolean isRequired(ReadSpec spec) {
    return spec.table().hasFlag(Table.Flag.VIEW)
        || spec.table().hasFlag(Table.Flag.DECLARED_KEY)
        || spec.columns().stream().anyMatch(Column::isComputed);
  }

  /** Reads the rows that match {@code condition}. {@code order} is an ORDER BY clause, or empty. */
  void readRows(SqlFragment condition, String order, Consumer<Row> consumer) {
    if (tryRead(condition, order, consumer).isEmpty()) {
      return;
    }
    // An error that occurs without any row is not caused by one.
    reader.readFirstRows(session, spec, 0, row -> {});
    if (spec.table().key().isEmpty()) {
      reader.stabilizeScanOrder(session);
      SqlFragment count = reader.buildQuery(session, spec, "count(*)", condition);
      bisectOffsets(condition, 0, session.queryList(count, row -> row.getLong(1)).get(0), consumer);
      return;
    }
    ReadSpec keySpec = ReadSpec.forKeyColumns(spec.table(), spec.where());
    String suffix = " group by " + session.quote(spec.table().key()) + order;
    try (SpillableRowBuffer keys = new SpillableRowBuffer()) {
      SqlFragment keyQuery = reader.buildQuery(session, keySpec, condition).wrap("", suffix);
      reader.executeQuery(session, keyQuery, keySpec.columns(), keys);
      keys.forEachBatch(batch -> bisectKeys(batch.stream().map(Key::of).toList(), order, consumer));
    }
  }

  /** Passes either all rows of {@code sql} to {@code consumer}, or none and returns the error. */
  Optional<DataStoreException> tryQuery(
      SqlFragment sql, List<Column> columns, Consumer<Row> consumer) {
    try (SpillableRowBuffer rows = new SpillableRowBuffer()) {
      Optional<DataStoreException> error =
          reader.tryQuery(
              session,
              category -> category == ErrorCategory.REJECTED || category == ErrorCategory.OTHER,
              () -> reader.executeQuery(session, sql, columns, rows));
      if (error.isEmpty()) {
        rows.forEachRow(consumer);
      }
      return error;
    }
  }

  private Optional<DataStoreException> tryRead(
      SqlFragment condition, String order, Consumer<Row> consumer) {
    boolean checksKey = spec.table().hasFlag(Table.Flag.DECLARED_KEY);
    List<Column> columns = new ArrayList<>(spec.columns());
    String selectList = reader.buildSelectList(session, spec);
    if (checksKey) {
      columns.add(Column.of("", ColumnType.of(TypeCategory.INTEGER)));
      selectList += DUPLICATE_NUMBER.formatted(session.quote(spec.table().key()));
    }
    SqlFragment sql = reader.buildQuery(session, spec, selectList, condition).wrap("", order);
    int[] keyIndexes =
        spec.table().key().stream().mapToInt(Column.listNames(columns)::indexOf).toArray();
    return tryQuery(
        sql,
        columns,
        checksKey ? row -> checkKey(row, Key.of(row, keyIndexes), consumer) : consumer);
  }

  /** Of the rows that share a key, only the first is passed on, as an invalid row. */
  private void checkKey(Row row, Key key, Consumer<Row> consumer) {
    int columnCount = spec.columns().size();
    long duplicateNumber = (Long) requireNonNull(row.get(columnCount));
    boolean hasNull = Arrays.asList(key.values()).contains(null);
    if (duplicateNumber == 0 && !hasNull) {
      consumer.accept(Row.of(Arrays.copyOf(row.values(), columnCount)));
    } else if (duplicateNumber <= 1) {
      String reason =
          "the key (%s) is %s in the source. Correct the rows, or the job's key"
              .formatted(
                  String.join(", ", spec.table().key()), hasNull ? "null" : "not unique at " + key);
      consumer.accept(createInvalidRow(key, reason));
    }
  }

  private void bisectKeys(List<Key> keys, String order, Consumer<Row> consumer) {
    Optional<String> failure = Optional.of("its key is null or invalid");
    if (keys.size() <= KEYS_PER_QUERY && keys.stream().allMatch(Key::isComplete)) {
      SqlFragment condition = reader.buildKeyCondition(session, spec.table(), keys);
      long startNanos = spec.budget().startAttempt();
      failure = tryRead(condition, order, consumer).map(DataStoreException::getReason);
      failure.ifPresent(reason -> spec.budget().recordFailure(startNanos, describeFailure(reason)));
      if (failure.isPresent() && keys.size() > 1 && spec.budget().isExhausted()) {
        keys.forEach(
            key -> consumer.accept(createInvalidRow(key, spec.budget().getUntriedReason())));
        return;
      }
    }
    if (failure.isPresent() && keys.size() == 1) {
      consumer.accept(createInvalidRow(keys.get(0), describeFailure(failure.get())));
    } else if (failure.isPresent()) {
      bisectKeys(keys.subList(0, keys.size() / 2), order, consumer);
      bisectKeys(keys.subList(keys.size() / 2, keys.size()), order, consumer);
    }
  }

  /** Finds the failing rows of a table without a key by their offsets in a scan. */
  private void bisectOffsets(
      SqlFragment condition, long offset, long rowCount, Consumer<Row> consumer) {
    Function<ReadSpec, SqlFragment> buildQuery =
        outerSpec ->
            reader
                .buildQuery(session, spec, "*", condition)
                .wrap(
                    "select " + reader.buildSelectList(session, outerSpec) + " from (",
                    " limit %s offset %s) %s"
                        .formatted(rowCount, offset, session.quote(spec.table().name().table())));
    Optional<DataStoreException> error = tryQuery(buildQuery.apply(spec), spec.columns(), consumer);
    if (error.isPresent() && rowCount > 1) {
      bisectOffsets(condition, offset, rowCount / 2, consumer);
      bisectOffsets(condition, offset + rowCount / 2, rowCount - rowCount / 2, consumer);
    } else if (error.isPresent()) {
      InvalidValue invalid = new InvalidValue(describeFailure(error.get().getReason()));
      List<Column> columns = new ArrayList<>(spec.columns());
      columns.replaceAll(
          c ->
              c.isComputed()
                  ? Column.of("", ColumnType.of(TypeCategory.INTEGER)).withExpression("0")
                  : c);
      reader.executeQuery(
          session,
          buildQuery.apply(new ReadSpec(spec.table(), columns, "")),
          columns,
          row ->
              consumer.accept(createRow(i -> columns.get(i).isComputed() ? invalid : row.get(i))));
    }
  }

  /** Marks the columns outside the key, or the key itself if there are none. */
  private Row createInvalidRow(Key key, String reason) {
    InvalidValue invalid = new InvalidValue(reason);
    List<String> keyNames = spec.table().key();
    List<String> names = Column.listNames(spec.columns());
    boolean hasOnlyKey = keyNames.containsAll(names);

    return createRow(
        i -> {
          int keyIndex = keyNames.indexOf(names.get(i));
          return keyIndex >= 0 && !hasOnlyKey ? key.get(keyIndex) : invalid;
        });
  }

  private Row createRow(IntFunction<@Nullable Object> getValue) {
    @Nullable Object[] values = new Object[spec.columns().size()];
    Arrays.setAll(values, getValue);
    return Row.of(values);
  }

  private static String describeFailure(String reason) {
    return "the source cannot compute the row: " + reason;
  }
}
