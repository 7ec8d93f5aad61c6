package dev.spoor.pipeline;

import dev.spoor.error.RouteException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Describes the exception of a user's route without its message, which may hold row values. */
final class RouteErrorClassifier {
  /** By the simple name of an exception class, since this package does not know Camel's. */
  private static final Map<String, String> CAUSES =
      Map.ofEntries(
          Map.entry("NullPointerException", "a value is null"),
          Map.entry("NumberFormatException", "a value is not a number"),
          Map.entry("DateTimeParseException", "a value is not a date or a time"),
          Map.entry("ArithmeticException", "a calculation fails"),
          Map.entry("IndexOutOfBoundsException", "an index is out of bounds"),
          Map.entry("ClassCastException", "a value has an unexpected type"),
          Map.entry("TypeConversionException", "a value cannot be converted"),
          Map.entry("NoTypeConversionAvailableException", "a value cannot be converted"),
          Map.entry("InvalidPayloadException", "the body has an unexpected type"),
          Map.entry("JsonParseException", "a value is not valid JSON"),
          Map.entry("PredicateValidationException", "a validate step rejects the message"),
          Map.entry("MethodNotFoundException", "a method does not exist"),
          Map.entry("NoSuchBeanException", "a bean does not exist"),
          Map.entry("NoSuchEndpointException", "a Camel component is missing"),
          Map.entry(
              "DirectConsumerNotAvailableException", "a route that it calls is missing or stopped"),
          Map.entry("GenericFileOperationFailedException", "a file cannot be written"));

  private static final Pattern HTTP_STATUS =
      Pattern.compile("^HTTP operation failed .* with statusCode: (\\d{3})");

  private RouteErrorClassifier() {}

  /** Returns the kind of the cause, its exception class and the failing step, as far as known. */
  static String describeFailure(Throwable failure) {
    Throwable root = ExceptionUtils.getRootCause(failure);
    Optional<String> cause =
        HTTP_STATUS
            .matcher(String.valueOf(root.getMessage()))
            .results()
            .map(status -> "a server answers with the HTTP status " + status.group(1))
            .findFirst()
            .or(
                () ->
                    ErrorFormatter.findCause(failure, SQLException.class)
                        .map(
                            error ->
                                "a SQL statement fails with the SQLSTATE " + error.getSQLState()))
            .or(
                () ->
                    ExceptionUtils.stream(failure)
                        .flatMap(
                            link -> Stream.ofNullable(CAUSES.get(link.getClass().getSimpleName())))
                        .reduce((outer, inner) -> inner));
    return RouteException.findStep(failure).map(step -> "at " + step + ", ").orElse("")
        + cause.map(text -> text + ": ").orElse("it throws ")
        + root.getClass().getSimpleName()
        + " (see the log)";
  }
}
