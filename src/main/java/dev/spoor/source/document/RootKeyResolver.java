package dev.spoor.source.document;

import dev.spoor.config.DocumentNode;
import dev.spoor.io.RowSource;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Column;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.SourceSnapshot;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Follows the joins from changed rows up to the keys of their documents. The current rows suffice:
 * if a row on the path had changed, {@code changes} would have its old and new values too.
 */
record RootKeyResolver(SourceSnapshot snapshot, ChangeSet changes, SpillManager spillManager) {
  private static final long MAX_KEY_BYTES = 8 << 20;

  /** Whether a change at or below {@code node} cannot be followed to its documents. */
  boolean requiresReconcile(DocumentNode node) {
    return changes.tablesToReconcile().contains(node.capturedColumns().getEventName())
        || changes.tablesToReconcile().contains(node.mapping().getTableName())
        || node.children().stream()
            .anyMatch(
                child ->
                    requiresReconcile(child) || (isOneWayJoin(node, child) && hasChanges(child)));
  }

  private boolean hasChanges(DocumentNode subtree) {
    return subtree
        .streamNodes()
        .anyMatch(node -> changes.changedKeys().containsKey(node.capturedColumns().getEventName()));
  }

  /**
   * Whether only the child's join columns have inexact equality, so that it cannot find its
   * parents.
   */
  static boolean isOneWayJoin(DocumentNode parent, DocumentNode child) {
    List<Column> childColumns = child.mapping().table().listKeyColumns();
    for (int i = 0; i < childColumns.size(); i++) {
      Column parentColumn =
          parent.capturedColumns().table().getColumn(child.parentColumns().get(i));
      if (JoinLookup.hasInexactEquality(childColumns.get(i))
          && !JoinLookup.hasInexactEquality(parentColumn)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the join values of {@code node}, or the root's keys, below which anything changed. */
  ChangedKeys resolveKeys(DocumentNode node) {
    ChangedKeys keys = new ChangedKeys(spillManager);
    AtomicLong bufferedBytes = new AtomicLong();
    BiConsumer<Row, Operation> addKey =
        (row, operation) -> {
          if (bufferedBytes.addAndGet(keys.addKey(Key.of(row), operation)) > MAX_KEY_BYTES) {
            keys.spillToDisk();
            bufferedBytes.set(0);
          }
        };
    ChangedKeys capturedKeys = changes.changedKeys().get(node.capturedColumns().getEventName());
    if (capturedKeys != null) {
      capturedKeys.getInsertedKeys().forEachRow(key -> addKey.accept(key, Operation.INSERT));
      capturedKeys.getOtherKeys().forEachRow(key -> addKey.accept(key, Operation.UPDATE));
    }
    for (DocumentNode child : node.children()) {
      readParentKeys(child, node, row -> addKey.accept(row, Operation.UPDATE));
    }
    return keys;
  }

  private void readParentKeys(DocumentNode child, DocumentNode parent, Consumer<Row> consumer) {
    RowSource childKeys = resolveKeys(child).getAllKeys();
    TableMapping rows = parent.mapping();
    List<Column> keyColumns = rows.table().listKeyColumns();
    TableMapping parentByJoinColumns =
        new TableMapping(
            parent.capturedColumns().table().withKey(child.parentColumns()),
            keyColumns,
            Column.listNames(keyColumns),
            rows.targetName(),
            rows.where(),
            rows.deletePolicy(),
            rows.origin());
    JoinLookup lookup =
        new JoinLookup(snapshot, parentByJoinColumns, child.mapping().table().listKeyColumns());
    boolean joinsOnParentKey =
        child.parentColumns().equals(parent.capturedColumns().columns())
            && JoinLookup.hasExactEquality(keyColumns);
    childKeys.forEachBatch(
        batch -> {
          List<Key> joinKeys =
              batch.stream().map(Key::of).map(lookup::toJoinKey).filter(Objects::nonNull).toList();
          if (joinsOnParentKey) {
            joinKeys.forEach(consumer);
          } else {
            snapshot.lookUpRows(parentByJoinColumns, joinKeys, consumer);
          }
        });
  }
}
