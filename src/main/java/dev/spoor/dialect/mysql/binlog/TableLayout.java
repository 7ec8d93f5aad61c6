package dev.spoor.dialect.mysql.binlog;

import dev.spoor.dialect.mysql.binlog.ValueReaders.ValueReader;
import dev.spoor.model.Column;
import dev.spoor.model.HistoryLoss;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Matches the columns of a table map with those of the catalog: by name if the log has names, else
 * by position. A position is right unless DDL lies between the event and the plan, and then the job
 * reconciles the table and discards the event.
 */
final class TableLayout {
  /** The index of a column that the table did not have at the time of the event. */
  static final int ADDED_LATER = -1;

  /** The index of a column that may be in the event under another name. */
  static final int UNKNOWN = -2;

  /** The columns that the servers log and their catalogs omit, such as a long key's hash. */
  private static final Pattern HIDDEN_COLUMN =
      Pattern.compile("DB_ROW_HASH_\\d+|row_start|row_end|my_row_id|!hidden!.*|\\p{XDigit}{32}");

  private final Map<String, Integer> indexes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, ValueReader> readers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final int absentIndex;
  private final @Nullable HistoryLoss loss;

  /**
   * Matches the columns of {@code watched}.
   *
   * @throws IllegalArgumentException if {@code map} has no names, and its positions cannot be used
   */
  TableLayout(
      WatchedTable watched,
      TableMap map,
      BinlogCatalog catalog,
      Function<Column, TextDecoder> textDecoders) {
    List<String> names = map.listNames();
    if (names.isEmpty() && catalog.keepsHistory()) {
      throw new IllegalArgumentException("its events have no column names");
    }
    for (int i = 0; i < names.size(); i++) {
      indexes.put(names.get(i), i);
    }
    int matchCount = 0;
    for (CatalogColumn stored : watched.columns) {
      if (stored.hasUnknownSize()) {
        throw new IllegalArgumentException(stored.name() + " has an old storage format");
      }
      int index = names.isEmpty() ? stored.index() : indexes.getOrDefault(stored.name(), UNKNOWN);
      ValueReader reader = null;
      if (index >= 0 && index < map.listColumns().size()) {
        matchCount++;
        indexes.put(stored.name(), index);
        TableMap.Details details = map.getDetails(index);
        Column column = watched.table.getColumn(stored.name());
        reader =
            catalog.hasOtherCharset(details.collationId, stored) && !details.hasAsciiLabels()
                ? null
                : ValueReaders.createReader(
                    column, stored, map.listColumns().get(index), details, textDecoders);
      }
      if (reader == null && names.isEmpty()) {
        throw new IllegalArgumentException("the logged column " + stored.name() + " differs");
      }
      // A query can compute another virtual value than the writer did, so it is preferred if
      // the row can be read again.
      boolean needsImages = catalog.keepsHistory() || watched.table.key().isEmpty();
      if (reader != null && (!stored.isVirtual() || needsImages)) {
        readers.put(stored.name(), reader);
      }
    }
    this.absentIndex = matchCount == map.listColumns().size() ? ADDED_LATER : UNKNOWN;
    this.loss = catalog.keepsHistory() ? findLoss(watched, names) : null;
  }

  private static @Nullable HistoryLoss findLoss(WatchedTable watched, List<String> loggedNames) {
    if (watched.captured == null) {
      return watched.isDropped ? HistoryLoss.ofDroppedTable(watched.table.name()) : null;
    }
    return loggedNames.stream()
        .filter(
            name ->
                watched.table.findColumn(name).isEmpty() && !HIDDEN_COLUMN.matcher(name).matches())
        .findFirst()
        .map(name -> HistoryLoss.ofDroppedColumn(watched.table.name(), name))
        .orElse(null);
  }

  /** Returns what a history loses with each event of this layout, or null. */
  @Nullable HistoryLoss getLoss() {
    return loss;
  }

  /** Returns the index of {@code column} in an image, {@link #ADDED_LATER} or {@link #UNKNOWN}. */
  int findIndex(String column) {
    return indexes.getOrDefault(column, absentIndex);
  }

  /** Returns null if the log does not have the exact values of {@code column}. */
  @Nullable ValueReader findReader(Column column) {
    return readers.get(column.name());
  }
}
