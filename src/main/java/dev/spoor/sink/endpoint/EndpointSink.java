package dev.spoor.sink.endpoint;

import static java.util.Objects.requireNonNull;

import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.Dialect.TransactionMode;
import dev.spoor.model.TableMapping;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.Sink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.TableState;
import dev.spoor.state.sql.SqlStateStore;
import dev.spoor.state.sql.StateSchema;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.StoredSchema;
import dev.spoor.state.sql.TableRegistration;
import dev.spoor.state.sql.UnconfirmedEventStore;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A job's Camel endpoint, with the state store that records what the endpoint has. */
public final class EndpointSink implements Sink {
  /** The query for due events reads all unconfirmed ones, so not every pull runs it. */
  private static final Duration LATE_EVENT_CHECK_INTERVAL = Duration.ofSeconds(5);

  private final JobConfig job;
  private final ConnectionPool pool;
  private final SqlStateStore stateStore;
  private volatile @Nullable EventTransport transport;
  private volatile Instant nextLateEventCheck = Instant.MIN;

  EndpointSink(JobConfig job, ConnectionPool pool) {
    this.job = job;
    this.pool = pool;
    this.stateStore = new SqlStateStore(job, pool);
    this.transport = needsCamelTransport() ? null : new FileTransport();
  }

  public EndpointConfig getEndpoint() {
    return job.target().endpoint().orElseThrow();
  }

  /** Whether {@link #setTransport} must be called before the first pull. */
  public boolean needsCamelTransport() {
    return !getEndpoint().getScheme().equals("file");
  }

  /** Sets the transport for the events of later pulls. */
  public void setTransport(EventTransport transport) {
    this.transport = transport;
  }

  @Override
  public JobStateStore getStateStore() {
    return stateStore;
  }

  @Override
  public boolean storesDocuments() {
    return true;
  }

  @Override
  public SinkPlan planSchema(List<TableMapping> mappings, boolean adopt) {
    return new EndpointPlanner(job, loadRegistrations(), adopt)
        .planTables(mappings, hasEventStore());
  }

  private boolean hasEventStore() {
    if (!pool.exists()) {
      return false;
    }
    try (JdbcSession session = pool.openSession()) {
      return new UnconfirmedEventStore(session, job.name()).exists();
    }
  }

  private List<TableRegistration> loadRegistrations() {
    if (!pool.exists()) {
      return List.of();
    }
    try (JdbcSession session = pool.openSession()) {
      StateTables stateTables = new StateTables(session, job.name());
      return stateTables.exists() ? stateTables.loadJobRegistrations() : List.of();
    }
  }

  @Override
  public void applySchema(SinkPlan sinkPlan) {
    EndpointSinkPlan plan = (EndpointSinkPlan) sinkPlan;
    if (plan.isApplied()) {
      return;
    }
    StateSchema.createTable(pool, DeliveryLog.TABLE);
    plan.changed()
        .forEach(
            table -> StateSchema.createTable(pool, DeliveredRowStore.defineTable(table.name())));
    stateStore.updateState(
        stateTables -> {
          JdbcSession session = stateTables.session();
          for (String name :
              plan.changed().stream()
                  .map(TableRegistration::name)
                  .filter(plan.rekeyed()::contains)
                  .toList()) {
            session.execute("delete from " + session.quote(name));
            new DeliveryLog(session, job.name()).deleteKeys(name);
          }
          stateTables.resetTables(
              plan.changed().stream()
                  .filter(table -> table.state().equals(TableState.NEW))
                  .toList());
          stateTables.saveRegistrations(
              plan.changed().stream().map(TableRegistration::withInvalidFingerprint));
        });
  }

  @Override
  public void widenSchema(SchemaChangeRequiredException change) {
    TableRegistration planned = ((EndpointTable) change.getTable()).getRegistration();
    Map<String, String> columns = new LinkedHashMap<>(planned.storedSchema().columns());
    change.getColumns().forEach(column -> columns.put(column.name(), column.getCategory().name()));
    StoredSchema schema =
        change.getColumns().isEmpty()
            ? planned.storedSchema().withFullComparison()
            : planned.storedSchema().withColumns(columns);
    stateStore.updateState(
        stateTables ->
            stateTables.saveRegistrations(
                stateTables.loadJobRegistrations().stream()
                    .filter(stored -> stored.name().equals(planned.name()))
                    .map(stored -> stored.withSchema(schema).withInvalidFingerprint())));
  }

  @Override
  public SinkTransaction beginTransaction(SinkPlan plan) {
    EventTransport current = requireNonNull(transport);
    Instant now = pool.getContext().getClock().now();
    boolean checksLateEvents = now.isAfter(nextLateEventCheck);
    if (checksLateEvents) {
      nextLateEventCheck = now.plus(LATE_EVENT_CHECK_INTERVAL);
    }
    return openSession(
        TransactionMode.WRITE,
        session ->
            new EndpointTransaction(
                session, job, (EndpointSinkPlan) plan, current, checksLateEvents));
  }

  @Override
  public SinkReader openReader(SinkPlan plan) {
    return openSession(
        TransactionMode.READ,
        session ->
            new EndpointSinkReader(session, job, (EndpointSinkPlan) plan, StateTables::loadJob));
  }

  /** Passes ownership of a new session to the result of {@code factory}. */
  private <T> T openSession(TransactionMode mode, Function<JdbcSession, T> factory) {
    JdbcSession session = pool.beginTransaction(mode, List.of());
    try {
      return factory.apply(session);
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  /** Also forgets the delivered rows, so that the job's next run sends every row. */
  @Override
  public void deleteState() {
    stateStore.deleteState();
    boolean hasEventStore = hasEventStore();
    for (TableRegistration table : loadRegistrations()) {
      try (JdbcSession session = pool.openSession()) {
        // In this order a crash leaves no keys without a registration, and no missing table.
        session.execute("delete from " + session.quote(table.name()));
        new DeliveryLog(session, job.name()).deleteEntries();
        if (hasEventStore) {
          new UnconfirmedEventStore(session, job.name()).deleteEvents(table.name());
        }
        session.execute(SqlFragment.of("delete from spoor_tables where name = ?", table.name()));
        session.execute("drop table " + session.quote(table.name()));
      }
    }
  }
}
