package dev.spoor.error;

import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Marks a failure as that of a user's route, whose message may hold row values. It either wraps the
 * failure, or is a suppressed exception of it.
 */
public final class RouteException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String step;

  /** {@code step} locates the failing step in the route files, or is empty. */
  public RouteException(String step, @Nullable Throwable cause) {
    super(step, cause, false, false);
    this.step = step;
  }

  /** Returns the step that {@code failure} or one of its causes is marked with. */
  public static Optional<String> findStep(Throwable failure) {
    return ExceptionUtils.stream(failure)
        .flatMap(cause -> Stream.of(cause.getSuppressed()))
        .filter(RouteException.class::isInstance)
        .map(marker -> ((RouteException) marker).step)
        .findFirst();
  }
}
