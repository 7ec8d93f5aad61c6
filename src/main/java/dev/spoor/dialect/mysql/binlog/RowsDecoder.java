package dev.spoor.dialect.mysql.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.spoor.dialect.mysql.binlog.WatchedTable.Cascade;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.RowSizes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the rows events that refer to one table map. */
final class RowsDecoder {
  /** The largest event whose rows are decoded: an update of a row at the size limit. */
  static final long MAX_EVENT_BYTES =
      Math.min(Integer.MAX_VALUE - 8, 2L * RowSizes.MAX_BYTES + (1 << 20));

  private static final int NO_FOREIGN_KEY_CHECKS_FLAG = 2;
  private static final int PARTIAL_JSON_OPTION = 1;

  /** A referenced column, whose index is negative if the event may lack it. */
  private record Reference(int index, List<Cascade> cascades) {}

  private final WatchedTable watched;
  private final @Nullable ImageMapper mapper;
  private final @Nullable HistoryLoss loss;
  private final List<Reference> references = new ArrayList<>();
  private final int[] allIndexes;
  private final int[] jsonIndexes;
  private final LoggedRow before;
  private final LoggedRow after;

  RowsDecoder(WatchedTable watched, TableMap map, TableLayout layout) {
    List<LoggedColumn> columns = map.listColumns();
    this.watched = watched;
    this.loss = layout.getLoss();
    this.mapper =
        watched.captured == null
            ? null
            : new ImageMapper(watched.captured, columns, layout, watched.readsKeysOnly);
    watched
        .getUpdateCascades()
        .forEach(
            (column, cascades) ->
                references.add(new Reference(layout.findIndex(column), cascades)));
    this.allIndexes = IntStream.range(0, columns.size()).toArray();
    this.jsonIndexes =
        Arrays.stream(allIndexes).filter(i -> columns.get(i).type() == ColumnType.JSON).toArray();
    this.before = new LoggedRow(columns);
    this.after = new LoggedRow(columns);
  }

  /** Passes the rows of {@code event}, a body of the type {@code code} after its table id. */
  void passRows(int code, ByteCursor event, LogHandler handler) {
    if (loss != null) {
      handler.reportLoss(loss);
    }
    EventKind kind = EventKind.fromCode(code);
    boolean checksForeignKeys = (event.readLittleEndian(2) & NO_FOREIGN_KEY_CHECKS_FLAG) == 0;
    if (EventKind.hasExtraData(code)) {
      event.skipBytes((int) event.readLittleEndian(2) - 2);
    }
    if (event.readPackedInt() != allIndexes.length) {
      throw new IllegalArgumentException("an event has other columns than its table map");
    }
    int[] firstIndexes = readPresentIndexes(event);
    int[] afterIndexes = kind == EventKind.UPDATE ? readPresentIndexes(event) : firstIndexes;
    ByteCursor rows =
        EventKind.isCompressed(code) ? event.inflateRemaining((int) MAX_EVENT_BYTES + 1) : event;
    if (rows.countRemaining() > MAX_EVENT_BYTES || firstIndexes.length == 0) {
      throw new IllegalArgumentException("an event is too large or has no columns");
    }
    BitSet changedReferences = new BitSet(0);
    while (rows.countRemaining() > 0) {
      if (kind != EventKind.INSERT) {
        before.scanValues(rows, firstIndexes);
      }
      if (kind != EventKind.DELETE) {
        scanAfterImage(rows, afterIndexes, code == EventKind.PARTIAL_UPDATE_CODE);
      }
      if (kind == EventKind.UPDATE) {
        markChangedReferences(changedReferences);
      }
      if (mapper != null) {
        mapper.passChange(
            kind == EventKind.INSERT ? null : before,
            kind == EventKind.DELETE ? null : after,
            handler);
      }
    }
    before.releaseEvent();
    after.releaseEvent();
    if (checksForeignKeys && kind == EventKind.DELETE) {
      reportCascades(watched.getDeleteCascades(), handler);
    } else if (checksForeignKeys && !changedReferences.isEmpty()) {
      changedReferences.stream()
          .forEach(i -> reportCascades(references.get(i).cascades(), handler));
    }
  }

  private void markChangedReferences(BitSet changed) {
    for (int i = 0; i < references.size(); i++) {
      int index = references.get(i).index();
      if (index < 0 || after.changesValue(before, index)) {
        changed.set(i);
      }
    }
  }

  private void reportCascades(List<Cascade> cascades, LogHandler handler) {
    for (Cascade cascade : cascades) {
      handler.changeTable(
          cascade.target(),
          cascade.event(),
          "may have changed by a cascade from " + watched.table.name());
    }
  }

  private int[] readPresentIndexes(ByteCursor event) {
    int bitmap = event.skipBytes((allIndexes.length + 7) / 8);
    for (int index : allIndexes) {
      if (!event.isBitSet(bitmap, index)) {
        return Arrays.stream(allIndexes).filter(i -> event.isBitSet(bitmap, i)).toArray();
      }
    }
    return allIndexes;
  }

  /** In a partial update, a bit for each JSON column tells whether it has only a difference. */
  private void scanAfterImage(ByteCursor rows, int[] presentIndexes, boolean isPartialUpdate) {
    boolean hasDifferences = isPartialUpdate && (rows.readPackedInt() & PARTIAL_JSON_OPTION) != 0;
    int bitmap = rows.skipBytes(hasDifferences ? (jsonIndexes.length + 7) / 8 : 0);
    after.scanValues(rows, presentIndexes);
    for (int i = 0; hasDifferences && i < jsonIndexes.length; i++) {
      if (rows.isBitSet(bitmap, i)) {
        after.markAbsent(jsonIndexes[i]);
      }
    }
  }
}
