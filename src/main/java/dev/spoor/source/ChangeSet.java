package dev.spoor.source;

import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The changes of a source after an offset.
 *
 * @param changedKeys the keys whose rows must be read again, by table
 * @param rowEvents the changed rows of the tables for which the source has rows instead of keys
 * @param tablesToReconcile the tables whose changes the source cannot list
 * @param nextOffset the offset to commit together with these changes
 * @param consumedCommits the commit hashes, or the ledger cursor, to record in the target's {@code
 *     pulls} table
 */
public record ChangeSet(
    Map<TableName, ChangedKeys> changedKeys,
    Map<TableName, RowEvents> rowEvents,
    Set<TableName> tablesToReconcile,
    Offset nextOffset,
    List<String> consumedCommits,
    Acknowledgement acknowledgement) {
  public static final ChangeSet NONE =
      new ChangeSet(Map.of(), Set.of(), Offset.START, Acknowledgement.NONE);

  public ChangeSet(
      Map<TableName, ChangedKeys> changedKeys,
      Set<TableName> tablesToReconcile,
      Offset nextOffset,
      Acknowledgement acknowledgement) {
    this(changedKeys, Map.of(), tablesToReconcile, nextOffset, List.of(), acknowledgement);
  }
}
