package dev.spoor.model.partition;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/**
 * A change that was not written. It has no row values: a retry reads them from the topic again.
 *
 * @param id a digest of the row's key, or of the record's address if it has no key
 * @param key the key, for display
 * @param addresses the records that make up the change, the latest last
 * @param retryable false if no retry can succeed, as for a record that cannot be parsed
 */
public record ParkedRecord(
    @JsonProperty("id") long id,
    @JsonProperty("key") String key,
    @JsonProperty("reason") String reason,
    @JsonProperty("addresses") List<RecordAddress> addresses,
    @JsonProperty("retryable") boolean retryable) {
  public RecordAddress findLatestAddress() {
    return addresses.get(addresses.size() - 1);
  }

  /** Returns the reason, preceded by where the record is. */
  public String formatReason(String topic) {
    return "topic " + topic + ", " + findLatestAddress() + ": " + reason;
  }
}
