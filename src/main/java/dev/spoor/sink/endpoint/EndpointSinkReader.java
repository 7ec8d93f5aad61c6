package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.JobConfig;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads what the state store knows of an endpoint, within one transaction. */
class EndpointSinkReader implements SinkReader {
  /** {@link #findKey} nearly always succeeds within this many rows, so it reads them first. */
  private static final int FIRST_PAGE_SIZE = 100;

  final JdbcSession session;
  final StateTables stateTables;
  final EndpointSinkPlan plan;

  /** The job's registrations, by name. */
  final Map<String, TableRegistration> registrations = new HashMap<>();

  private final JobState jobState;

  EndpointSinkReader(
      JdbcSession session,
      JobConfig job,
      EndpointSinkPlan plan,
      Function<StateTables, Optional<JobState>> loadJob) {
    this.session = session;
    this.stateTables = new StateTables(session, job.name());
    this.plan = plan;
    this.jobState =
        loadJob
            .apply(stateTables)
            .orElseThrow(() -> new StalePlanException.LockLost("the job's state was removed"));
    stateTables.loadJobRegistrations().forEach(table -> registrations.put(table.name(), table));
  }

  final EndpointTable getTable(TargetTable table) {
    return plan.getTable(table.getSourceName());
  }

  final DeliveredRowStore getDeliveredRows(TargetTable table) {
    return new DeliveredRowStore(
        session, getTable(table).getRegistration().name(), table::normalizeKey);
  }

  @Override
  public final JobState getJobState() {
    return jobState;
  }

  @Override
  public final TableState getTableState(TargetTable table) {
    TableRegistration stored = registrations.get(getTable(table).getRegistration().name());
    return stored == null ? TableState.NEW : stored.state();
  }

  @Override
  public final boolean matchesPlan() {
    return plan.tables().values().stream()
        .filter(EndpointTable::exists)
        .map(EndpointTable::getRegistration)
        .allMatch(
            planned -> {
              TableRegistration stored = registrations.get(planned.name());
              return stored != null
                  && (plan.changed().contains(planned)
                      || stored.storedSchema().equals(planned.storedSchema()));
            });
  }

  @Override
  public void scanRows(TargetTable table, Consumer<Row> consumer) {
    getDeliveredRows(table).scanRows(adaptConsumer(table, consumer));
  }

  @Override
  public Optional<Key> findKey(TargetTable table, int limit, Predicate<Key> filter) {
    Optional<Key> match = findInFirstKeys(table, Math.min(limit, FIRST_PAGE_SIZE), filter);
    return match.isPresent() || limit <= FIRST_PAGE_SIZE
        ? match
        : findInFirstKeys(table, limit, filter);
  }

  private Optional<Key> findInFirstKeys(TargetTable table, int limit, Predicate<Key> filter) {
    AtomicReference<Optional<Key>> match = new AtomicReference<>(Optional.empty());
    getDeliveredRows(table)
        .readFirstKeys(
            limit,
            key ->
                match.updateAndGet(
                    found ->
                        found.or(
                            () ->
                                Optional.of(getTable(table).hasKey() ? key : new Key())
                                    .filter(filter))));
    return requireNonNull(match.get());
  }

  @Override
  public Optional<Key> readKeyRange(
      TargetTable table, @Nullable Key cursor, int limit, Consumer<Key> consumer) {
    return getDeliveredRows(table).readKeyRange(cursor, limit, consumer);
  }

  @Override
  public void lookUpRows(TargetTable table, List<Key> keys, Consumer<Row> consumer) {
    getDeliveredRows(table).findRows(keys).forEach(adaptConsumer(table, consumer));
  }

  private Consumer<StoredRow> adaptConsumer(TargetTable targetTable, Consumer<Row> consumer) {
    EndpointTable table = getTable(targetTable);
    return table.hasKey()
        ? stored -> consumer.accept(table.createComparableRow(stored.key(), stored.hash()))
        : stored ->
            KeylessTracker.forEachOccurrence(
                stored, hash -> consumer.accept(table.createComparableRow(stored.key(), hash)));
  }

  @Override
  public boolean hasReversibleKey(TargetTable table) {
    return true;
  }

  @Override
  public void readRejectedKeys(TargetTable table, Consumer<Key> consumer) {
    if (getTableState(table).rejectedRowCount() > 0) {
      stateTables.getRejectedRows().readKeys(getTable(table).getRegistration().name(), consumer);
    }
  }

  @Override
  public void close() {
    session.close();
  }
}
