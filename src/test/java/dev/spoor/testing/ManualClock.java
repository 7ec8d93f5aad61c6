package dev.spoor.testing;

import dev.spoor.context.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** A clock that advances only in {@link #sleep} and {@link #advance}. */
public final class ManualClock implements Clock {
  public final List<Long> sleepMillis = new ArrayList<>();
  private long nanos;

  @Override
  public Instant now() {
    return Instant.EPOCH.plusNanos(nanos);
  }

  @Override
  public long nanoTime() {
    return nanos;
  }

  @Override
  public void sleep(Duration duration) {
    sleepMillis.add(duration.toMillis());
    advance(duration);
  }

  public void advance(Duration duration) {
    nanos += duration.toNanos();
  }
}
