package dev.spoor.sink.search;

import static java.util.concurrent.CompletableFuture.runAsync;
import static java.util.stream.Collectors.toMap;

import dev.spoor.context.Futures;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Batch;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.search.BulkIndexer;
import dev.spoor.search.BulkTransport;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.IndexMetadata;
import dev.spoor.sink.RejectedRowCounts;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.Alert;
import dev.spoor.state.TableState;
import dev.spoor.state.search.JobStateDocument;
import dev.spoor.state.search.SearchJobLock;
import dev.spoor.state.search.SearchStateStore;
import java.sql.Connection;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt at a pull. Documents take effect as they are written. Only the job's offset is
 * committed, and until then the source keeps every changed key.
 */
final class SearchTransaction extends SearchSinkReader implements SinkTransaction {
  private static final Logger LOG = LoggerFactory.getLogger(SearchTransaction.class);
  private static final int MAX_BUFFERED_REJECTIONS = 2000;

  private final SearchStateStore stateStore;
  private final SearchJobLock lock;
  private final BulkIndexer indexer;
  private final Map<TargetTable, TableState> pendingStates = new HashMap<>();
  private final Set<String> writtenIndexes = new HashSet<>();

  /** The tables whose rejected rows are all sent again. */
  private final Set<TargetTable> retriedTables = new HashSet<>();

  /** The tables whose stored count of rejected rows is outdated. */
  private final Set<String> tablesToRecount = new HashSet<>();

  private final List<BulkItem> bufferedRejections = new ArrayList<>();
  private final RejectedRowCounts rejectedCounts = new RejectedRowCounts();
  private final Map<TargetTable, RejectionStreak> streaks = new HashMap<>();
  private boolean mayHaveUntriedRows;
  private CompletableFuture<Void> refresh = CompletableFuture.allOf();

  SearchTransaction(
      SearchStateStore stateStore,
      SearchJobLock lock,
      BulkTransport transport,
      SearchSinkPlan plan) {
    super(stateStore, lock.getInitialDocument(), plan);
    this.stateStore = stateStore;
    this.lock = lock;
    this.indexer = new BulkIndexer(client, transport, lock.getAttempt());
    if (jobDocument.hasUnfinishedAttempt) {
      // The previous attempt may have stored rejected rows without their count.
      for (TargetTable table : plan.getTables()) {
        long count = rejectedRows.countRows(getStateKey(table));
        if (count != getTableState(table).rejectedRowCount()) {
          jobDocument.updateEntry(getStateKey(table), entry -> entry.withRejectedRowCount(count));
          tablesToRecount.add(getStateKey(table));
        }
      }
    }
  }

  @Override
  public boolean expectsLateWrites() {
    return jobDocument.hasUnfinishedAttempt;
  }

  /** A row stays rejected until it is written, since a crash would not roll back its removal. */
  @Override
  public void clearRejectedKeys(Batch batch) {}

  @Override
  public void writeBatch(Batch batch) {
    SearchTargetTable table = plan.getTable(batch.getTableName());
    RejectionStreak streak = streaks.computeIfAbsent(table, unused -> new RejectionStreak());
    List<Row> rows = batch.getRows();
    if (streak.isFlood() && table.retriesRowsByKey() && batch.getOperation() != Operation.DELETE) {
      int sampleSize = Math.min(rows.size(), RejectionStreak.SAMPLE_SIZE);
      sendRows(table, batch, rows.subList(0, sampleSize), streak);
      indexer.flush();
      rows = rows.subList(sampleSize, rows.size());
      if (streak.isFlood()) {
        String reason = streak.getUntriedReason();
        rows.forEach(
            row ->
                recordResult(
                    table, batch.getOperation(), Key.of(row, table.keyIndexes()), row, reason));
        return;
      }
    }
    sendRows(table, batch, rows, streak);
  }

  private void sendRows(
      SearchTargetTable table, Batch batch, List<Row> rows, RejectionStreak streak) {
    boolean isDelete = batch.getOperation() == Operation.DELETE;
    boolean hasRejectedRows = getTableState(table).rejectedRowCount() > 0;
    String writeAlias = IndexMetadata.getWriteAlias(table.getIndexName());
    indexer.setSourceTable(writeAlias, getStateKey(table));
    JsonBuffer buffer = new JsonBuffer();
    for (Row row : rows) {
      lock.checkHeld();
      Key key = isDelete ? Key.of(row) : Key.of(row, table.keyIndexes());
      Consumer<String> listener =
          error -> {
            streak.recordResult(error);
            if (hasRejectedRows || !error.isEmpty()) {
              recordResult(table, batch.getOperation(), key, row, error);
            }
          };
      try {
        String id = table.encodeId(key);
        BulkItem item =
            isDelete ? BulkItem.delete(id) : BulkItem.index(id, table.serializeRow(row, buffer));
        indexer.addItem(writeAlias, item, listener);
      } catch (ValueConversionException e) {
        recordResult(table, batch.getOperation(), key, row, String.valueOf(e.getMessage()));
      }
    }
    writtenIndexes.add(table.getIndexName());
  }

  /** Stores the row as rejected, or deletes its rejection if {@code error} is empty. */
  private void recordResult(
      SearchTargetTable table, Operation operation, Key key, Row row, String error) {
    if (!error.isEmpty()) {
      rejectedCounts.addRow(table.getSourceName(), operation);
    }
    mayHaveUntriedRows |= error.startsWith(InvalidValue.UNTRIED_PREFIX);
    tablesToRecount.add(getStateKey(table));
    Key retryKey =
        table.getsEveryChange() && !error.isEmpty()
            ? ChangeRow.toRejectedKey(table.columns(), row)
            : key;
    bufferedRejections.add(
        rejectedRows.createItem(
            getStateKey(table), table.encodeId(key), key, retryKey, error, lock.getAttempt()));
    if (bufferedRejections.size() >= MAX_BUFFERED_REJECTIONS) {
      flushRejections();
    }
  }

  @Override
  public Map<TargetTable, List<Key>> takeUntriedKeys() {
    Map<TargetTable, List<Key>> keysByTable = new HashMap<>();
    for (TargetTable table : plan.getTables()) {
      if (getTableState(table).rejectedRowCount() > 0) {
        keysByTable.put(table, rejectedRows.takeUntriedKeys(getStateKey(table), lock.getAttempt()));
      }
    }
    keysByTable.values().removeIf(List::isEmpty);
    mayHaveUntriedRows |= !keysByTable.isEmpty();
    return keysByTable;
  }

  @Override
  public boolean mayHaveUntriedRows() {
    return mayHaveUntriedRows;
  }

  private void flushRejections() {
    rejectedRows.writeItems(bufferedRejections, lock.getAttempt());
    bufferedRejections.clear();
  }

  @Override
  public void clearRejectedRows(TargetTable table) {
    if (getTableState(table).rejectedRowCount() > 0) {
      retriedTables.add(table);
    }
  }

  @Override
  public void deleteAllRows(TargetTable table) {
    throw new IllegalStateException("every index has a key");
  }

  @Override
  public void setTableState(
      TargetTable table, String fingerprint, String resumePoint, long loadedRowCount) {
    pendingStates.put(table, new TableState(fingerprint, resumePoint, loadedRowCount, 0));
  }

  /** The checkpoint takes effect a few requests later, so that the server never becomes idle. */
  @Override
  public void commitCheckpoint() {
    Map<TargetTable, TableState> states = Map.copyOf(pendingStates);
    indexer.runAfterPending(() -> lock.updateDocument(prepareStateUpdate(states, false)));
  }

  @Override
  public void flushWrites() {
    indexer.flush();
  }

  /** Stores the rejected rows. Returns the update with their counts and {@code states}. */
  private Consumer<JobStateDocument> prepareStateUpdate(
      Map<TargetTable, TableState> states, boolean isFinal) {
    flushRejections();
    for (TargetTable table : List.copyOf(retriedTables)) {
      // Safe only once all rows were sent again, or in a load that resumes after a crash.
      if (isFinal || states.containsKey(table)) {
        rejectedRows.deleteRowsBefore(getStateKey(table), lock.getAttempt());
        retriedTables.remove(table);
        tablesToRecount.add(getStateKey(table));
      }
    }
    Map<String, Long> counts =
        tablesToRecount.stream().collect(toMap(name -> name, rejectedRows::countRows));
    return document -> {
      states.forEach(
          (table, state) ->
              document.updateEntry(
                  getStateKey(table),
                  entry -> entry.withProgress(table.getSchemaVersion(), state)));
      counts.forEach(
          (name, count) -> document.updateEntry(name, entry -> entry.withRejectedRowCount(count)));
      document.renewStateVersion();
    };
  }

  @Override
  public CommitResult commitChanges(
      Offset offset, Function<RejectedRowCounts, String> formatNotification, boolean caughtUp) {
    indexer.flush();
    Consumer<JobStateDocument> stateUpdate = prepareStateUpdate(pendingStates, true);
    JobContext context = client.getContext();
    if (caughtUp) {
      // Makes the documents searchable before a notification is sent, or the process exits.
      List<String> indexes = List.copyOf(writtenIndexes);
      refresh = runAsync(() -> indexes.forEach(client::refreshIndex), context.getExecutor());
    }
    String notification = formatNotification.apply(rejectedCounts);
    if (!notification.isEmpty()) {
      Futures.join(refresh);
      stateStore.addNotification(lock.getAttempt(), notification);
    }
    boolean tablesChanged =
        !writtenIndexes.isEmpty() || !pendingStates.isEmpty() || !tablesToRecount.isEmpty();
    lock.deferUpdate(document -> document.hasUnfinishedAttempt = false);
    lock.deferUpdate(document -> document.error = "");
    try {
      if (caughtUp || tablesChanged || !offset.equals(jobDocument.offset)) {
        Instant now = context.getClock().now().truncatedTo(ChronoUnit.SECONDS);
        lock.updateDocument(
            document -> {
              stateUpdate.accept(document);
              document.offset = offset;
              document.caughtUpAt = now.toString();
            });
      }
    } catch (RuntimeException e) {
      lock.deferUpdate(document -> document.hasUnfinishedAttempt = true);
      throw e;
    }
    boolean needsAnotherPull = false;
    for (SearchTargetTable table : plan.getTables()) {
      needsAnotherPull |= !table.getAliasPlan().isPublished() && publishIfCaughtUp(table);
    }
    return new CommitResult(rejectedCounts, needsAnotherPull);
  }

  /** Publishes a new index in the pull after its load. Returns whether another pull is needed. */
  private boolean publishIfCaughtUp(SearchTargetTable table) {
    Futures.join(refresh);
    AliasPlan aliasPlan = table.getAliasPlan();
    String name = getStateKey(table);
    if (!jobDocument.getEntry(name).schemaVersion().equals(table.getSchemaVersion())
        || getTableState(table).fingerprint().isEmpty()) {
      return true;
    } else if (aliasPlan.replacesIndex()
        && rejectedRows.countRows(name) > client.countDocuments(table.getIndexName(), MATCH_ALL)) {
      if (plan.warnedAliases.add(aliasPlan.alias())) {
        LOG.warn(
            "the new index for {} rejects most documents, so searches still see the old one, which no longer follows. Fix the job's index mappings.",
            ValueFormatter.toSingleLine(aliasPlan.alias()));
      }
      return false;
    }
    // The empty update fails if the lock is lost.
    lock.updateDocument(document -> {});
    aliasPlan.publishIndex(client);
    lock.updateDocument(document -> document.updateEntry(name, entry -> entry.withAdopting(false)));
    return true;
  }

  /** The commit does not release the lock. */
  @Override
  public boolean reacquireLock() {
    return lock.isHeld();
  }

  @Override
  public Connection getConnection() {
    throw createNoConnectionError();
  }

  static ConfigurationException createNoConnectionError() {
    return new ConfigurationException(
        "the route uses the data source \"target\", and the job's target is a search server",
        "Use the pull's own writers, or an endpoint that needs no connection.");
  }

  @Override
  public void close() {
    try (lock) {
      Futures.join(refresh);
    }
  }

  @Override
  public void saveAlert(Alert alert) {
    stateStore.getAlertStore().saveAlert(alert);
  }
}
