package dev.spoor.sink.endpoint;

import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Key;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import dev.spoor.state.sql.UnconfirmedEventStore;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Repairs what a failed pull may have left in the endpoint. The next pull sends its rows again. The
 * events that were in flight can arrive even later, so their rows are sent again at growing
 * intervals if they have changed since.
 */
record DeliveryRecovery(DeliveryLog log, EndpointSinkPlan plan, TableStateWriter tableStates) {
  private static final Logger LOG = LoggerFactory.getLogger(DeliveryRecovery.class);

  /** One batch can be in flight while the next is logged. The endpoint confirmed all others. */
  private static final int MAX_IN_FLIGHT_BATCH_COUNT = 2;

  /** Records that the events of {@code entries} may or may not have arrived. */
  void recoverEntries(List<DeliveryLog.Entry> entries) {
    for (int i = 0; i < entries.size(); i++) {
      DeliveryLog.Entry entry = entries.get(i);
      TableRegistration stored = tableStates.findRegistration(entry.name());
      if (stored == null) {
        continue;
      }
      List<StoredRow> rows = log.readRows(entry);
      markUnknown(stored, rows);
      if (entry.hasLostChanges()) {
        tableStates.invalidateFingerprint(stored.name());
      } else if (i >= entries.size() - MAX_IN_FLIGHT_BATCH_COUNT
          && plan.findTable(stored.name()).filter(EndpointTable::getsEveryChange).isEmpty()) {
        getEventStore().addEvents(stored.name(), rows.stream().map(StoredRow::toEvent).toList());
      }
    }
  }

  private void markUnknown(TableRegistration stored, List<StoredRow> rows) {
    DeliveredRowStore store = openRowStore(stored.name());
    if (stored.storedSchema().key().isEmpty()) {
      KeylessTracker.markUnknown(store, rows);
      tableStates.invalidateFingerprint(stored.name());
    } else {
      store.saveRows(rows.stream().map(row -> row.withHash(StoredRow.UNKNOWN_HASH)).toList(), true);
    }
  }

  /**
   * Has the rows sent again whose state a due event would overwrite.
   *
   * @return whether any event was due, so that there is something to commit
   */
  boolean checkDueEvents() {
    Map<String, List<Key>> dueEvents = getEventStore().takeDueEvents();
    dueEvents.forEach(
        (name, events) ->
            plan.findTable(name)
                .filter(table -> !table.getsEveryChange())
                .ifPresent(
                    table ->
                        resendChangedRows(
                            table, events.stream().map(StoredRow::fromEvent).toList())));
    return !dueEvents.isEmpty();
  }

  private void resendChangedRows(EndpointTable table, List<StoredRow> events) {
    String name = table.getRegistration().name();
    DeliveredRowStore store = openRowStore(name);
    List<StoredRow> outdated =
        table.hasKey()
            ? new KeyedTracker(table, store).listOutdatedEvents(events)
            : new KeylessTracker(table, store).listOutdatedEvents(events);
    if (outdated.isEmpty()) {
      return;
    }
    markUnknown(table.getRegistration(), outdated);
    if (table.requiresFullComparison()) {
      tableStates.invalidateFingerprint(name);
    } else {
      tableStates.addUntriedKeys(table, outdated.stream().map(StoredRow::key).toList());
    }
  }

  /**
   * Makes the unconfirmed events due if another replica has changed {@code stateVersion}. Call
   * after a failed pull, once none of its batches is in flight.
   */
  static void reportLateEvents(ConnectionPool pool, String jobName, long stateVersion) {
    try (JdbcSession session = pool.openSession()) {
      if (new StateTables(session, jobName)
          .loadJob()
          .filter(state -> state.stateVersion() != stateVersion)
          .isPresent()) {
        new UnconfirmedEventStore(session, jobName).makeEventsDue();
      }
    } catch (DataStoreException e) {
      LOG.info(
          "{}: cannot check whether another replica took over during the failed pull: {}",
          jobName,
          e.getReason());
    }
  }

  private UnconfirmedEventStore getEventStore() {
    return new UnconfirmedEventStore(log.session(), log.job());
  }

  private DeliveredRowStore openRowStore(String name) {
    return new DeliveredRowStore(
        log.session(),
        name,
        plan.findTable(name)
            .<UnaryOperator<Key>>map(table -> table::normalizeKey)
            .orElse(UnaryOperator.identity()));
  }
}
