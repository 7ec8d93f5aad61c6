package dev.spoor.model.partition;

/** What tells the repeat of an event without a key from another event for an equal row. */
public sealed interface EventIdentity {
  /** Returns the name of the connector or the job that sent the event. */
  String sourceName();

  /**
   * An event from spoor, which numbers equal rows from 1 and deletes the highest number first.
   *
   * @param producerId changes when the producing job starts anew
   * @param isUnconfirmed whether an earlier event for this occurrence may or may not have arrived
   */
  record Occurrence(
      String sourceName, long producerId, long rowHash, long number, boolean isUnconfirmed)
      implements EventIdentity {}

  /**
   * An event from a database's log.
   *
   * @param isUnique false if other events can have the position, as the rows of one COPY do
   */
  record LogEntry(String sourceName, long positionHash, boolean isUnique)
      implements EventIdentity {}

  /**
   * A row of a snapshot, all of whose rows have one position.
   *
   * @param isFirst whether it is the table's first row
   */
  record SnapshotRow(String sourceName, long positionHash, boolean isFirst)
      implements EventIdentity {}
}
