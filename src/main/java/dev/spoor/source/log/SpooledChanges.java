package dev.spoor.source.log;

import dev.spoor.model.Column;
import dev.spoor.model.Operation;
import dev.spoor.model.TableMapping;
import dev.spoor.source.RowChange;
import dev.spoor.source.RowEvents;
import dev.spoor.source.TableChanges;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The changes of a history, or of a table without a key.
 *
 * @param snapshot opens the source's transaction, which only an expression over the rows needs
 */
record SpooledChanges(
    TableCapture capture, ChangeSpool spool, Coverage coverage, Supplier<TableSnapshot> snapshot)
    implements TableChanges {
  @Override
  public Coverage getCoverage() {
    return coverage;
  }

  @Override
  public void readChanges(TableMapping table, Consumer<RowChange> consumer) {
    List<Column> columns = capture.logTable().columns();
    if (table.where().isEmpty() && table.columns().equals(columns)) {
      spool.readChanges(consumer);
    } else {
      snapshot
          .get()
          .wrapChanges(columns, spool::readChanges, coverage)
          .readChanges(TableCapture.computeColumns(table, capture.generatedColumns()), consumer);
    }
  }

  /** Returns each change as the delete of its old row and the insert of its new one. */
  RowEvents toRowEvents() {
    return (table, consumer) ->
        readChanges(
            table,
            change -> {
              if (change.before() != null) {
                consumer.accept(Operation.DELETE, change.before());
              }
              if (change.after() != null) {
                consumer.accept(Operation.INSERT, change.after());
              }
            });
  }
}
