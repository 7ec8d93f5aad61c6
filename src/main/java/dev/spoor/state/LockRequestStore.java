package dev.spoor.state;

import java.util.Optional;

/**
 * The request of a command that waits for the {@link JobLock}, which a long pull would otherwise
 * hold for hours. No method waits for that lock. A request is only a hint, and may be stale.
 */
public interface LockRequestStore {
  /** When a pull must release the lock. The names of the constants are a stored format. */
  enum Urgency {
    /** Between two ranges of a load, where no work is lost. */
    AT_CHECKPOINT,
    /** Between any two batches, with a rollback. */
    IMMEDIATE
  }

  /** Stores a request, and replaces any other. */
  void saveRequest(Urgency urgency);

  /** Returns the urgency of the stored request, or empty if there is none. */
  Optional<Urgency> readRequest();

  /** Deletes the stored request, if there is one. */
  void deleteRequest();
}
