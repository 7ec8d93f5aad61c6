package dev.spoor.pipeline;

import dev.spoor.context.JobContext;
import dev.spoor.io.RowBatcher;
import dev.spoor.io.RowSource;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Batch;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.HistoryMappings;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.RowChange;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.source.TableChanges;
import dev.spoor.state.Alert;
import dev.spoor.state.TableState;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Appends one pull's changes to one table's history, and numbers them. */
final class HistoryAppender {
  private final HistoryTable table;
  private final TargetTable target;
  private final TableState tableState;
  private final HistoryState state;
  private final TableChanges logged;
  private final HistoryPlanner.@Nullable Comparison comparison;
  private final boolean retries;
  private final HistoryGaps gaps;

  private Consumer<Consumer<ChangeRow>> changes = consumer -> {};
  private @Nullable HistoryComparator comparator;
  private RowSource rejectedRows = RowSource.EMPTY;
  private long position;
  private long rowCount;
  private long incompleteRetryCount;
  private long lastUncommittedPosition;

  /** {@code comparison} is null if the logged changes are all that the history lacks. */
  HistoryAppender(
      HistoryTable table,
      TableState tableState,
      TableChanges logged,
      HistoryPlanner.@Nullable Comparison comparison,
      boolean retries) {
    this.table = table;
    this.target = table.getTarget();
    this.tableState = tableState;
    this.state = HistoryState.of(tableState);
    this.logged = logged;
    this.comparison = comparison;
    this.retries = retries;
    this.gaps = new HistoryGaps(table, state, comparison);
  }

  /** Reads the target only before the first command, while no other thread uses the transaction. */
  static void produceCommands(
      List<HistoryAppender> appenders, PullResources resources, Consumer<WriteCommand> output) {
    SourceSnapshot snapshot = resources.snapshot();
    boolean buffered = snapshot.blocksWriters();
    if (appenders.stream().anyMatch(HistoryAppender::comparesRows)) {
      snapshot.releaseLocks();
    }
    appenders.forEach(appender -> appender.readSource(resources, buffered));
    if (buffered) {
      // The application's writes never wait for the target.
      snapshot.close();
    }
    appenders.forEach(appender -> appender.readTarget(resources));
    appenders.forEach(appender -> appender.sendRows(resources.context(), output));
    snapshot.close();
  }

  TargetTable getTable() {
    return target;
  }

  /** Whether the pull reads all rows of the source's table. */
  boolean comparesRows() {
    return comparison != null;
  }

  /** With {@code buffered}, the source's snapshot is not used afterwards. */
  private void readSource(PullResources resources, boolean buffered) {
    if (comparison == null) {
      changes = consumer -> rowCount = state.rowCount() + table.readChanges(logged, consumer);
    } else {
      SinkReader reader = resources.transaction();
      boolean isFirstLoad =
          !state.isLoaded()
              && state.position() == 0
              && ((tableState.hasHistory() && table.appendsRows()) || reader.isEmpty(target));
      // An endpoint's state store may already have some of the changes.
      boolean isAhead =
          !table.appendsRows()
              && !isFirstLoad
              && (reader.expectsLateWrites() || state.retriedCount() > 0);
      boolean checksChanges =
          table.appendsRows() || !state.isLoaded() || !(isAhead || mayHaveUncommittedRows(reader));
      HistoryMatcher matcher = new HistoryMatcher(table, state, !comparison.hasGap());
      // Steps may give one row different values at different times.
      boolean comparesValues = !table.hasSteps() || comparison.hasGap() || comparison.isRequested();
      var rows =
          new HistoryComparator(
              table,
              matcher,
              new HistoryComparator.Options(checksChanges, comparesValues),
              resources.spillManager());
      String now = RowChange.formatTime(resources.context().getClock().now());
      HistoryComparator.Corrector corrector = gaps.createCorrector(isFirstLoad, isAhead, now);
      if (isFirstLoad) {
        changes = consumer -> loadRows(resources, matcher, rows, now, corrector, consumer);
      } else {
        table.readChanges(logged, rows::addPendingChange);
        rowCount = table.scanRows(resources.snapshot(), rows::addSourceRow);
        comparator = rows;
        changes = consumer -> rows.compareRows(corrector, consumer);
        return;
      }
    }
    if (buffered) {
      SpillableRowBuffer buffer = resources.spillManager().createBuffer();
      changes.accept(change -> buffer.accept(change.packRow()));
      changes = consumer -> buffer.forEachRow(row -> consumer.accept(ChangeRow.unpackRow(row)));
    }
  }

  /** A row with pending changes enters as it was before them. The others need no comparison. */
  private void loadRows(
      PullResources resources,
      HistoryMatcher matcher,
      HistoryComparator rows,
      String now,
      HistoryComparator.Corrector corrector,
      Consumer<ChangeRow> consumer) {
    LongStream.Builder builder = LongStream.builder();
    table.readChanges(logged, change -> builder.add(rows.addPendingChange(change)));
    long[] changedDigests = builder.build().sorted().toArray();
    rowCount =
        table.scanRows(
            resources.snapshot(),
            row -> {
              if (changedDigests.length > 0
                  && Arrays.binarySearch(
                          changedDigests,
                          matcher.identifyRow(table.normalizeRow(row)).computeDigest())
                      >= 0) {
                rows.addSourceRow(row);
              } else {
                consumer.accept(ChangeRow.ofExisting(row, now));
              }
            });
    rows.compareRows(corrector, consumer);
  }

  /** After a table has failed, the other tables' commits leave no trace of its last pull. */
  private boolean mayHaveUncommittedRows(SinkReader transaction) {
    return transaction.expectsLateWrites()
        || (!transaction.rollsBackWrites()
            && tableState.hasHistory()
            && tableState.fingerprint().isEmpty());
  }

  private void readTarget(PullResources resources) {
    SinkTransaction transaction = resources.transaction();
    StoredHistory stored =
        new StoredHistory(table, transaction, mayHaveUncommittedRows(transaction));
    if (comparator == null) {
      stored.findUncommittedRows();
    } else {
      stored.addRows(comparator);
    }
    if (retries) {
      incompleteRetryCount = stored.countIncompleteRejectedRows();
      rejectedRows =
          resources
              .spillManager()
              .createBuffer(
                  consumer -> stored.readRejectedRows(row -> consumer.accept(row.packRow())));
    }
    position = stored.getLastPosition();
    lastUncommittedPosition = stored.getLastUncommittedPosition();
    if (table.appendsRows() && !transaction.rollsBackWrites() && !tableState.hasHistory()) {
      // After a crash, only this position tells the committed rows from this pull's.
      transaction.setTableState(target, "", HistoryState.startAfter(position).toResumePoint(), 0);
      transaction.commitCheckpoint();
      transaction.flushWrites();
    }
  }

  private void sendRows(JobContext context, Consumer<WriteCommand> output) {
    String activity = state.isLoaded() ? "writing" : "loading";
    try (var progress = new ProgressReporter(context, activity, target, 0)) {
      RowBatcher batcher =
          new RowBatcher(
              !target.isByteIdentical(),
              rows -> {
                progress.addRows(rows.size());
                WriteCommand.routeRows(target, Operation.INSERT, rows, null).ifPresent(output);
              });
      // An endpoint cannot roll back, so it deletes each entry once its event is accepted.
      // Those from before the history are keys, which the comparison covers.
      if (table.appendsRows() ? retries : !tableState.hasHistory()) {
        output.accept(new WriteCommand.ClearRejectedRows(target));
      }
      rejectedRows.forEachRow(
          packed -> {
            ChangeRow change = ChangeRow.unpackRow(packed);
            batcher.accept(table.appendsRows() ? change.row() : change);
          });
      changes.accept(
          change -> batcher.accept(table.toTargetRow(change, ++position, comparator == null)));
      batcher.flush();
    }
    RowSource uncommittedKeys =
        consumer ->
            LongStream.rangeClosed(position + 1, lastUncommittedPosition)
                .mapToObj(Key::new)
                .forEach(consumer);
    uncommittedKeys.forEachBatch(
        keys ->
            output.accept(
                new WriteCommand.RouteBatch(
                    new Batch(
                        target.getSourceName(),
                        Operation.DELETE,
                        List.of(HistoryMappings.POSITION),
                        keys,
                        null))));
  }

  /** Returns the table's resume point once its rows are sent. */
  String getResumePoint() {
    Map<String, Long> columnStarts = new TreeMap<>();
    Arrays.stream(table.getValueIndexes())
        .mapToObj(target.columns()::get)
        .forEach(column -> columnStarts.put(column, state.findColumnStart(column)));
    long retriedCount =
        retries ? tableState.rejectedRowCount() : comparison == null ? state.retriedCount() : 0;
    return new HistoryState(
            position, true, rowCount, table.getSettings(), columnStarts, retriedCount)
        .toResumePoint();
  }

  /** Returns the alert for what the history lacks or had to infer, once its rows are sent. */
  Optional<Alert> findGap() {
    return gaps.findAlert(
        logged,
        table.getLostCount()
            + incompleteRetryCount
            + (comparator == null ? 0 : comparator.getIncompleteCount()));
  }
}
