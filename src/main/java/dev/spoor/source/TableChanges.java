package dev.spoor.source;

import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Every change of one table since a pull's offset, for a job with {@code history}. It is the
 * table's entry in {@link ChangeSet#rowEvents}, and must end exactly at the state that the pull's
 * snapshot shows. A gap is an entry in {@link ChangeSet#tablesToReconcile}, in addition to the
 * changes that are known.
 */
public interface TableChanges extends RowEvents {
  /** The changes of a table that has none. */
  TableChanges UNCHANGED =
      new TableChanges() {
        @Override
        public Coverage getCoverage() {
          return Coverage.COMPLETE;
        }

        @Override
        public void readChanges(TableMapping table, Consumer<RowChange> consumer) {}
      };

  /** What the changes leave out. All but the first make the pull compare the table. */
  enum Coverage {
    COMPLETE,
    /** A value may be {@link RowChange#UNKNOWN}, or a change may be missing or out of order. */
    UNCERTAIN,
    /** Rows were deleted without a change for each, as by {@code TRUNCATE}. */
    TRUNCATED
  }

  /** Returns the highest coverage that any event of the pull has caused. */
  Coverage getCoverage();

  /**
   * Passes each change to {@code consumer} once, in commit order for each key. Repeatable while the
   * snapshot is open.
   *
   * @param table determines the columns of the rows. A row outside its filter counts as absent
   */
  void readChanges(TableMapping table, Consumer<RowChange> consumer);

  /**
   * Whether a {@code TRUNCATE} that logs nothing may have preceded some of the changes. If so, the
   * table has no more rows than the changes insert.
   */
  default boolean mayBeTruncated() {
    return false;
  }

  @Override
  default void readEvents(TableMapping table, BiConsumer<Operation, Row> consumer) {
    throw new IllegalStateException("the changes of a history are read with readChanges");
  }
}
