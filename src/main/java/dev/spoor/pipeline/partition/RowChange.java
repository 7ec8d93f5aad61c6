package dev.spoor.pipeline.partition;

import dev.spoor.model.Key;
import dev.spoor.model.partition.ChangeRecord;
import dev.spoor.model.partition.ParkedRecord;
import dev.spoor.model.partition.RecordAddress;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The net effect of a pull's records on one row. */
final class RowChange {
  /** Null if the table has no key, or the record's key is unusable. */
  final @Nullable Key key;

  /** The latest record. */
  ChangeRecord record;

  /**
   * The row's latest values, or null. They remain after a delete, for the jobs that keep deleted
   * rows.
   */
  @Nullable Object @Nullable [] values;

  boolean isDeleted;

  /** Whether the target probably lacks the row. */
  boolean isNew;

  /** The earlier records that have values which {@link #record} leaves out. */
  List<RecordAddress> valueSources = List.of();

  /** Whether a value was taken from the target. */
  boolean usesStoredValues;

  /** Why the change is parked, or empty. */
  String error = "";

  boolean isRetryable = true;

  RowChange(@Nullable Key key, ChangeRecord record) {
    this.key = key;
    this.record = record;
  }

  /** Returns the id under which the change is parked. */
  long computeId() {
    return key == null ? computeId(record) : computeId(key);
  }

  /** An id is negative, so that a search target's cleanup of earlier attempts covers it. */
  static long computeId(Key key) {
    return key.computeDigest() | Long.MIN_VALUE;
  }

  /** The update of a row without a key is a delete and an insert at one address. */
  static long computeId(ChangeRecord record) {
    return computeId(
        new Key(
            "record",
            (long) record.getAddress().partition(),
            record.getAddress().offset(),
            record.isDelete()));
  }

  void rejectForGood(String reason) {
    error = reason;
    isRetryable = false;
  }

  ParkedRecord toParkedRecord() {
    List<RecordAddress> addresses =
        Stream.concat(valueSources.stream(), Stream.of(record.getAddress())).toList();
    return new ParkedRecord(
        computeId(), key == null ? "(no key)" : key.toString(), error, addresses, isRetryable);
  }
}
