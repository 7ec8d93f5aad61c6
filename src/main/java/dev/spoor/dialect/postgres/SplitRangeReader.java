package dev.spoor.dialect.postgres;

import dev.spoor.context.Futures;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogReader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Decodes the two parts of a long range at once. The server decodes a whole part on one core before
 * it sends a row, and skipping the first part costs a sixth of decoding it.
 */
final class SplitRangeReader implements LogReader {
  private static final long MIN_RANGE_BYTES = 32 << 20;
  private static final long MAX_FIRST_PART_BYTES = 256 << 20;

  private final WalRangeReader first;
  private final WalRangeReader second;
  private final Executor executor;

  private SplitRangeReader(WalRangeReader first, WalRangeReader second, Executor executor) {
    this.first = first;
    this.second = second;
    this.executor = executor;
  }

  /** Opens a {@code PARTIAL} read, in two parts if it is long and a slot is free for the second. */
  static LogReader openReader(
      ReplicationSlot slot, PgOutputDecoder.Settings settings, long startLsn, long endLsn) {
    long middleLsn = startLsn + Math.min(MAX_FIRST_PART_BYTES, (endLsn - startLsn) / 2);
    if (endLsn - startLsn < MIN_RANGE_BYTES || !slot.hasSpareSlots()) {
      return new WalRangeReader(
          slot,
          settings,
          startLsn,
          endLsn,
          WalRangeReader.Access.OWN,
          WalRangeReader.MAX_PARTIAL_MESSAGES);
    }
    var first =
        new WalRangeReader(
            slot,
            settings,
            startLsn,
            middleLsn,
            WalRangeReader.Access.OWN,
            WalRangeReader.NO_LIMIT);
    try {
      return new SplitRangeReader(
          first,
          new WalRangeReader(
              slot,
              settings,
              middleLsn,
              endLsn,
              WalRangeReader.Access.COPY,
              WalRangeReader.MAX_PARTIAL_MESSAGES),
          slot.pool().getContext().getExecutor());
    } catch (RuntimeException e) {
      first.close();
      throw e;
    }
  }

  @Override
  public void readLog(LogHandler handler) {
    CompletableFuture<Void> firstPart =
        CompletableFuture.runAsync(() -> first.readLog(handler), executor);
    try {
      second.readLog(handler, () -> Futures.join(firstPart));
    } finally {
      // No event of the first part may follow the end of this call.
      first.close();
      firstPart.exceptionally(failure -> null).join();
    }
  }

  @Override
  public void close() {
    first.close();
    second.close();
  }
}
