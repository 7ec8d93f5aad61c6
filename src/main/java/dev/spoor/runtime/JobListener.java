package dev.spoor.runtime;

import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.RowCounts;
import java.util.Optional;
import java.util.function.Supplier;

/** Receives the events of a job that runs continuously, from several threads. */
public interface JobListener {
  JobListener NONE = new JobListener() {};

  /** This replica is now the leader. Any thread may call {@code currentRowCounts}. */
  default void onLeading(Supplier<Optional<RowCounts>> currentRowCounts) {}

  default void onStandby(String leaderName) {}

  default void onPullCompleted(PullResult result, long durationNanos) {}

  /** The leader has found the job paused, or resumed. It may repeat this event. */
  default void onPauseChanged(boolean paused) {}

  /** A poll or a notification has failed. */
  default void onFailure() {}

  /** The job does not advance until {@link #onRecovered}. {@code reason} has no secret or row. */
  default void onStuck(String reason) {}

  default void onRecovered() {}

  /**
   * The job runs an earlier version of its files, for {@code reason}. Empty once that has ended.
   */
  default void onReloadError(String reason) {}
}
