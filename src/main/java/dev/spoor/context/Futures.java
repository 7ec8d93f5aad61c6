package dev.spoor.context;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Joins work on other threads, with its own exceptions in place of {@link CompletionException}. */
public final class Futures {
  private Futures() {}

  public static <T> T join(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  /** Returns whether {@code future} has ended within {@code timeout}, with or without a failure. */
  public static boolean awaitCompletion(CompletableFuture<?> future, Duration timeout) {
    try {
      future.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | TimeoutException expected) {
      // The result tells which.
    }
    return future.isDone();
  }

  /**
   * Runs {@code first} on this thread and {@code second} on {@code executor}, and waits for both
   * even if one fails.
   */
  public static void runConcurrently(Executor executor, Runnable first, Runnable second) {
    CompletableFuture<Void> future = CompletableFuture.runAsync(second, executor);
    try {
      first.run();
    } finally {
      future.exceptionally(failure -> null).join();
    }
    join(future);
  }
}
