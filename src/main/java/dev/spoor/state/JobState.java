package dev.spoor.state;

import dev.spoor.error.JobPausedException;
import dev.spoor.model.Offset;
import java.time.Instant;
import java.util.Optional;

/**
 * The stored state of a job.
 *
 * @param pairingId the id that the job's capture in the source also stores
 * @param paired false until the source is known to have stored {@code pairingId}
 * @param paused whether {@code spoor pause} has stopped the delivery
 * @param stateVersion a new random number after each change of the job's state or rows
 * @param options the JSON overrides of a job that has no job file
 */
public record JobState(
    String name,
    String pairingId,
    boolean paired,
    boolean paused,
    long stateVersion,
    Offset offset,
    String options,
    Optional<Instant> caughtUp,
    String error) {
  /** Throws {@link JobPausedException} if the job is paused. */
  public void checkNotPaused() {
    if (paused) {
      throw new JobPausedException();
    }
  }
}
