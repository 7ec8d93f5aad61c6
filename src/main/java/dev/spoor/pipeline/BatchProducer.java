package dev.spoor.pipeline;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.Clock;
import dev.spoor.context.IsolationBudget;
import dev.spoor.io.RowBatcher;
import dev.spoor.io.RowSource;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Batch;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.SourceSnapshot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Turns a pull's tasks into commands: writes with parents first, then deletes. */
record BatchProducer(
    RowTransform transform,
    PullResources resources,
    LoadSettings loadSettings,
    PrefetchIterator.Output<WriteCommand> output) {
  /** One task's rows. After a reconcile, the inserts and updates are already transformed. */
  private static final class TableWork {
    final TableTask task;
    final TargetTable table;
    final SpillableRowBuffer deletedKeys;
    final IsolationBudget budget;
    RowSource allRows = RowSource.EMPTY;
    RowSource inserts = RowSource.EMPTY;
    RowSource updates = RowSource.EMPTY;
    List<Row> keysToDeleteFirst = List.of();
    boolean replacesAllRows;
    boolean isBuffered;

    TableWork(TableTask task, SpillableRowBuffer deletedKeys, Clock clock) {
      this.task = task;
      this.budget =
          IsolationBudget.create(
              clock, task.table().retriesRowsByKey() && !(task instanceof TableTask.ApplyEvents));
      this.table = task.table();
      this.deletedKeys = deletedKeys;
    }
  }

  /** Reads the target only before the first command, while no other thread uses the transaction. */
  void produceCommands(List<TableTask> tasks) {
    if (!tasks.isEmpty() && tasks.get(0) instanceof TableTask.AppendHistory) {
      HistoryAppender.produceCommands(
          tasks.stream().map(task -> ((TableTask.AppendHistory) task).appender()).toList(),
          resources,
          output);
      return;
    }
    SourceSnapshot snapshot = resources.snapshot();
    List<TableWork> workList = new ArrayList<>(tasks.stream().map(this::createWork).toList());
    boolean buffered = !tasks.isEmpty() && snapshot.blocksWriters();
    if (buffered) {
      // Buffer the rows, so that the application's writes never wait for the target.
      for (TableWork work : workList) {
        work.allRows = resources.spillManager().createBuffer(work.allRows);
        bufferInserts(work);
        work.updates = resources.spillManager().createBuffer(work.updates);
      }
      snapshot.close();
    }
    // A TRUNCATE of a table that is still to be read fails the pull, and an application may repeat
    // it often. So tables that were empty in the last pull are read first, and then the small ones.
    workList.stream()
        .filter(work -> !buffered && tasks.size() > 1 && isReload(work.task))
        .forEach(this::bufferInserts);
    workList.stream()
        .filter(work -> work.task instanceof TableTask.Reconcile)
        .sorted(Comparator.comparing(work -> work.table.mapping().table().estimatedRowCount()))
        .forEach(work -> findDifferences(work, !buffered));
    if (!buffered && tasks.stream().anyMatch(TableTask::isLarge)) {
      snapshot.releaseLocks();
    }
    try (snapshot) {
      workList.forEach(work -> selectSender(work).sendWrites(work));
    }
    Collections.reverse(workList);
    workList.forEach(this::sendDeletes);
  }

  private BatchProducer selectSender(TableWork work) {
    return work.task instanceof TableTask.Load
        ? new BatchProducer(
            transform, resources, loadSettings, new YieldingOutput(output, resources, work.table))
        : this;
  }

  private void bufferInserts(TableWork work) {
    work.inserts = resources.spillManager().createBuffer(work.inserts);
    work.isBuffered = true;
  }

  private boolean isReload(TableTask task) {
    return (task instanceof TableTask.Load || task instanceof TableTask.BeginLoad)
        && !resources.transaction().getTableState(task.table()).fingerprint().isEmpty();
  }

  private TableWork createWork(TableTask task) {
    TableWork work =
        new TableWork(
            task, resources.spillManager().createBuffer(), resources.context().getClock());
    SourceSnapshot snapshot = resources.snapshot();
    TableMapping mapping = work.table.mapping();
    if (!(task instanceof TableTask.ApplyEvents)) {
      // Any use of a log's snapshot opens it.
      snapshot.setIsolationBudget(mapping, work.budget);
    }
    if (task instanceof TableTask.LookUpKeys lookup) {
      work.inserts = lookUpRows(work, lookup.selectKeys(lookup.keys().getInsertedKeys()));
      work.updates = lookUpRows(work, lookup.selectKeys(lookup.keys().getOtherKeys()));
    } else if (task instanceof TableTask.BeginLoad load && load.firstRange() != null) {
      work.inserts =
          consumer -> snapshot.scanRange(mapping, requireNonNull(load.firstRange()), consumer);
    } else if (task instanceof TableTask.Load) {
      work.inserts = consumer -> snapshot.scanRows(mapping, consumer);
    } else if (task instanceof TableTask.Reconcile) {
      work.allRows = consumer -> snapshot.scanRows(mapping, consumer);
    }
    return work;
  }

  /** Reading the result adds each key without a row to {@code work.deletedKeys}: read it once. */
  private RowSource lookUpRows(TableWork work, RowSource keys) {
    return consumer ->
        keys.forEachBatch(
            batch -> lookUpBatch(work, batch.stream().map(Key::of).toList(), consumer));
  }

  private void lookUpBatch(TableWork work, List<Key> keys, Consumer<Row> consumer) {
    TableMapping mapping = work.table.mapping();
    int[] keyIndexes = mapping.getKeyIndexes();
    boolean inexact = mapping.table().hasInexactKey();
    // Under an inexact collation, several keys can match one row.
    Collection<Key> existingKeys = inexact ? new HashSet<>() : new ArrayList<>(keys.size());
    Consumer<Row> collector =
        row -> {
          if (existingKeys.add(Key.of(row, keyIndexes))) {
            consumer.accept(row);
          }
        };
    resources.snapshot().lookUpRows(mapping, keys, collector);
    if (inexact || existingKeys.size() != keys.size()) {
      boolean normalized =
          work.table.isByteIdentical()
              && !inexact
              && mapping.table().listKeyColumns().stream()
                  .allMatch(column -> column.getCategory() == TypeCategory.INTEGER);
      UnaryOperator<Key> normalize = normalized ? key -> key : work.table::normalizeKey;
      Set<Key> normalizedKeys = new HashSet<>(2 * existingKeys.size());
      existingKeys.forEach(key -> normalizedKeys.add(normalize.apply(key)));
      keys.stream()
          .filter(key -> !normalizedKeys.contains(normalize.apply(key)))
          .forEach(work.deletedKeys);
    }
  }

  private void findDifferences(TableWork work, boolean nativeRows) {
    TargetTable table = work.table;
    RowSource rows =
        new TransformExecutor(transform, table, work.budget).transformRows(work.allRows);
    SpillableRowBuffer inserts = resources.spillManager().createBuffer();
    SpillableRowBuffer updates = resources.spillManager().createBuffer();
    Consumer<Row> onExtra =
        row -> {
          if (table.keyIndexes().length > 0) {
            work.deletedKeys.accept(Key.of(row, table.keyIndexes()));
          } else if (table.mapping().deletePolicy() instanceof DeletePolicy.Apply) {
            work.deletedKeys.accept(table.toComparableRow(row));
          }
        };
    NullKeyRows nullKeyRows = new NullKeyRows(table);
    boolean appliesDeletes = table.mapping().deletePolicy() instanceof DeletePolicy.Apply;
    var handler =
        new TableDiffer.DiffHandler(
            inserts,
            (row, unused) -> updates.accept(row),
            appliesDeletes ? nullKeyRows.filterExtraRows(onExtra) : onExtra);
    long sourceRowCount =
        new TableDiffer(resources.context(), table, nativeRows)
            .compareRows("comparing", rows, resources.transaction(), handler);
    work.replacesAllRows =
        NetRowEvents.shouldReplaceAllRows(table, work.deletedKeys.getRowCount(), sourceRowCount);
    work.inserts = work.replacesAllRows ? rows : nullKeyRows.addDeletedRows(inserts, rows);
    work.keysToDeleteFirst = nullKeyRows.listKeysToDelete();
    work.updates = updates;
  }

  private void sendWrites(TableWork work) {
    TableTask task = work.task;
    TargetTable table = work.table;
    boolean isLoad = task instanceof TableTask.Load || task instanceof TableTask.BeginLoad;
    boolean isReconcile = task instanceof TableTask.Reconcile;
    if (isLoad
        || isReconcile
        || (task instanceof TableTask.LookUpKeys lookup && lookup.retriesRejectedRows())) {
      output.accept(new WriteCommand.ClearRejectedRows(table));
    }
    if (!work.keysToDeleteFirst.isEmpty()) {
      List<String> key = Arrays.stream(table.keyIndexes()).mapToObj(table.columns()::get).toList();
      output.accept(
          new WriteCommand.RouteBatch(
              new Batch(
                  table.getSourceName(), Operation.DELETE, key, work.keysToDeleteFirst, null)));
    }
    if (work.replacesAllRows) {
      output.accept(new WriteCommand.DeleteAllRows(table));
    }
    var executor =
        new TransformExecutor(isReconcile ? RowTransform.NONE : transform, table, work.budget);
    Clock clock = resources.context().getClock();
    Consumer<Row> onDropped = isLoad ? key -> {} : work.deletedKeys;
    try (var progress =
        new ProgressReporter(resources.context(), isLoad ? "loading" : "writing", table, 0)) {
      BiFunction<Operation, List<Row>, Optional<WriteCommand>> createCommand =
          (operation, rows) -> {
            long startNanos = clock.nanoTime();
            List<Row> transformed = executor.transformBatch(rows, onDropped);
            progress.addRows(rows.size());
            if (isLoad) {
              loadSettings.awaitRate(clock, startNanos, rows.size());
            }
            return WriteCommand.routeRows(table, operation, transformed, null);
          };
      if (task instanceof TableTask.Load load
          && load.segmented()
          && !work.isBuffered
          && new SegmentedScan(clock, resources.snapshot(), table)
              .sendRows(
                  new ScanSender(
                      clock,
                      table,
                      1,
                      output,
                      rows -> createCommand.apply(Operation.INSERT, rows)))) {
        return;
      }
      Function<Operation, RowBatcher> createBatcher =
          operation ->
              new RowBatcher(
                  !table.isByteIdentical(),
                  rows -> createCommand.apply(operation, rows).ifPresent(output));
      RowBatcher inserts = createBatcher.apply(Operation.INSERT);
      RowBatcher updates = createBatcher.apply(Operation.UPDATE);
      inserts.batchAll(work.inserts);
      updates.batchAll(work.updates);
      if (task instanceof TableTask.ApplyEvents apply) {
        BiConsumer<Operation, Row> dispatcher =
            (operation, row) -> {
              switch (operation) {
                case INSERT -> inserts.accept(row);
                case UPDATE -> updates.accept(row);
                case DELETE -> work.deletedKeys.accept(row);
              }
            };
        apply.events().readEvents(table.mapping(), dispatcher);
        inserts.flush();
        updates.flush();
      }
    }
  }

  private void sendDeletes(TableWork work) {
    if (work.replacesAllRows) {
      return;
    }
    TargetTable table = work.table;
    List<String> columns =
        table.keyIndexes().length == 0
            ? table.columns()
            : Arrays.stream(table.keyIndexes()).mapToObj(table.columns()::get).toList();
    // The target keeps the row under DeletePolicy.Ignore, but no longer lists it as rejected.
    boolean ignored = table.mapping().deletePolicy() instanceof DeletePolicy.Ignore;
    work.deletedKeys.forEachBatch(
        keys -> {
          Batch batch = new Batch(table.getSourceName(), Operation.DELETE, columns, keys, null);
          output.accept(
              ignored
                  ? new WriteCommand.ClearRejectedKeys(batch)
                  : new WriteCommand.RouteBatch(batch));
        });
  }
}
