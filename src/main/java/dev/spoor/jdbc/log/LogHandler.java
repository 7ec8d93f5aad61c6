package dev.spoor.jdbc.log;

import dev.spoor.model.HistoryLoss;
import dev.spoor.model.Row;
import org.jspecify.annotations.Nullable;

/**
 * Receives committed transactions in log order: {@link #beginTransaction}, the changes, then {@link
 * #advanceTo}. Any method may block, or throw to end the read.
 */
public interface LogHandler {
  /** What happened to a whole table. Each makes the job compare the table with its copy. */
  enum TableEvent {
    TRUNCATED,
    /** DDL that loses no row change. */
    ALTERED,
    /** Rows changed, and the log does not tell how. A history reports a gap. */
    CHANGED,
    /** If the table exists again, a dump may have been restored over it. */
    DROPPED
  }

  /** Starts a transaction. One with no change of the plan's tables may be left out. */
  void beginTransaction(LogTransaction transaction);

  /**
   * Receives one row change. An image has the values that the dialect's row reader returns for
   * {@link LogTable#columns}, and is immutable. Either may be a {@link PartialRow}: to have a key
   * read again, pass one with only that key as {@code before} and {@code after}.
   *
   * @param before null for an insert. An update that keeps the key may pass {@code after} itself,
   *     unless the table {@link LogTable#needsOldValues}
   * @param after null for a delete
   */
  void changeRow(LogTable table, @Nullable Row before, @Nullable Row after);

  /**
   * Receives a change that has no row images.
   *
   * @param reason follows the table's name in a log message, such as "was changed by a cascade"
   */
  void changeTable(LogTable table, TableEvent event, String reason);

  /** Receives what a history cannot take from the transaction. No other job gets this. */
  default void reportLoss(HistoryLoss loss) {}

  /**
   * Ends the open transaction, if there is one, and reports that the log is read up to {@code
   * position}. Call it between transactions too, so that an idle job's position advances.
   */
  void advanceTo(LogPosition position);

  /**
   * Reports that a stream has read all that the server had sent. It may block briefly, so that the
   * next messages arrive together: waking the reader for each costs more than decoding it.
   */
  default void onInputDrained() {}
}
