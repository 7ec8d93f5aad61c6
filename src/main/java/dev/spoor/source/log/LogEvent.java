package dev.spoor.source.log;

import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.Row;
import org.jspecify.annotations.Nullable;

/** One call of a {@link LogHandler}, kept until a pull takes it. */
sealed interface LogEvent {
  /** The approximate size of an event and of its entry in a pull, without its rows. */
  int OVERHEAD_BYTES = 96;

  default long estimateBytes() {
    return OVERHEAD_BYTES;
  }

  record Begin(LogTransaction transaction) implements LogEvent {}

  /** Ends the open transaction, if there is one. */
  record Advance(LogPosition position) implements LogEvent {}

  record RowChange(LogTable table, @Nullable Row before, @Nullable Row after) implements LogEvent {
    @Override
    @SuppressWarnings("ReferenceEquality")
    public long estimateBytes() {
      return (long) OVERHEAD_BYTES
          + (after == null ? 0 : after.estimateBytes())
          + (before == null || before == after ? 0 : before.estimateBytes());
    }
  }

  record TableChange(LogTable table, LogHandler.TableEvent event, String reason)
      implements LogEvent {}

  record Loss(HistoryLoss loss) implements LogEvent {}
}
