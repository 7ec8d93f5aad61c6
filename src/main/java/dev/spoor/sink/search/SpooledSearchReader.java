package dev.spoor.sink.search;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Row;
import dev.spoor.search.ScrollCursor;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.search.SearchStateStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads a snapshot of a job's indexes as of its creation, while pulls continue. */
final class SpooledSearchReader extends SearchSinkReader {
  /** A node allows 500 open scroll contexts, and a scroll takes one per shard. */
  private static final int MAX_OPEN_CURSORS = 40;

  private final SpillManager spillManager = new SpillManager();
  private final Map<TargetTable, SpillableRowBuffer> buffers = new HashMap<>();
  private final List<ScrollCursor> cursors = new ArrayList<>();

  SpooledSearchReader(SearchStateStore stateStore, SearchSinkPlan plan) {
    super(stateStore, stateStore.loadJobDocument(), plan);
    try {
      plan.getTables().stream().filter(TargetTable::exists).forEach(this::openCursor);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private void openCursor(SearchTargetTable table) {
    SpillableRowBuffer buffer = spillManager.createBuffer();
    buffers.put(table, buffer);
    Consumer<JsonNode> consumer = hit -> buffer.accept(table.parseRow(hit));
    String index = table.getIndexName();
    cursors.add(
        new ScrollCursor(
            client, index, MATCH_ALL, ScrollCursor.PAGE_SIZE, table.createHitReader(), consumer));
    cursors.removeIf(ScrollCursor::isDone);
    if (cursors.size() >= MAX_OPEN_CURSORS) {
      drainCursors();
    }
  }

  /** Reads round-robin, so that no cursor expires while another is read. */
  private void drainCursors() {
    while (!cursors.isEmpty()) {
      cursors.forEach(ScrollCursor::readNextPage);
      cursors.removeIf(ScrollCursor::isDone);
    }
  }

  @Override
  public void scanRows(TargetTable table, Consumer<Row> consumer) {
    drainCursors();
    requireNonNull(buffers.get(table)).forEachRow(consumer);
  }

  @Override
  public void close() {
    cursors.forEach(ScrollCursor::close);
    spillManager.close();
  }
}
