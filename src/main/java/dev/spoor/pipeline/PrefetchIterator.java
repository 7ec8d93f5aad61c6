package dev.spoor.pipeline;

import dev.spoor.context.Futures;
import dev.spoor.model.RowSizes;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Iterates over items that another thread produces, a bounded number ahead of the consumer. */
final class PrefetchIterator<T> implements Iterator<T>, AutoCloseable {
  /** Takes the producer's items. {@link #accept} waits for the consumer without a timeout. */
  interface Output<T> extends Consumer<T> {
    /**
     * Returns false if the consumer has had no room for {@code item} within {@code timeoutNanos}.
     */
    boolean offerItem(T item, long timeoutNanos);
  }

  private final BlockingQueue<Optional<T>> queue;
  private final boolean inline;
  private final CompletableFuture<Boolean> started = new CompletableFuture<>();
  private final CompletableFuture<Void> producer;

  /** Has a permit for each item that the consumer has asked for. */
  private final Semaphore requests = new Semaphore(0);

  private int unacquiredRequestCount = 1;
  private volatile boolean cancelled;
  private Optional<T> nextItem = Optional.empty();
  private boolean ended;

  /** {@code produce} starts on {@code executor} at the first call of {@link #hasNext}. */
  PrefetchIterator(Executor executor, Consumer<Output<T>> produce) {
    this(executor, false, produce);
  }

  /**
   * Returns an iterator whose first {@link #hasNext} runs all of {@code produce} on the caller's
   * thread.
   */
  static <T> PrefetchIterator<T> createInline(Consumer<Output<T>> produce) {
    return new PrefetchIterator<>(Runnable::run, true, produce);
  }

  private PrefetchIterator(Executor executor, boolean inline, Consumer<Output<T>> produce) {
    this.inline = inline;
    this.queue = new LinkedBlockingQueue<>(inline ? Integer.MAX_VALUE : 1);
    this.producer =
        started.thenRunAsync(
            () -> {
              try {
                produce.accept(new QueueOutput());
              } finally {
                enqueueItem(Optional.empty(), Long.MAX_VALUE);
              }
            },
            executor);
  }

  @Override
  public boolean hasNext() {
    started.complete(true);
    if (nextItem.isEmpty() && !ended) {
      try {
        requests.release();
        nextItem = queue.take();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new CancellationException();
      }
      ended = nextItem.isEmpty();
    }
    if (ended) {
      Futures.join(producer);
    }
    return !ended;
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    T item = nextItem.orElseThrow();
    nextItem = Optional.empty();
    return item;
  }

  /** Cancels the producer, and waits until it has stopped reading. */
  @Override
  public void close() {
    cancelled = true;
    queue.clear();
    requests.release(Integer.MAX_VALUE / 2 - requests.availablePermits());
    if (started.isDone()) {
      producer.exceptionally(failure -> null).join();
    }
  }

  private final class QueueOutput implements Output<T> {
    @Override
    public void accept(T item) {
      offerItem(item, Long.MAX_VALUE);
    }

    /**
     * A batch with a large row has no timeout, and nothing is read ahead of it until the consumer
     * needs the next item.
     */
    @Override
    public boolean offerItem(T item, long timeoutNanos) {
      boolean throttles = !inline && hasLargeRow(item);
      if (!enqueueItem(Optional.of(item), throttles ? Long.MAX_VALUE : timeoutNanos)) {
        return false;
      }
      unacquiredRequestCount++;
      if (throttles) {
        requests.acquireUninterruptibly(unacquiredRequestCount);
        unacquiredRequestCount = 0;
      }
      return true;
    }
  }

  private boolean enqueueItem(Optional<T> item, long timeoutNanos) {
    try {
      if (cancelled) {
        throw new CancellationException();
      }
      return queue.offer(item, timeoutNanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }

  private static boolean hasLargeRow(Object item) {
    return item instanceof WriteCommand.RouteBatch route
        && route.batch().size() > 0
        && route.batch().getRows().get(route.batch().size() - 1).estimateBytes()
            > RowSizes.LARGE_ROW_BYTES;
  }
}
