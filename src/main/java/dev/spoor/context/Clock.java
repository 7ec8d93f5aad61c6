package dev.spoor.context;

import java.time.Duration;
import java.time.Instant;

/** The wall clock and the monotonic clock. Tests inject one that they advance themselves. */
public interface Clock {
  Clock SYSTEM = new SystemClock();

  Instant now();

  /** Returns nanoseconds since an arbitrary origin, for measuring durations. */
  long nanoTime();

  /** Blocks for {@code duration}, or until the thread is interrupted. */
  void sleep(Duration duration);
}
