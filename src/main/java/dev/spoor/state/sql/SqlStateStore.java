package dev.spoor.state.sql;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.DatabaseFile;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.ServerDialect;
import dev.spoor.state.AlertLockRequestStore;
import dev.spoor.state.AlertStore;
import dev.spoor.state.JobLock;
import dev.spoor.state.JobState;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.LockRequestStore;
import dev.spoor.state.MembershipStore;
import dev.spoor.state.RejectedRow;
import dev.spoor.state.TableState;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A job's state in the {@code spoor_*} tables of a SQL database. Each method uses its own session;
 * a sink uses {@link StateTables} to write state in the transaction of its rows.
 */
public record SqlStateStore(JobConfig job, ConnectionPool pool) implements JobStateStore {
  /** Returns the state of every job that writes to this database. */
  public List<JobState> listJobs() {
    return readState(StateTables::listJobs, List.of());
  }

  /** Commits {@code update} under the job's lock, with a new state version. */
  public void updateState(Consumer<StateTables> update) {
    runInTransaction(
        stateTables -> {
          stateTables.lockJob();
          update.accept(stateTables);
          stateTables.renewStateVersion();
        });
  }

  @Override
  public Optional<JobState> loadState() {
    return readState(StateTables::loadJob, Optional.empty());
  }

  @Override
  public Map<String, TableState> loadTableStates() {
    Map<String, TableState> states = new HashMap<>();
    for (var table : readState(StateTables::loadJobRegistrations, List.<TableRegistration>of())) {
      // A source table also has a registration for each earlier target name, with the state NEW.
      states.merge(table.source(), table.state(), (a, b) -> a.equals(TableState.NEW) ? b : a);
    }
    return states;
  }

  @Override
  public void registerJob(String pairingId, String optionsJson, boolean invalidateFingerprints) {
    if (!pool.exists()) {
      pool.getDatabaseFile().ifPresent(DatabaseFile::createFile);
    }
    try (JdbcSession session = pool.openSession()) {
      Dialect dialect = pool.getDialect();
      if (!new StateTables(session, job.name()).exists()
          && dialect.getCatalogReader().readSchema(session, Set.of()).tables().isEmpty()) {
        dialect.getDdlGenerator().buildInitializationSql().forEach(session::execute);
      }
    }
    StateSchema.listTables(job).forEach(table -> StateSchema.createTable(pool, table));
    runInTransaction(
        stateTables -> {
          if (stateTables.lockJob().isEmpty()) {
            stateTables.insertJob(pairingId, optionsJson);
          }
          stateTables.updateJob("options", optionsJson);
          if (invalidateFingerprints) {
            List<TableRegistration> tables = stateTables.loadJobRegistrations();
            stateTables.saveRegistrations(
                tables.stream().map(TableRegistration::withInvalidFingerprint));
            stateTables.renewStateVersion();
          }
        });
  }

  @Override
  public void invalidateTables(Set<String> tables) {
    updateRegistrations(tables, TableRegistration::withInvalidFingerprint);
  }

  @Override
  public void requestReconcile(Set<String> tables) {
    updateRegistrations(tables, TableRegistration::withReconcileRequest);
  }

  private void updateRegistrations(Set<String> tables, UnaryOperator<TableRegistration> update) {
    updateState(
        stateTables ->
            stateTables.saveRegistrations(
                stateTables.loadJobRegistrations().stream()
                    .filter(table -> tables.contains(table.source()))
                    .map(update)));
  }

  @Override
  public void markPaired() {
    runInTransaction(stateTables -> stateTables.updateFlag(StateTables.PAIRED_FLAG, true));
  }

  @Override
  public void setPaused(boolean paused) {
    updateState(
        stateTables -> {
          stateTables.updateFlag(StateTables.PAUSED_FLAG, paused);
          stateTables.updateJob("error", "");
        });
  }

  @Override
  public LockRequestStore getLockRequestStore() {
    return pool.getDatabaseFile().isPresent()
        ? new FileLockRequestStore(Path.of(pool.getAddress().getLocation()), job.name())
        : new AlertLockRequestStore(getAlertStore());
  }

  @Override
  public boolean removeIfUnused(String pairingId, Runnable removeCapture) {
    if (loadState().isEmpty()) {
      return false;
    }
    try (JdbcSession session = beginTransaction()) {
      StateTables stateTables = new StateTables(session, job.name());
      JobState state = stateTables.lockJob().orElse(null);
      if (state == null
          || !state.pairingId().equals(pairingId)
          || state.caughtUp().isPresent()
          || state.paused()
          || !stateTables.loadJobRegistrations().stream()
              .allMatch(table -> table.state().equals(TableState.NEW))) {
        return false;
      }
      removeCapture.run();
      stateTables.deleteJob();
      session.commit();
      return true;
    }
  }

  @Override
  public JobLock acquireLock() {
    JdbcSession session = beginTransaction();
    try {
      new StateTables(session, job.name()).lockJob();
      return session::close;
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  @Override
  public Set<String> listConsumedCommits() {
    if (!pool.exists()) {
      return Set.of();
    }
    try (JdbcSession session = pool.openSession()) {
      return new ConsumedCommitStore(session, job).listCommits();
    }
  }

  @Override
  public List<RejectedRow> listRejectedRows(String sourceTable, int limit) {
    return readState(
        stateTables ->
            stateTables.loadJobRegistrations().stream()
                .filter(table -> table.source().equals(sourceTable))
                .map(table -> stateTables.getRejectedRows().listRejectedRows(table.name(), limit))
                .flatMap(List::stream)
                .toList(),
        List.of());
  }

  @Override
  public void readRejectedRows(String sourceTable, Consumer<RejectedRow> consumer) {
    // PostgreSQL's driver streams a result only within a transaction.
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      StateTables stateTables = new StateTables(session, job.name());
      stateTables.loadJobRegistrations().stream()
          .filter(table -> table.source().equals(sourceTable))
          .forEach(table -> stateTables.getRejectedRows().readRows(table.name(), consumer));
    }
  }

  @Override
  public void deliverNotifications(Consumer<String> listener) {
    try (JdbcSession session = pool.openSession()) {
      new SqlNotificationOutbox(session, job.name()).deliverNotifications(listener);
    }
  }

  @Override
  public long countNotifications() {
    return readState(stateTables -> stateTables.getOutbox().countNotifications(), 0L);
  }

  @Override
  public AlertStore getAlertStore() {
    return new SqlAlertStore(pool, job.name());
  }

  @Override
  public void saveError(String error) {
    if (loadState().filter(state -> !state.paused()).isPresent()) {
      runInTransaction(stateTables -> stateTables.updateJob("error", error));
    }
  }

  @Override
  public void deleteState() {
    getAlertStore().deleteAlerts(alert -> true);
    if (loadState().isPresent()) {
      runInTransaction(
          stateTables -> {
            stateTables.lockJob();
            stateTables.resetTables(stateTables.loadJobRegistrations());
            stateTables.deleteJob();
          });
    }
  }

  /** Empty for a database file, whose write lock cannot be revoked from the process that has it. */
  @Override
  public Optional<MembershipStore> getMembership() {
    return pool.getDialect() instanceof ServerDialect dialect
        ? Optional.of(new SqlMembershipStore(pool, job.name(), dialect.getNowMillisSql()))
        : Optional.empty();
  }

  private <T> T readState(Function<StateTables, T> query, T defaultValue) {
    if (!pool.exists()) {
      return defaultValue;
    }
    try (JdbcSession session = pool.openSession()) {
      StateTables stateTables = new StateTables(session, job.name());
      return stateTables.exists() ? query.apply(stateTables) : defaultValue;
    }
  }

  private void runInTransaction(Consumer<StateTables> update) {
    try (JdbcSession session = beginTransaction()) {
      update.accept(new StateTables(session, job.name()));
      session.commit();
    }
  }

  private JdbcSession beginTransaction() {
    return pool.beginTransaction(Dialect.TransactionMode.WRITE, List.of());
  }
}
