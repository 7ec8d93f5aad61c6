package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.context.Futures;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.model.ScanRange;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Loads ranges concurrently until a deadline. Each range has its own source snapshot, its own run
 * of the route's split, and its own commit.
 */
final class LoadWorkers {
  /** The range size is adapted so that a range takes about this long. */
  private static final Duration RANGE_DURATION = Duration.ofMillis(750);

  private static final Duration MIN_RANGE_DURATION = Duration.ofMillis(100);
  private static final Duration MAX_RANGE_DURATION = Duration.ofSeconds(10);

  /** Over a high-latency connection, a range takes this multiple of its begin and commit. */
  private static final int OVERHEAD_FACTOR = 12;

  private static final int MAX_GROWTH_FACTOR = 16;
  private static final int MIN_RANGE_SIZE = 100;
  private static final int MIN_BATCH_DIVISOR = 4;

  private final LoadPhase phase;
  private final JobContext context;
  private final Clock clock;
  private final RangeQueue queue;
  private final List<SinkTransaction> transactions;
  private final long deadlineNanos;
  private final AtomicReference<@Nullable RuntimeException> sourceConflict =
      new AtomicReference<>();

  /** Each of {@code transactions} gets one worker. */
  LoadWorkers(
      LoadPhase phase,
      List<TableLoad> loads,
      List<SinkTransaction> transactions,
      Duration duration) {
    this.phase = phase;
    this.context = phase.getContext();
    this.clock = context.getClock();
    this.queue = new RangeQueue(loads);
    this.transactions = transactions;
    this.deadlineNanos = clock.nanoTime() + duration.toNanos();
  }

  /**
   * Returns once all workers have stopped.
   *
   * @return the transient failure, such as DDL in the source, that stopped them between two ranges
   */
  Optional<RuntimeException> loadRanges() {
    runWorkers(transactions);
    return Optional.ofNullable(sourceConflict.get());
  }

  private void runWorkers(List<SinkTransaction> remaining) {
    Runnable first = () -> runWorker(remaining.get(0));
    if (remaining.size() == 1) {
      first.run();
    } else {
      Futures.runConcurrently(
          context.getExecutor(), first, () -> runWorkers(remaining.subList(1, remaining.size())));
    }
  }

  private void runWorker(SinkTransaction transaction) {
    try {
      do {
        RangeQueue.Entry entry = queue.takeRange().orElse(null);
        if (entry == null) {
          return;
        }
        loadRange(entry, transaction);
      } while (deadlineNanos - clock.nanoTime() > MIN_RANGE_DURATION.toNanos());
    } catch (RuntimeException | Error e) {
      queue.close();
      if (transactions.size() > 1) {
        // Other workers may be waiting for its row locks.
        transaction.close();
      }
      throw e;
    }
  }

  private void loadRange(RangeQueue.Entry entry, SinkTransaction transaction) {
    TableLoad load = entry.load();
    TargetTable table = load.getTable();
    long startNanos = clock.nanoTime();
    long rangeSize = chooseRangeSize(load, deadlineNanos - startNanos);
    boolean writing = false;
    try (SourceSnapshot snapshot = phase.openSnapshot();
        RangeProducer producer = phase.createProducer(load, getBatchDivisor(transaction))) {
      long overheadNanos = clock.nanoTime() - startNanos;
      List<ScanRange> parts = snapshot.splitRange(table.mapping(), entry.range(), rangeSize);
      queue.completeSplit(entry, parts);
      writing = true;
      RowCounts rangeRows =
          phase.routeCommands(
              transaction, output -> producer.produceCommands(snapshot, parts.get(0), output));
      if (transaction.rollsBackWrites()) {
        // The commit would wait for the writes too, but the commits of a table are serialized.
        transaction.flushWrites();
      }
      long commitStartNanos = clock.nanoTime();
      load.commitRange(transaction, parts.get(0), producer.getRowCount());
      overheadNanos += clock.nanoTime() - commitStartNanos;
      if (parts.size() > 1) {
        load.setRangeSize(adaptRangeSize(rangeSize, clock.nanoTime() - startNanos, overheadNanos));
      }
      phase.onRangeCommitted(load, rangeRows);
      phase.getSettings().awaitRate(clock, startNanos, producer.getRowCount());
    } catch (RuntimeException e) {
      if (writing || !RetryPolicy.isTransient(e)) {
        throw e;
      }
      sourceConflict.set(e);
      queue.close();
    }
  }

  /**
   * The split routes a batch only once the next is read, so reads and writes overlap only in a
   * range of many batches. A target without transactions pays a request for each batch instead.
   */
  private int getBatchDivisor(SinkTransaction transaction) {
    return Math.max(transactions.size(), transaction.rollsBackWrites() ? MIN_BATCH_DIVISOR : 1);
  }

  /** Shortens the last range before the deadline, so that all workers stop together. */
  private long chooseRangeSize(TableLoad load, long remainingNanos) {
    double fraction = Math.min(1, (double) remainingNanos / RANGE_DURATION.toNanos());
    long size = Math.max(MIN_RANGE_SIZE, (long) (load.getProgress().rangeSize() * fraction));
    return phase.getSettings().limitRowCount(size);
  }

  static long adaptRangeSize(long size, long durationNanos, long overheadNanos) {
    long targetNanos =
        Math.min(
            MAX_RANGE_DURATION.toNanos(),
            Math.max(RANGE_DURATION.toNanos(), OVERHEAD_FACTOR * overheadNanos));
    double factor = (double) targetNanos / Math.max(1, durationNanos);
    return (long) (size * Math.min(MAX_GROWTH_FACTOR, factor));
  }
}
