package dev.spoor.source.dolt;

import dev.spoor.error.DataStoreException;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Operation;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.BaseTableChanges;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeyCollector;
import dev.spoor.source.RowEvents;
import dev.spoor.source.SourcePlan;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Reads the changes as one diff from the target's commit to the head, ignoring the commits between.
 */
final class HeadDiffSnapshot extends CommitSnapshot {
  private final List<CapturedColumns> documentCaptures;

  HeadDiffSnapshot(
      JdbcSession session,
      SourcePlan sourcePlan,
      String head,
      Acknowledgement acknowledgement,
      List<CapturedColumns> documentCaptures) {
    super(session, sourcePlan, head, acknowledgement);
    this.documentCaptures = documentCaptures;
  }

  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    return BaseTableChanges.addReconciles(
        sourcePlan.schema(), readTableChanges(since, spillManager));
  }

  private ChangeSet readTableChanges(Offset since, SpillManager spillManager) {
    Offset nextOffset = DoltOffset.advanceTo(since, head);
    if (nextOffset.equals(since)) {
      return new ChangeSet(Map.of(), Set.of(), since, acknowledgement);
    }
    String base = DoltOffset.resolveCommit(session, since);
    Set<TableName> changed = findChangedTables(session, base, head);
    // A view still follows a base table whose own copy has failed.
    changed.removeIf(
        name ->
            sourcePlan.tableErrors().hasFailed(name)
                && sourcePlan.schema().tables().values().stream()
                    .noneMatch(table -> table.baseTables().contains(name)));
    if (base.isEmpty()) {
      return new ChangeSet(Map.of(), Map.of(), changed, nextOffset, List.of(head), acknowledgement);
    }
    Set<TableName> tablesToReconcile = findUndiffableTables(base, changed);
    changed.removeAll(tablesToReconcile);

    Set<CapturedColumns> keyCaptures = new LinkedHashSet<>(documentCaptures);
    Map<TableName, RowEvents> rowEvents = new HashMap<>();
    for (TableMapping mapping : sourcePlan.mappings()) {
      CapturedColumns capture = CapturedColumns.of(mapping.table());
      if (!mapping.where().isEmpty()
          || mapping.columns().stream().anyMatch(Column::isComputed)
          || keyCaptures.contains(capture)) {
        keyCaptures.add(capture);
      } else if (changed.contains(mapping.getTableName())) {
        rowEvents.put(mapping.getTableName(), createRowEvents(base, mapping.table()));
      }
    }
    ChangedKeyCollector keys = new ChangedKeyCollector(spillManager);
    for (CapturedColumns capture : keyCaptures) {
      if (changed.contains(capture.table().name())) {
        readKeys(base, capture, keys.createConsumer(capture.getEventName()));
      }
    }
    List<String> commits = listCommitHashes(base);
    return new ChangeSet(
        keys.getChangedKeys(),
        rowEvents,
        tablesToReconcile,
        nextOffset,
        commits.isEmpty() ? List.of(head) : commits,
        acknowledgement);
  }

  @Override
  public List<String> listUnrecordedCommits(
      ChangeSet changes, Supplier<Set<String>> recordedCommits) {
    Set<String> recorded = recordedCommits.get();
    if (recorded.contains(head)) {
      return changes.consumedCommits();
    } else if (recorded.isEmpty()) {
      return changes.consumedCommits().isEmpty() ? List.of(head) : changes.consumedCommits();
    }
    // Parents are listed first, so the last match is the head of the last complete pull.
    return listCommitHashes("").stream()
        .filter(recorded::contains)
        .reduce((earlier, later) -> later)
        .map(this::listCommitHashes)
        .orElse(List.of(head));
  }

  private List<String> listCommitHashes(String base) {
    return commitReader.listCommits(session, base, head).stream()
        .map(CommitReader.Commit::hash)
        .toList();
  }

  private RowEvents createRowEvents(String base, Table table) {
    return (mapping, consumer) ->
        DataStoreException.runForTable(
            table.name().toString(),
            () ->
                commitReader.readDiff(
                    session,
                    base,
                    head,
                    table.name(),
                    table.key().isEmpty() ? mapping.columns() : table.listKeyColumns(),
                    mapping.columns(),
                    (operation, before, after) ->
                        consumer.accept(
                            operation, operation == Operation.DELETE ? Key.of(before) : after)));
  }

  private void readKeys(String base, CapturedColumns capture, BiConsumer<Key, Operation> consumer) {
    List<Column> columns = capture.toKeyedTable().listKeyColumns();
    commitReader.readDiff(
        session,
        base,
        head,
        capture.table().name(),
        columns,
        columns,
        (operation, before, after) ->
            Stream.of(Key.of(before), Key.of(after))
                .filter(Key::isComplete)
                .forEach(
                    key -> consumer.accept(key, capture.isKey() ? operation : Operation.UPDATE)));
  }

  /** Returns the {@code changed} tables that have an incomplete diff or a new schema. */
  private Set<TableName> findUndiffableTables(String base, Set<TableName> changed) {
    Set<TableName> baseTables = readTableHashes(session, base).keySet();
    Set<TableName> undiffable = new HashSet<>();
    for (TableName name : changed) {
      Table table = sourcePlan.schema().findTable(name).orElse(null);
      if (table != null
          && (!baseTables.contains(name)
              || !commitReader.canDiff(table)
              || !commitReader
                  .readTable(session, name)
                  .schemaVersion()
                  .equals(table.schemaVersion()))) {
        undiffable.add(name);
      }
    }
    commitReader.checkOutCommit(session, head);
    return undiffable;
  }

  @Override
  public boolean rewindTo(Offset offset) {
    String base = DoltOffset.resolveCommit(session, offset);
    if (base.isEmpty()) {
      return false;
    }
    commitReader.checkOutCommit(session, base);
    boolean sameSchema = hasPlannedSchema();
    commitReader.checkOutCommit(session, sameSchema ? base : head);
    return sameSchema;
  }
}
