package dev.spoor.pipeline.partition;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.pipeline.PreparedPull;
import dev.spoor.pipeline.PreparedPull.Write;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionTransaction.Rejection;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.TargetTable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Turns the changes of one table into rows for its sink, and traces the rejected rows back to them.
 */
final class ChangeWriter {
  private final TopicTable table;
  private final TargetTable target;
  private final RowTransform transform;
  private final List<Row> inserts = new ArrayList<>();
  private final List<Row> updates = new ArrayList<>();
  private final List<Row> deletes = new ArrayList<>();
  private final List<RowChange> keyedChanges = new ArrayList<>();

  /** For a table without a key, each row that is sent with its change. */
  private final List<Map.Entry<Row, RowChange>> unkeyedRows = new ArrayList<>();

  ChangeWriter(TopicTable table, RowTransform transform) {
    this.table = table;
    this.target = table.table();
    this.transform = transform;
  }

  void addChanges(List<RowChange> changes) {
    if (!table.hasKey()) {
      changes.stream()
          .filter(change -> change.values != null && change.error.isEmpty())
          .forEach(this::addUnkeyedChange);
      return;
    }
    changes.stream().filter(change -> change.key != null).forEach(keyedChanges::add);
    Set<Key> droppedKeys = new HashSet<>();
    for (boolean isNew : List.of(true, false)) {
      List<Row> rows =
          keyedChanges.stream()
              .filter(change -> change.values != null && change.isNew == isNew)
              .map(change -> Row.of(requireNonNull(change.values)))
              .toList();
      (isNew ? inserts : updates)
          .addAll(transformRows(rows, key -> droppedKeys.add(target.normalizeKey(Key.of(key)))));
    }
    for (RowChange change : keyedChanges) {
      Key key = requireNonNull(change.key);
      change.isDeleted |= !droppedKeys.isEmpty() && droppedKeys.contains(target.normalizeKey(key));
      if (change.isDeleted && table.followsDeletes()) {
        deletes.add(key);
      }
    }
  }

  /** The steps get each row alone, since no key connects their output to their input. */
  private void addUnkeyedChange(RowChange change) {
    if (change.isDeleted && !target.deletesByValue()) {
      change.error =
          "the table has no key and has triggers in the target, so a row cannot be deleted by its values";
      return;
    }
    for (Row row : transformRows(List.of(Row.of(requireNonNull(change.values))), key -> {})) {
      Row sent = change.isDeleted ? target.toStoredRow(row) : row;
      (change.isDeleted ? deletes : inserts).add(sent);
      unkeyedRows.add(Map.entry(sent, change));
    }
  }

  private List<Row> transformRows(List<Row> rows, Consumer<Row> onDropped) {
    try {
      return rows.isEmpty() ? rows : PreparedPull.transformRows(transform, target, rows, onDropped);
    } catch (SchemaChangeRequiredException e) {
      if (e.getColumns().isEmpty()) {
        throw new ConfigurationException(
                "the steps change the key of "
                    + target.getSourceName()
                    + " or add rows, which needs the source's SQL, and the source is Kafka",
                "Return at most one row for each, with its key.")
            .attributeTo(target.getSourceName().toString());
      }
      throw e;
    }
  }

  List<Write> listUpserts() {
    return Stream.concat(
            createWrite(Operation.INSERT, inserts), createWrite(Operation.UPDATE, updates))
        .toList();
  }

  List<Write> listDeletes() {
    return createWrite(Operation.DELETE, deletes).toList();
  }

  private Stream<Write> createWrite(Operation operation, List<Row> rows) {
    return rows.isEmpty() ? Stream.empty() : Stream.of(new Write(target, operation, rows::forEach));
  }

  /** Sets the error of the change behind each of {@code rejections}. */
  void markRejected(List<Rejection> rejections) {
    if (rejections.isEmpty()) {
      return;
    }
    Map<Object, Deque<RowChange>> candidates = new HashMap<>();
    keyedChanges.forEach(
        change ->
            candidates
                .computeIfAbsent(
                    target.normalizeKey(requireNonNull(change.key)), id -> new ArrayDeque<>(1))
                .add(change));
    unkeyedRows.forEach(
        entry ->
            candidates
                .computeIfAbsent(
                    identifyRow(entry.getKey(), entry.getValue().isDeleted),
                    id -> new ArrayDeque<>(1))
                .add(entry.getValue()));
    for (Rejection rejection : rejections) {
      Deque<RowChange> matches =
          candidates.get(identifyRow(rejection.row(), rejection.operation() == Operation.DELETE));
      if (matches == null) {
        throw new ConfigurationException(
                "the target rejected a row of "
                    + target.getSourceName()
                    + " that no record has: "
                    + rejection.reason(),
                "Check that the job's steps keep each row's key.")
            .attributeTo(target.getSourceName().toString());
      }
      // Equal rows without a key are rejected one by one, and keys that the target cannot tell
      // apart together.
      for (RowChange change :
          table.hasKey() ? matches : Optional.ofNullable(matches.poll()).stream().toList()) {
        change.error = change.error.isEmpty() ? rejection.reason() : change.error;
      }
    }
  }

  private Object identifyRow(Row row, boolean isDelete) {
    if (table.hasKey()) {
      return target.normalizeKey(isDelete ? Key.of(row) : Key.of(row, target.keyIndexes()));
    }
    return List.of(isDelete, target.toComparableRow(isDelete ? row : target.toStoredRow(row)));
  }
}
