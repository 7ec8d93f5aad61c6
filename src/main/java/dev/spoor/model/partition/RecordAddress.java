package dev.spoor.model.partition;

import com.fasterxml.jackson.annotation.JsonProperty;

/** Where a record is in its topic. */
public record RecordAddress(
    @JsonProperty("partition") int partition, @JsonProperty("offset") long offset) {
  @Override
  public String toString() {
    return "partition " + partition + ", offset " + offset;
  }
}
