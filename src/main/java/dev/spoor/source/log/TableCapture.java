package dev.spoor.source.log;

import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a job needs of the changes of one table.
 *
 * @param keyIndexes the indexes in an image of the key that the job uses
 * @param keyCaptures the values that are looked up for each change, as a document's join columns
 *     are
 * @param isBaseTable whether a view is compared after each change of the table
 * @param generatedColumns the SQL that computes each column that the images lack, by name
 */
@SuppressWarnings("ArrayRecordComponent")
record TableCapture(
    LogTable logTable,
    Delivery delivery,
    int[] keyIndexes,
    List<KeyCapture> keyCaptures,
    boolean isBaseTable,
    Map<String, String> generatedColumns) {

  /** How the table's own copy gets its changes. */
  enum Delivery {
    /** It has no copy, or its rows are looked up through {@link #keyCaptures}. */
    NONE,
    /** The last image of each key. */
    LAST_IMAGES,
    /** Every old and new row, since it has no key. */
    ALL_IMAGES,
    HISTORY,
    /** Each change causes a reconcile. */
    RECONCILE
  }

  /** The old and new values at {@code indexes}, which a pull lists under {@code eventName}. */
  @SuppressWarnings("ArrayRecordComponent")
  record KeyCapture(TableName eventName, int[] indexes, boolean isKey) {}

  TableName getName() {
    return logTable.table().name();
  }

  /** Returns this capture for a pull that must read the table, instead of applying images. */
  TableCapture withoutImages() {
    return switch (delivery) {
      case LAST_IMAGES ->
          new TableCapture(
              logTable,
              Delivery.NONE,
              keyIndexes,
              Stream.concat(
                      keyCaptures.stream(), Stream.of(new KeyCapture(getName(), keyIndexes, true)))
                  .toList(),
              isBaseTable,
              generatedColumns);
      case ALL_IMAGES ->
          new TableCapture(
              logTable, Delivery.RECONCILE, keyIndexes, keyCaptures, isBaseTable, generatedColumns);
      default -> this;
    };
  }

  /** Returns {@code mapping} with each of {@code expressions} as a computed column. */
  static TableMapping computeColumns(TableMapping mapping, Map<String, String> expressions) {
    return expressions.isEmpty()
        ? mapping
        : mapping.withColumns(
            mapping.columns().stream()
                .map(
                    column ->
                        column.isComputed()
                            ? column
                            : column.withExpression(expressions.getOrDefault(column.name(), "")))
                .toList(),
            mapping.targetColumnNames());
  }
}
