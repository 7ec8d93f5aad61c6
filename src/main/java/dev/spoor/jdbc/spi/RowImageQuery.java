package dev.spoor.jdbc.spi;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads row images as if they were rows of their table: the source evaluates the mapping's {@code
 * where} and computed columns, and converts the arrays that the mapping reads as JSON. Other images
 * need no query.
 */
public final class RowImageQuery {
  private static final int ROWS_PER_QUERY = 200;

  /** A subquery, or a literal that the source may read as a relative time. */
  private static final Pattern EXTERNAL_INPUT =
      Pattern.compile("(?i)\\b(select|table|now|today|yesterday|tomorrow)\\b");

  private final JdbcSession session;
  private final RowReader reader;
  private final TableMapping mapping;
  private final List<Column> imageColumns;

  /** The index in an image of each of the mapping's columns, or -1 for a computed one. */
  private final int[] imageIndexes;

  /** The mapping's columns whose values the query returns. */
  private final List<Column> derivedColumns;

  /** The SQL of the filter and of the computed columns. */
  private final String expressions;

  /** The image columns that the query reads. */
  private final List<Column> inputColumns;

  private final int[] inputIndexes;

  public RowImageQuery(JdbcSession session, TableMapping mapping, List<Column> imageColumns) {
    this.session = session;
    this.reader = session.getDialect().getRowReader();
    this.mapping = mapping;
    this.imageColumns = imageColumns;
    List<String> imageNames = Column.listNames(imageColumns);
    this.imageIndexes =
        mapping.columns().stream()
            .mapToInt(column -> column.isComputed() ? -1 : imageNames.indexOf(column.name()))
            .toArray();
    this.derivedColumns =
        mapping.columns().stream()
            .filter(c -> c.isComputed() || c.hasFlag(Column.Flag.AS_JSON))
            .toList();
    this.expressions =
        derivedColumns.stream()
            .map(Column::expression)
            .collect(joining("\n,", mapping.where() + "\n,", ""));
    this.inputColumns =
        imageColumns.stream()
            .filter(
                c ->
                    Column.listNames(derivedColumns).contains(c.name())
                        || containsName(c.name(), ""))
            .toList();
    this.inputIndexes = inputColumns.stream().mapToInt(imageColumns::indexOf).toArray();
  }

  /** Whether the images give the same result as the table would have. Needs a transaction. */
  public boolean canReplaceTable() {
    try {
      return (mapping.where().isEmpty() && mapping.columns().stream().noneMatch(Column::isComputed))
          || (!EXTERNAL_INPUT.matcher(mapping.where()).find()
              && session
                  .getDialect()
                  .getQueryInspector()
                  .findVolatileFunction(session, mapping.where())
                  .isEmpty()
              && canEvaluate());
    } catch (DataStoreException e) {
      throw e.attributeTo(mapping.getTableName().toString());
    }
  }

  /** Whether the expressions are valid over the image columns alone. */
  private boolean canEvaluate() {
    // A reference to the whole row would see only the input columns.
    return !containsName(mapping.getTableName().table(), "(?![\"`]?\\s*\\.)")
        && inputColumns.stream().allMatch(column -> findCastFormat(column).isPresent())
        && session
            .runInSavepoint(
                category -> category != ErrorCategory.BUSY && !category.isOutage(),
                this::executeWithoutRows)
            .isEmpty();
  }

  /** Whether {@link #readRows} runs a query, which names the table. */
  public boolean isRequired() {
    return !mapping.where().isEmpty() || !derivedColumns.isEmpty();
  }

  /** Passes on each of {@code images} that matches the filter, with the mapping's columns. */
  public void readRows(List<Row> images, Consumer<Row> consumer) {
    readIndexedRows(images, (row, index) -> consumer.accept(row));
  }

  /** Like {@link #readRows}, with the index of each row's image. The order is undefined. */
  public void readIndexedRows(List<Row> images, ObjIntConsumer<Row> consumer) {
    List<Integer> valid = new ArrayList<>();
    for (int index = 0; index < images.size(); index++) {
      Row image = images.get(index);
      // No query can take an invalid value. Its row is parked.
      InvalidValue invalid = findInvalidInput(image);
      if (invalid != null) {
        consumer.accept(createInvalidRow(image, invalid), index);
      } else if (isRequired()) {
        valid.add(index);
      } else {
        consumer.accept(Row.of(selectValues(image)), index);
      }
    }
    for (int start = 0; start < valid.size(); start += ROWS_PER_QUERY) {
      bisectImages(
          images, valid.subList(start, Math.min(valid.size(), start + ROWS_PER_QUERY)), consumer);
    }
  }

  /** Whether an expression reads a column that has {@code value} in {@code image}. */
  public boolean readsValue(Row image, Object value) {
    return Arrays.stream(inputIndexes).anyMatch(index -> value.equals(image.get(index)));
  }

  private @Nullable InvalidValue findInvalidInput(Row image) {
    for (int index : inputIndexes) {
      if (image.get(index) instanceof InvalidValue invalid) {
        return invalid;
      }
    }
    return null;
  }

  /** An image on which an expression fails gets an {@link InvalidValue}, and is parked. */
  private void bisectImages(List<Row> images, List<Integer> indexes, ObjIntConsumer<Row> consumer) {
    Consumer<Row> onResult =
        result -> {
          int index = indexes.get(((Long) requireNonNull(result.get(0))).intValue());
          @Nullable Object[] values = selectValues(images.get(index));
          for (int i = 0; i < derivedColumns.size(); i++) {
            values[mapping.columns().indexOf(derivedColumns.get(i))] = result.get(i + 1);
          }
          consumer.accept(Row.of(values), index);
        };
    Optional<DataStoreException> error =
        new CheckedQuery(reader, session, ReadSpec.of(mapping))
            .tryQuery(
                buildQuery(indexes.stream().map(images::get).toList()),
                listResultColumns(),
                onResult);
    if (error.isPresent() && indexes.size() > 1) {
      bisectImages(images, indexes.subList(0, indexes.size() / 2), consumer);
      bisectImages(images, indexes.subList(indexes.size() / 2, indexes.size()), consumer);
    } else if (error.isPresent()) {
      // An error that occurs without any row is not caused by one.
      executeWithoutRows();
      var invalid =
          new InvalidValue("the source cannot compute the row: " + error.get().getReason());
      consumer.accept(createInvalidRow(images.get(indexes.get(0)), invalid), indexes.get(0));
    }
  }

  /** Puts {@code invalid} in a derived column, or else in the last, which is rarely the key. */
  private Row createInvalidRow(Row image, InvalidValue invalid) {
    @Nullable Object[] values = selectValues(image);
    if (!Arrays.asList(values).contains(invalid)) {
      values[
              derivedColumns.isEmpty()
                  ? values.length - 1
                  : mapping.columns().indexOf(derivedColumns.get(0))] =
          invalid;
    }
    return Row.of(values);
  }

  /** Returns the values of the mapping's columns, with null for the computed ones. */
  private @Nullable Object[] selectValues(Row image) {
    @Nullable Object[] values = new Object[imageIndexes.length];
    Arrays.setAll(values, i -> imageIndexes[i] < 0 ? null : image.get(imageIndexes[i]));
    return values;
  }

  private void executeWithoutRows() {
    reader.executeQuery(session, buildQuery(List.of()), listResultColumns(), row -> {});
  }

  private List<Column> listResultColumns() {
    List<Column> columns = new ArrayList<>(derivedColumns);
    columns.add(0, Column.of("spoor_index", ColumnType.of(TypeCategory.INTEGER)));
    return columns;
  }

  /** Selects the index of each matching image, followed by its {@link #derivedColumns}. */
  private SqlFragment buildQuery(List<Row> images) {
    // The empty first branch gives each column its collation.
    StringBuilder rows = new StringBuilder("select 0 as spoor_index");
    inputColumns.forEach(column -> rows.append(", ").append(session.quote(column.name())));
    rows.append(" from ").append(session.quote(mapping.getTableName())).append(" where 1 = 0");
    List<@Nullable Object> values = new ArrayList<>();
    for (int i = 0; i < images.size(); i++) {
      rows.append(" union all select ").append(i);
      for (Column column : inputColumns) {
        Object value = images.get(i).get(imageColumns.indexOf(column));
        SqlFragment operand =
            value == null ? SqlFragment.of("null") : reader.buildOperand(session, column, value);
        rows.append(", ").append(findCastFormat(column).orElseThrow().formatted(operand.text()));
        values.addAll(operand.values());
      }
    }
    String sql =
        "select %s from (%s) %s where (%s\n)"
            .formatted(
                listResultColumns().stream()
                    .map(c -> reader.buildSelectExpression(session, c))
                    .collect(joining(", ")),
                rows,
                session.quote(mapping.getTableName().table()),
                mapping.where().isEmpty() ? "1 = 1" : mapping.where());
    return new SqlFragment(sql, values);
  }

  private Optional<String> findCastFormat(Column column) {
    return session
        .getDialect()
        .getTriggerSupport()
        .getRowImageCodec()
        // Without a codec, the engine has no static types.
        .map(codec -> codec.findCastFormat(column, expressions))
        .orElse(Optional.of("%s"));
  }

  /**
   * Whether an expression has {@code name} as a word, followed by the pattern {@code lookahead}.
   */
  private boolean containsName(String name, String lookahead) {
    return Pattern.compile("(?iu)(?<!\\w)" + Pattern.quote(name) + "(?!\\w)" + lookahead)
        .matcher(expressions)
        .find();
  }
}
