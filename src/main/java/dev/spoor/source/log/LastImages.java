package dev.spoor.source.log;

import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.source.RowEvents;
import dev.spoor.source.log.ImageMerger.Action;
import java.util.List;
import java.util.function.BiConsumer;

/** The last change of each key of a table, whose images have {@code columns}. */
record LastImages(List<Column> columns, ImageMerger merger) implements RowEvents {
  @Override
  public boolean isSmall() {
    return merger.isSmall();
  }

  @Override
  public void readEvents(TableMapping table, BiConsumer<Operation, Row> consumer) {
    int[] indexes =
        table.columns().equals(columns)
            ? null
            : Column.listNames(table.columns()).stream()
                .mapToInt(Column.listNames(columns)::indexOf)
                .toArray();
    merger.readEntries(
        entry -> {
          Row image = merger.decodeImage(entry);
          if (image != null) {
            consumer.accept(
                entry.action() == Action.INSERT ? Operation.INSERT : Operation.UPDATE,
                indexes == null ? image : Row.of(Key.of(image, indexes).values()));
          } else if (entry.action() == Action.DELETE) {
            consumer.accept(Operation.DELETE, entry.decodeKey());
          }
        });
  }
}
