package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.spoor.config.JobConfig;
import dev.spoor.context.IsolationBudget;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Batch;
import dev.spoor.model.ChangeRow;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.sink.RejectedRowCounts;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.SqlRejectedRowStore;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes one transaction's parked rows and table states, which hold the number of those rows. */
final class TableStateWriter {
  private final JobConfig job;
  private final StateTables stateTables;
  private final Map<String, TableRegistration> registrations;
  private final long stateVersion;
  private final RejectedRowCounts rejectedCounts = new RejectedRowCounts();
  private final Set<String> tablesWithChangedRejections = new HashSet<>();
  private final Set<String> tablesWithTakenKeys = new HashSet<>();
  private boolean mayHaveUntriedRows;

  /**
   * Keeps {@code registrations} current. {@code stateVersion} is that at the transaction's start.
   */
  TableStateWriter(
      JobConfig job,
      StateTables stateTables,
      Map<String, TableRegistration> registrations,
      long stateVersion) {
    this.job = job;
    this.stateTables = stateTables;
    this.registrations = registrations;
    this.stateVersion = stateVersion;
  }

  RejectedRowCounts getRejectedCounts() {
    return rejectedCounts;
  }

  boolean hasUnsavedRejections() {
    return !tablesWithChangedRejections.isEmpty();
  }

  @Nullable TableRegistration findRegistration(String name) {
    return registrations.get(name);
  }

  private TableRegistration getRegistration(EndpointTable table) {
    return requireNonNull(registrations.get(table.getRegistration().name()));
  }

  Set<String> listTablesWithoutFingerprint() {
    return registrations.values().stream()
        .filter(table -> table.state().fingerprint().isEmpty())
        .map(TableRegistration::name)
        .collect(toSet());
  }

  boolean mayHaveUntriedRows() {
    return mayHaveUntriedRows;
  }

  /** Parks {@code keys} until {@link #takeUntriedKeys} returns them. */
  void addUntriedKeys(EndpointTable table, List<Key> keys) {
    String reason = InvalidValue.UNTRIED_PREFIX + "an earlier event may have arrived late";
    saveEntries(table, keys.stream().map(key -> createKeyEntry(table, key, key, reason)).toList());
    mayHaveUntriedRows = true;
  }

  Map<TargetTable, List<Key>> takeUntriedKeys(Collection<EndpointTable> tables) {
    Map<TargetTable, List<Key>> keysByTable = new HashMap<>();
    for (EndpointTable table : tables) {
      TableRegistration stored = getRegistration(table);
      List<Key> keys =
          stored.state().rejectedRowCount() == 0
              ? List.of()
              : stateTables
                  .getRejectedRows()
                  .takeKeys(
                      stored.name(),
                      InvalidValue.UNTRIED_PREFIX,
                      IsolationBudget.UNTRIED_ROWS_PER_PULL);
      if (!keys.isEmpty()) {
        keysByTable.put(table, keys);
        tablesWithTakenKeys.add(stored.name());
        tablesWithChangedRejections.add(stored.name());
        mayHaveUntriedRows = true;
      }
    }
    return keysByTable;
  }

  void clearRejectedKeys(EndpointTable table, Batch batch) {
    TableRegistration stored = getRegistration(table);
    if (tablesWithTakenKeys.remove(stored.name())) {
      // The log lacks those keys, and their cleared entries can commit with a delivery entry.
      invalidateFingerprint(stored.name());
    }
    if (stored.state().rejectedRowCount() > 0
        && !table.requiresFullComparison()
        && !table.getsEveryChange()) {
      List<Long> ids =
          batch.getRows().stream()
              .map(
                  row ->
                      table
                          .normalizeKey(table.extractKey(batch.getOperation(), row))
                          .computeDigest())
              .toList();
      if (stateTables.getRejectedRows().deleteEntries(stored.name(), ids) > 0) {
        tablesWithChangedRejections.add(stored.name());
      }
    }
  }

  /**
   * Also invalidates the table's fingerprint until the pull sets it again. The cleared entries can
   * commit with a log entry, and only a reconcile then finds their rows after a failure.
   */
  void clearRejectedRows(EndpointTable table) {
    TableRegistration stored = getRegistration(table);
    if (stored.state().rejectedRowCount() > 0) {
      stateTables.resetTables(List.of(stored));
      registrations.put(stored.name(), stored.withState(TableState.NEW));
      tablesWithChangedRejections.add(stored.name());
    }
  }

  /** Parks the rows at the indexes that {@code reasons} has, and returns the others. */
  List<EncodedRow> parkRows(
      EndpointTable table,
      Operation operation,
      List<EncodedRow> rows,
      Map<Integer, String> reasons) {
    if (reasons.isEmpty()) {
      return rows;
    }
    List<SqlRejectedRowStore.Entry> entries = new ArrayList<>();
    reasons.forEach(
        (index, reason) -> {
          entries.add(createEntry(table, operation, rows.get(index), job.redact(reason)));
          rejectedCounts.addRow(table.getSourceName(), operation);
          mayHaveUntriedRows |= reason.startsWith(InvalidValue.UNTRIED_PREFIX);
        });
    saveEntries(table, entries);
    return IntStream.range(0, rows.size())
        .filter(i -> !reasons.containsKey(i))
        .mapToObj(rows::get)
        .toList();
  }

  /** Keeps the last of the {@code entries} that share an id. */
  private void saveEntries(EndpointTable table, List<SqlRejectedRowStore.Entry> entries) {
    Map<Long, SqlRejectedRowStore.Entry> entriesById = new LinkedHashMap<>();
    entries.forEach(entry -> entriesById.put(entry.id(), entry));
    stateTables.getRejectedRows().saveEntries(entriesById.values());
    tablesWithChangedRejections.add(table.getRegistration().name());
  }

  private SqlRejectedRowStore.Entry createEntry(
      EndpointTable table, Operation operation, EncodedRow row, String reason) {
    String name = table.getRegistration().name();
    if (table.getsEveryChange()) {
      return createChangeEntry(table, row, reason);
    } else if (!table.hasKey()) {
      // Equal rows need an entry each.
      long id = new Key(stateVersion, rejectedCounts.getTotal()).computeDigest();
      return new SqlRejectedRowStore.Entry(name, id, "(no key)", "", reason);
    }
    Key key = operation == Operation.DELETE ? row.key() : table.extractKey(operation, row);
    return createKeyEntry(table, key, row, reason);
  }

  /** {@code row} identifies the entry if {@code key} is incomplete. */
  private static SqlRejectedRowStore.Entry createKeyEntry(
      EndpointTable table, Key key, Row row, String reason) {
    long id = (key.isComplete() ? table.normalizeKey(key) : row).computeDigest();
    String encodedKey = table.requiresFullComparison() ? "" : key.encode();
    return new SqlRejectedRowStore.Entry(
        table.getRegistration().name(), id, key.toString(), encodedKey, reason);
  }

  private static SqlRejectedRowStore.Entry createChangeEntry(
      EndpointTable table, EncodedRow row, String reason) {
    if (!(row.row() instanceof EncodedChange encoded)) {
      throw new ConfigurationException(
          "the endpoint rejects the delete of a row of %s, which has no key: %s"
              .formatted(table.getSourceName(), reason),
          "Let the endpoint accept it, or set `deletes: ignore`.");
    }
    ChangeRow change = encoded.change();
    long id =
        change.rejectedId() == 0
            ? ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE)
            : change.rejectedId();
    return new SqlRejectedRowStore.Entry(
        table.getRegistration().name(),
        id,
        table.hasKey() ? row.key().toString() : "(no key)",
        ChangeRow.toRejectedKey(table.columns(), change.withRejectedId(id)).encode(),
        reason);
  }

  /** Deletes the entries of those of a history's {@code accepted} events that were parked. */
  void clearAcceptedChanges(EndpointTable table, List<EncodedRow> accepted) {
    List<Long> ids =
        accepted.stream()
            .map(row -> EncodedChange.of(row).change().rejectedId())
            .filter(id -> id != 0)
            .toList();
    if (!ids.isEmpty()) {
      stateTables.getRejectedRows().deleteEntries(table.getRegistration().name(), ids);
      tablesWithChangedRejections.add(table.getRegistration().name());
    }
  }

  /**
   * Makes the next pull reconcile the table registered as {@code name}, unless its state is set.
   */
  void invalidateFingerprint(String name) {
    saveStates(Map.of(name, requireNonNull(registrations.get(name)).state().withoutFingerprint()));
  }

  /** Stores {@code states}, and the number of rejected rows wherever that has changed. */
  void saveStates(Map<String, TableState> states) {
    List<TableRegistration> changed = new ArrayList<>();
    for (TableRegistration stored : registrations.values()) {
      long rejectedRowCount =
          tablesWithChangedRejections.remove(stored.name())
              ? stateTables.getRejectedRows().countEntries(stored.name())
              : stored.state().rejectedRowCount();
      TableState state =
          states.getOrDefault(stored.name(), stored.state()).withRejectedRowCount(rejectedRowCount);
      if (!state.equals(stored.state())) {
        changed.add(stored.withState(state));
      }
    }
    stateTables.saveRegistrations(changed.stream());
    changed.forEach(registration -> registrations.put(registration.name(), registration));
  }
}
