package dev.spoor.sink.endpoint;

import dev.spoor.context.Clock;
import dev.spoor.context.IsolationBudget;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Batch;
import dev.spoor.model.Operation;
import dev.spoor.sink.TargetTable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Turns one pull's batches into events, and sends each once its keys are in the delivery log. */
final class EventWriter {
  /** The pull's part of the {@link DeliveryLog}. */
  interface Log {
    /** Returns the position of the latest entry, or 0. */
    long getPosition();

    /** Returns a number that changes when the positions start again. */
    long getProducerId();

    /** Commits the events of one batch, and advances the position past them. */
    void commitEntry(EndpointTable table, Operation operation, List<StoredRow> rows);
  }

  private final EndpointSinkPlan plan;
  private final EventTransport transport;
  private final EventSender sender;
  private final TableStateWriter tableStates;
  private final Log log;
  private final Clock clock;
  private final Map<TargetTable, IsolationBudget> budgets = new HashMap<>();

  // These hold the tables' registered names.
  private final Set<String> tablesToReconcile = new HashSet<>();
  private final Set<String> loadingTables;

  EventWriter(
      EndpointSinkPlan plan,
      EventTransport transport,
      EventSender sender,
      TableStateWriter tableStates,
      Log log,
      Clock clock) {
    this.plan = plan;
    this.transport = transport;
    this.sender = sender;
    this.tableStates = tableStates;
    this.log = log;
    this.clock = clock;
    this.loadingTables = tableStates.listTablesWithoutFingerprint();
  }

  /** Returns the registered names of the tables that the next pull must reconcile. */
  Set<String> getTablesToReconcile() {
    return tablesToReconcile;
  }

  void writeBatch(EndpointTable table, DeliveredRowStore store, Batch batch) {
    if (table.hasKey()) {
      sendRows(
          table,
          table.getsEveryChange()
              ? new ChangeTracker(table, store)
              : new KeyedTracker(table, store),
          batch);
      return;
    }
    // Row images must be counted once, so a reconcile follows unless this pull completes.
    tableStates.invalidateFingerprint(table.getRegistration().name());
    for (Batch part :
        table.getsEveryChange() ? KeylessTracker.splitChanges(table, batch) : List.of(batch)) {
      sendRows(table, new KeylessTracker(table, store), part);
    }
  }

  private void sendRows(EndpointTable table, DeliveryTracker tracker, Batch batch) {
    String name = table.getRegistration().name();
    Operation operation = batch.getOperation();
    boolean readsStore = operation == Operation.DELETE || !table.hasKey();
    if (readsStore) {
      sender.flushEvents();
    }
    tracker
        .createEvents(batch, clock.now())
        .forEach(
            (action, events) -> {
              List<EncodedRow> rows =
                  tableStates.parkRows(table, operation, events, EncodedRow.listErrors(events));
              Consumer<Map<Integer, String>> recorder =
                  reasons -> {
                    List<EncodedRow> accepted =
                        tableStates.parkRows(table, operation, rows, reasons);
                    tracker.recordEvents(operation, accepted);
                    if (table.getsEveryChange()) {
                      tableStates.clearAcceptedChanges(table, accepted);
                    }
                  };
              if (rows.isEmpty() || (action == Operation.DELETE && table.withholdsDeletes())) {
                if (table.getsEveryChange()) {
                  // An earlier batch may have the same keys.
                  sender.flushEvents();
                }
                recorder.accept(Map.of());
                return;
              }
              EventBatch eventBatch = createEventBatch(table, action, rows);
              checkStateIsNotLost(eventBatch);
              log.commitEntry(table, operation, rows.stream().map(tracker::createLogRow).toList());
              sender.sendEvents(eventBatch, !readsStore, recorder);
            });
    if (tracker.needsReconcile()) {
      tablesToReconcile.add(name);
    }
  }

  /** The batch gets the next position. In a history, each event gets its own. */
  private EventBatch createEventBatch(
      EndpointTable table, Operation action, List<EncodedRow> rows) {
    EventFormat format = table.getEncoder().getFormat();
    var origin = new EventFormat.Origin(log.getPosition() + 1, clock.now(), log.getProducerId());
    IsolationBudget budget =
        budgets.computeIfAbsent(
            table, unused -> IsolationBudget.create(clock, table.retriesRowsByKey()));
    if (table.getsEveryChange()) {
      return new EventBatch(
          table,
          action,
          rows,
          budget,
          i -> format.wrapChange(rows.get(i), origin.advancePosition(i)));
    }
    boolean isLoad = loadingTables.contains(table.getRegistration().name());
    var envelope = format.createEnvelope(action, isLoad, origin);
    return new EventBatch(table, action, rows, budget, i -> envelope.wrapRow(rows.get(i)));
  }

  /**
   * A ledger or Dolt has no queue of the job, by which a lost state could be told from a new job.
   */
  private void checkStateIsNotLost(EventBatch batch) {
    if (log.getPosition() == 0
        && plan.requiresUnusedDestination()
        && transport.hasEarlierEvents(batch)) {
      throw new ConfigurationException(
          "the job's state is missing from %s, while %s has events, so deletes could be lost"
              .formatted(plan.stateAddress(), batch.getDestination()),
          "Restore the state, or run with --adopt to send every row again.");
    }
  }
}
