package dev.spoor.source.log;

import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogReader;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.Row;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@link LogReader} on a thread of its own, and holds its events in bounded memory. A
 * range's reader waits for room. A stream ends instead, since a server may not shut down while its
 * stream is blocked, and since a range reads a backlog faster.
 */
final class LogBuffer implements AutoCloseable {
  private static final long CHUNK_BYTES = 256 << 10;
  private static final long MAX_RANGE_BYTES = 4 << 20;
  private static final long MAX_STREAM_BYTES = 8 << 20;

  /** Frees the server's resources if no pull takes the events, as while the job is paused. */
  private static final Duration CONSUMER_TIMEOUT = Duration.ofSeconds(60);

  /** With this many transactions queued, no pull is waiting for the next one. */
  private static final int MIN_DELAYING_CHUNKS = 8;

  /** What a busy server sends in this time fits in the socket's buffers. */
  private static final Duration MAX_READ_DELAY = Duration.ofMillis(20);

  private record Chunk(List<LogEvent> events, long byteCount, boolean hasChanges) {}

  private final LogReader reader;
  private final boolean isStream;
  private final Clock clock;
  private final Runnable changeListener;
  private final Deque<Chunk> chunks = new ArrayDeque<>();
  private long queuedBytes;
  private boolean ended;
  private @Nullable RuntimeException failure;

  /** {@code changeListener} runs when a stream has a change, or has ended. */
  LogBuffer(LogReader reader, boolean isStream, JobContext context, Runnable changeListener) {
    this.reader = reader;
    this.isStream = isStream;
    this.clock = context.getClock();
    this.changeListener = changeListener;
    context.getExecutor().execute(this::runReader);
  }

  private void runReader() {
    RuntimeException error = new StalePlanException.LockLost("the read of the log was cancelled");
    try (LogReader open = reader) {
      Producer producer = new Producer();
      open.readLog(producer);
      producer.flushEvents();
      error = null;
    } catch (RuntimeException e) {
      error = e;
    } finally {
      markEnded(error);
      changeListener.run();
    }
  }

  private synchronized void markEnded(@Nullable RuntimeException error) {
    if (!ended) {
      ended = true;
      failure = error;
      notifyAll();
    }
  }

  boolean isStream() {
    return isStream;
  }

  void acknowledgePosition(LogPosition position) {
    reader.acknowledgePosition(position);
  }

  /** Whether a pull would find a change, or the reader's end. */
  synchronized boolean hasChanges() {
    for (Chunk chunk : chunks) {
      if (chunk.hasChanges()) {
        return true;
      }
    }
    return ended;
  }

  /** Whether the reader has ended, and all its events are taken. */
  synchronized boolean isExhausted() {
    return ended && chunks.isEmpty();
  }

  /** Returns why the reader ended, unless it reached the end of its range. */
  synchronized Optional<RuntimeException> findFailure() {
    return Optional.ofNullable(failure);
  }

  /**
   * Returns the next events, which are whole transactions for a stream. The result is empty at the
   * reader's end, and if no event arrives within {@code timeout}.
   */
  synchronized List<LogEvent> takeEvents(Duration timeout) {
    awaitCondition(() -> ended || !chunks.isEmpty(), timeout);
    Chunk chunk = chunks.poll();
    if (chunk == null) {
      return List.of();
    }
    queuedBytes -= chunk.byteCount();
    notifyAll();
    return chunk.events();
  }

  private synchronized void addChunk(Chunk chunk) {
    if (!isStream
        && !awaitCondition(() -> ended || queuedBytes < MAX_RANGE_BYTES, CONSUMER_TIMEOUT)) {
      throw new StalePlanException.LockLost("no pull has taken the log's events in time");
    } else if (ended) {
      throw new CancellationException();
    } else if (isStream && queuedBytes + chunk.byteCount() > MAX_STREAM_BYTES) {
      throw new StalePlanException.LockLost("no pull has taken the log's events in time");
    }
    // Of a stream's consecutive positions, only the last one matters.
    if (isStream && !chunks.isEmpty() && !chunks.getLast().hasChanges()) {
      queuedBytes -= chunks.removeLast().byteCount();
    }
    chunks.add(chunk);
    queuedBytes += chunk.byteCount();
    notifyAll();
  }

  private synchronized boolean awaitCondition(BooleanSupplier condition, Duration timeout) {
    long startNanos = clock.nanoTime();
    while (!condition.getAsBoolean()) {
      long remainingNanos = timeout.toNanos() - (clock.nanoTime() - startNanos);
      if (remainingNanos <= 0) {
        return false;
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, remainingNanos);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new CancellationException();
      }
    }
    return true;
  }

  @Override
  public void close() {
    markEnded(new StalePlanException.LockLost("the read of the log was cancelled"));
    reader.close();
  }

  /** Collects events into chunks, so that the two threads seldom synchronize. */
  private final class Producer implements LogHandler {
    private List<LogEvent> events = new ArrayList<>();
    private long byteCount;
    private boolean hasChanges;

    @Override
    public void beginTransaction(LogTransaction transaction) {
      addEvent(new LogEvent.Begin(transaction));
    }

    @Override
    public void changeRow(LogTable table, @Nullable Row before, @Nullable Row after) {
      hasChanges = true;
      addEvent(new LogEvent.RowChange(table, before, after));
    }

    @Override
    public void changeTable(LogTable table, TableEvent event, String reason) {
      hasChanges = true;
      addEvent(new LogEvent.TableChange(table, event, reason));
    }

    @Override
    public void reportLoss(HistoryLoss loss) {
      hasChanges = true;
      addEvent(new LogEvent.Loss(loss));
    }

    @Override
    public void advanceTo(LogPosition position) {
      addEvent(new LogEvent.Advance(position));
      if (isStream) {
        flushEvents();
      }
    }

    @Override
    public void onInputDrained() {

      awaitCondition(() -> ended || chunks.size() < MIN_DELAYING_CHUNKS, MAX_READ_DELAY);
    }

    private void addEvent(LogEvent event) {
      events.add(event);
      byteCount += event.estimateBytes();
      if (byteCount > (isStream ? MAX_STREAM_BYTES : CHUNK_BYTES)) {
        flushEvents();
      }
    }

    void flushEvents() {
      if (events.isEmpty()) {
        return;
      }
      addChunk(new Chunk(events, byteCount, hasChanges));
      if (isStream && hasChanges) {
        changeListener.run();
      }
      events = new ArrayList<>();
      byteCount = 0;
      hasChanges = false;
    }
  }
}
