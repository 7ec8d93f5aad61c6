package dev.spoor.source;

import dev.spoor.model.HistoryLoss;
import dev.spoor.model.TableMapping;
import java.util.function.Consumer;

/**
 * The changes of a table for which the pull must report a gap. It need not be one of the plan's.
 */
public record IncompleteChanges(TableChanges known, HistoryLoss loss) implements TableChanges {

  @Override
  public Coverage getCoverage() {
    return known.getCoverage();
  }

  @Override
  public void readChanges(TableMapping table, Consumer<RowChange> consumer) {
    known.readChanges(table, consumer);
  }

  @Override
  public boolean mayBeTruncated() {
    return known.mayBeTruncated();
  }
}
