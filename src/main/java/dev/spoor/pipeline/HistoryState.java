package dev.spoor.pipeline;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.model.Json;
import dev.spoor.state.TableState;
import java.util.Map;

/**
 * What a table's history has appended. The target stores it as the table's resume point.
 *
 * @param position the last {@code change_position}
 * @param isLoaded whether the rows that preceded the history are in it
 * @param rowCount the number of the source's rows that pass the filter
 * @param settings a hash of what determines the rows' values, apart from the source's writes
 * @param columnStarts for each target column, the first position that has its value
 * @param retriedCount the number of rejected rows that the last pull has sent again
 */
record HistoryState(
    @JsonProperty("position") long position,
    @JsonProperty("loaded") boolean isLoaded,
    @JsonProperty("rows") long rowCount,
    @JsonProperty("settings") String settings,
    @JsonProperty("columns") Map<String, Long> columnStarts,
    @JsonProperty("retried") long retriedCount) {

  /** Returns the state of a history that has yet to be loaded, after {@code position}. */
  static HistoryState startAfter(long position) {
    return new HistoryState(position, false, 0, "", Map.of(), 0);
  }

  static HistoryState of(TableState state) {
    return state.hasHistory()
        ? Json.read(
            state.resumePoint().substring(TableState.HISTORY_PREFIX.length()), HistoryState.class)
        : startAfter(0);
  }

  String toResumePoint() {
    // A vertical bar would mark the progress of a load.
    return TableState.HISTORY_PREFIX + Json.write(this).replace("|", "\\u007c");
  }

  /** A column that the history lacks starts with its next row. */
  long findColumnStart(String column) {
    return columnStarts.getOrDefault(column, isLoaded ? position + 1 : 0);
  }
}
