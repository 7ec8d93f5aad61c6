package dev.spoor.sink.endpoint;

import dev.spoor.context.Futures;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends batches one at a time, in order. The state store works while a large batch is in flight.
 */
final class EventSender implements AutoCloseable {
  private static final int MIN_ASYNC_ROW_COUNT = 500;

  private record Delivery(
      CompletableFuture<Map<Integer, String>> reasons, Consumer<Map<Integer, String>> recorder) {
    void recordResult() {
      recorder.accept(Futures.join(reasons));
    }
  }

  private final EventTransport transport;
  private final Executor executor;
  private final Runnable lockCheck;

  /** A delivery that has failed stays here, so that no commit can skip it. */
  private @Nullable Delivery pending;

  /**
   * {@code lockCheck} runs after each wait for an earlier batch, and throws to stop the next one.
   */
  EventSender(EventTransport transport, Executor executor, Runnable lockCheck) {
    this.transport = transport;
    this.executor = executor;
    this.lockCheck = lockCheck;
  }

  /**
   * Sends {@code batch} once the endpoint has the previous one.
   *
   * @param mayReturnEarly whether {@code recorder} may run as late as in the next call of this
   *     method or {@link #flushEvents}
   * @param recorder gets the reason for each rejected row by index, on the caller's thread
   */
  void sendEvents(
      EventBatch batch, boolean mayReturnEarly, Consumer<Map<Integer, String>> recorder) {
    Delivery previous = pending;
    if (previous != null) {
      Futures.join(previous.reasons());
      lockCheck.run();
    }
    if (!mayReturnEarly || batch.getSize() < MIN_ASYNC_ROW_COUNT) {
      flushEvents();
      recorder.accept(transport.sendEvents(batch));
      return;
    }
    pending =
        new Delivery(
            CompletableFuture.supplyAsync(() -> transport.sendEvents(batch), executor), recorder);
    if (previous != null) {
      previous.recordResult();
    }
  }

  /** Whether the result of the latest batch is not recorded yet. */
  boolean isSending() {
    return pending != null;
  }

  /** Waits for the latest batch, and records its result. */
  void flushEvents() {
    if (pending != null) {
      pending.recordResult();
      pending = null;
    }
  }

  /** Waits for the latest batch, whose events must not follow those of the next pull. */
  @Override
  public void close() {
    if (pending != null) {
      pending.reasons().exceptionally(failure -> Map.of()).join();
    }
  }
}
