package dev.spoor.search;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.ValueFormatter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** The result of a request or of a bulk item. {@code type} is the server's error type, or "". */
public record ResponseStatus(int status, String type, String reason) {
  public static final ResponseStatus OK = new ResponseStatus(200, "", "");

  private static final Pattern INDEXING_PRESSURE =
      Pattern.compile("_operation_bytes=(\\d{1,18}), max_\\w+_bytes=(\\d{1,18})");

  /** The server rejected a whole request. */
  public static final class RequestFailedException extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final transient ResponseStatus status;

    public RequestFailedException(ResponseStatus status) {
      super(status.toString(), null, false, false);
      this.status = status;
    }

    ResponseStatus getStatus() {
      return status;
    }
  }

  static ResponseStatus parseError(int status, JsonNode error) {
    String type = error.path("type").asText();
    if (type.equals("search_phase_execution_exception") && error.path("root_cause").has(0)) {
      return parseError(status, error.path("root_cause").get(0));
    }
    String cause = error.path("caused_by").path("reason").asText();
    String reason = error.isTextual() ? error.asText() : error.path("reason").asText();
    boolean appendCause =
        status == 400 && !reason.contains(cause) && !reason.contains("Preview of");
    return new ResponseStatus(status, type, appendCause ? reason + ": " + cause : reason);
  }

  public boolean isNotFound() {
    return status == 404;
  }

  /** Whether the request had no effect, and a retry may succeed. */
  boolean isBusy() {
    return (status == 429 || status == 503) && !isTooLarge();
  }

  /** Whether the request exceeds the server's size limit, or its entire indexing memory. */
  boolean isTooLarge() {
    Matcher bytes = INDEXING_PRESSURE.matcher(reason);
    while (status == 429 && bytes.find()) {
      if (Long.parseLong(bytes.group(1)) > Long.parseLong(bytes.group(2))) {
        return true;
      }
    }
    return status == 413;
  }

  /** Whether the document caused the error, and not the index. */
  boolean isDocumentError() {
    boolean isIndexError =
        type.matches("index_closed_exception|invalid_.*") || reason.contains("write index");
    return isTooLarge() || (status == 400 && !isIndexError);
  }

  /** Omits the part of {@code reason} that quotes a document's value. */
  @Override
  public String toString() {
    String redacted = reason.replaceFirst("(?s)\\.? Preview of field's value.*", "");
    String detail = StringUtils.abbreviate(ValueFormatter.toSingleLine(redacted), 400);
    return (type.isEmpty() ? "HTTP " + status : type) + (detail.isEmpty() ? "" : ": " + detail);
  }
}
