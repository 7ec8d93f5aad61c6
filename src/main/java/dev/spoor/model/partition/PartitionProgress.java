package dev.spoor.model.partition;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * How far a target has applied one partition.
 *
 * @param offset the offset of the next record to apply
 * @param probe evidence that the target still has the partition's rows: the encoded key of one of
 *     them, or the number of rows if they have no key; empty if there is none
 */
public record PartitionProgress(
    @JsonProperty("offset") long offset, @JsonProperty("probe") String probe) {
  public static PartitionProgress startAt(long offset) {
    return new PartitionProgress(offset, "");
  }
}
