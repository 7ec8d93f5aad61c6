package dev.spoor.source;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * A measurement that only some kinds of source have. {@code spoor status}, the metrics and the
 * status page show it. No field may hold a secret or a row value.
 *
 * @param metric the Prometheus name, such as {@code spoor_retained_wal_bytes}; the suffix {@code
 *     _bytes} or {@code _seconds} selects the display format
 * @param title the display name, such as {@code Retained WAL}; the same for each {@code metric}
 * @param labels what distinguishes the job's gauges of one {@code metric}; summaries add them up
 * @param warning the cause and the fix if {@code value} needs attention, or empty
 */
public record SourceGauge(
    @JsonProperty("metric") String metric,
    @JsonProperty("title") String title,
    @JsonProperty("labels") Map<String, String> labels,
    @JsonProperty("value") long value,
    @JsonProperty("warning") String warning) {
  /** Returns the title, the labels and the value, such as {@code Retained WAL: 1.5 GB}. */
  public String formatLine() {
    String subject =
        labels.isEmpty() ? "" : " (" + String.join(", ", new TreeMap<>(labels).values()) + ")";
    return title + subject + ": " + formatValue();
  }

  private String formatValue() {
    if (!metric.endsWith("_bytes")) {
      return value + (metric.endsWith("_seconds") ? " s" : "");
    }
    int exponent =
        value < 1024 ? 1 : Math.min(4, (Long.SIZE - 1 - Long.numberOfLeadingZeros(value)) / 10);
    return String.format(
        Locale.ROOT, "%.1f %cB", value / Math.pow(1024, exponent), "kMGT".charAt(exponent - 1));
  }
}
