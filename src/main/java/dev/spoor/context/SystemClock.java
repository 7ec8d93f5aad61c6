package dev.spoor.context;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;

final class SystemClock implements Clock {
  @Override
  public Instant now() {
    return Instant.now();
  }

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public void sleep(Duration duration) {
    long deadlineNanos = System.nanoTime() + duration.toNanos();
    while (deadlineNanos - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(deadlineNanos - System.nanoTime());
    }
  }
}
