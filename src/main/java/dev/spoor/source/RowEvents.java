package dev.spoor.source;

import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import java.util.function.BiConsumer;

/** The changed rows of one table, from a source that captures rows instead of keys. */
@FunctionalInterface
public interface RowEvents {
  RowEvents NONE = (table, consumer) -> {};

  /**
   * Passes each change to {@code consumer}: the columns of {@code table}, or a delete's key. A
   * table without a key has only inserts and deletes, each with all the columns, once per row.
   */
  void readEvents(TableMapping table, BiConsumer<Operation, Row> consumer);

  /** Whether the changes are few, and already in memory. */
  default boolean isSmall() {
    return false;
  }
}
