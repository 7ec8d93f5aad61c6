package dev.spoor.source;

import dev.spoor.error.ConfigurationException;
import java.util.List;
import java.util.Set;

/**
 * Tells a source that a {@link ChangeSet} is delivered. Call it only after the target has
 * committed.
 */
@FunctionalInterface
public interface Acknowledgement {
  Acknowledgement NONE = (sql, parameters) -> {};

  /**
   * Runs the route's {@code onConsume} statement for exactly the changes that the pull read. If
   * this fails or is never called, the source keeps them.
   *
   * @param parameters the names of the placeholders in {@code sql}, in order
   * @throws ConfigurationException if {@code parameters} are not those that the source binds
   */
  void acknowledgeChanges(String sql, List<String> parameters);

  /** Whether {@link #acknowledgeChanges} does anything. */
  default boolean hasCleanup() {
    return !equals(NONE);
  }

  /** Called directly after the target commits, before {@link #acknowledgeChanges}. */
  default void onTargetCommit() {}

  /** Returns an acknowledgement that deletes nothing, and runs {@code action} on commit. */
  static Acknowledgement onCommit(Runnable action) {
    return of(action, NONE);
  }

  /**
   * Returns an acknowledgement that runs {@code commitAction} on commit, and then {@code cleanup}.
   */
  static Acknowledgement of(Runnable commitAction, Acknowledgement cleanup) {
    return new Acknowledgement() {
      @Override
      public void acknowledgeChanges(String sql, List<String> parameters) {
        cleanup.acknowledgeChanges(sql, parameters);
      }

      @Override
      public boolean hasCleanup() {
        return cleanup.hasCleanup();
      }

      @Override
      public void onTargetCommit() {
        commitAction.run();
        cleanup.onTargetCommit();
      }
    };
  }

  /**
   * Throws {@link ConfigurationException} unless {@code parameters} has exactly these two names.
   */
  static void checkParameters(List<String> parameters, String first, String second) {
    if (!Set.copyOf(parameters).equals(Set.of(first, second))) {
      throw new ConfigurationException(
          "the template's onConsume must use :#%s and :#%s, and no other parameter"
              .formatted(first, second),
          "Restrict the statement to the changes that the pull read.");
    }
  }
}
