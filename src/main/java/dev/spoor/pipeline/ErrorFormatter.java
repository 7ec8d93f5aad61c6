package dev.spoor.pipeline;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.JobPausedException;
import dev.spoor.error.RouteException;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.Secrets;
import dev.spoor.model.ValueFormatter;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Formats errors for users, without the exceptions that Camel and Spring wrap them in. */
public final class ErrorFormatter {
  private static final int MAX_MESSAGE_LENGTH = 2000;
  private static final List<Class<? extends Throwable>> NETWORK_ERRORS =
      List.of(SocketException.class, SocketTimeoutException.class, UnknownHostException.class);

  private static final Pattern MISSING_COMPONENT =
      Pattern.compile("No endpoint could be found for: ([\\w+-]{1,40})://");

  private ErrorFormatter() {}

  public static <T extends Throwable> Optional<T> findCause(Throwable failure, Class<T> type) {
    return Optional.ofNullable(ExceptionUtils.throwableOfType(failure, type));
  }

  /** Returns one or two lines with the error and a hint. */
  public static String formatError(Throwable failure) {
    Throwable cause = ExceptionUtils.throwableOfType(failure, ConfigurationException.class);
    if (cause == null) {
      cause = ExceptionUtils.throwableOfType(failure, DataStoreException.class);
    }
    if (cause == null) {
      cause = ExceptionUtils.throwableOfType(failure, JobPausedException.class);
    }
    if (cause == null) {
      return formatRootCause(failure) + ". Nothing is lost; --verbose shows where it happened.";
    }
    Stream<String> lines = String.valueOf(cause.getMessage()).lines().limit(2);
    return lines.map(ErrorFormatter::sanitizeLine).collect(joining("\n"));
  }

  private static String sanitizeLine(String line) {
    return ValueFormatter.toSingleLine(Secrets.redactCredentials(line));
  }

  /** Like {@link #formatError}, without the messages that may repeat a row's values. */
  public static String formatPublicError(Throwable failure) {
    Optional<DataStoreException> storeError = findCause(failure, DataStoreException.class);
    Throwable root = ExceptionUtils.getRootCause(failure);
    String message = formatError(failure);
    if (storeError.isPresent() && findCause(failure, RouteException.class).isEmpty()) {
      return storeError.get().getCategory().isRowError()
          ? message.replace(
              sanitizeLine(storeError.get().getReason()), "a row was refused (see the log)")
          : message;
    }
    return root instanceof ConfigurationException
            || root instanceof StalePlanException
            || isOutage(failure)
        ? message
        : message.replace(formatRootCause(failure), RouteErrorClassifier.describeFailure(failure));
  }

  /** Whether a server cannot be reached. */
  public static boolean isOutage(Throwable failure) {
    return findCause(failure, DataStoreException.class)
        .map(storeError -> storeError.getCategory().isOutage())
        .orElseGet(
            () -> NETWORK_ERRORS.stream().anyMatch(type -> findCause(failure, type).isPresent()));
  }

  /** Returns the first line of the root cause, without passwords and URL tokens. */
  public static String formatRootCause(Throwable failure) {
    Throwable root = ExceptionUtils.getRootCause(failure);
    String message = requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    String firstLine = Secrets.redactUrls(message.lines().findFirst().orElse(""));
    Matcher missing = MISSING_COMPONENT.matcher(message);
    if (missing.lookingAt()) {
      return "the Camel component %1$s is missing. Add it with `spoor add %1$s`, and restart"
          .formatted(missing.group(1));
    }
    return StringUtils.stripEnd(
        ValueFormatter.toSingleLine(StringUtils.abbreviate(firstLine, MAX_MESSAGE_LENGTH)), ". ");
  }
}
