package dev.spoor.state.sql;

import static java.util.stream.Collectors.toMap;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.state.Alert;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** One job's statements on {@code spoor_jobs} and {@code spoor_tables}, within one session. */
public record StateTables(JdbcSession session, String job) {
  private static final int FORMAT_VERSION = 1;

  // The bits of the column "paired", which each pull reads with the job's lock.
  static final int PAIRED_FLAG = 1;
  static final int PAUSED_FLAG = 2;

  /** Whether the state tables exist. {@code spoor_jobs} is created last. */
  public boolean exists() {
    return StateSchema.hasTable(session, StateSchema.JOBS);
  }

  public List<JobState> listJobs() {
    return queryJobs("");
  }

  public Optional<JobState> loadJob() {
    return queryJobs(" where job = ?", job).stream().findFirst();
  }

  /** Loads the job's row and locks it until the transaction ends. This is the job's lock. */
  public Optional<JobState> lockJob() {
    String forUpdate = session.getDialect().getRowWriter().getForUpdateClause();
    return queryJobs(" where job = ?" + forUpdate, job).stream().findFirst();
  }

  private List<JobState> queryJobs(String whereClause, Object... parameters) {
    String select =
        "select job, pairing, format, paired, turn, pull, mark, options, caught_up_ms, error from spoor_jobs";
    return session.queryList(SqlFragment.of(select + whereClause, parameters), StateTables::mapJob);
  }

  private static JobState mapJob(ResultSet row) throws SQLException {
    if (row.getInt(3) > FORMAT_VERSION) {
      throw new ConfigurationException(
          "the target's job %s has format %d, from a newer spoor"
              .formatted(row.getString(1), row.getInt(3)),
          "Upgrade spoor.");
    }
    return new JobState(
        row.getString(1),
        row.getString(2),
        (row.getLong(4) & PAIRED_FLAG) != 0,
        (row.getLong(4) & PAUSED_FLAG) != 0,
        row.getLong(5),
        new Offset(row.getLong(6), row.getString(7)),
        row.getString(8),
        Optional.of(row.getLong(9)).filter(millis -> millis > 0).map(Instant::ofEpochMilli),
        row.getString(10));
  }

  void insertJob(String pairingId, String optionsJson) {
    String sql = "insert into spoor_jobs values (?, ?, ?, 0, 0, 0, '', ?, 0, '')";
    session.execute(SqlFragment.of(sql, job, pairingId, FORMAT_VERSION, optionsJson));
  }

  void updateJob(String column, Object value) {
    session.execute(
        SqlFragment.of("update spoor_jobs set " + column + " = ? where job = ?", value, job));
  }

  /** Sets or clears {@code flag}, and keeps the job's other flags. */
  void updateFlag(int flag, boolean value) {
    String sql = "update spoor_jobs set paired = paired - (paired & %d) + %d where job = ?";
    session.execute(SqlFragment.of(sql.formatted(flag, value ? flag : 0), job));
  }

  /** Stores and returns a new state version, which invalidates the caches of other processes. */
  public long renewStateVersion() {
    long stateVersion = ThreadLocalRandom.current().nextLong();
    updateJob("turn", stateVersion);
    return stateVersion;
  }

  /** Stores {@code offset}, clears the job's error, and returns the new state version. */
  public long saveOffset(Offset offset, Instant caughtUp) {
    long stateVersion = ThreadLocalRandom.current().nextLong();
    session.deferStatement(
        SqlFragment.of(
            "update spoor_jobs set turn = ?, pull = ?, mark = ?, caught_up_ms = ?, error = '' where job = ?",
            stateVersion,
            offset.pullNumber(),
            offset.value(),
            caughtUp.toEpochMilli(),
            job));
    return stateVersion;
  }

  void deleteJob() {
    session.execute(SqlFragment.of("delete from spoor_notices where job = ?", job));
    session.execute(SqlFragment.of("delete from spoor_jobs where job = ?", job));
  }

  /** Returns the registrations of all jobs, by target table name. */
  public Map<String, TableRegistration> loadRegistrations() {
    String sql =
        "select name, job, source, made, shape, fingerprint, resume, loaded, parked from spoor_tables";
    return session.queryList(SqlFragment.of(sql), TableRegistration::mapRow).stream()
        .collect(toMap(TableRegistration::name, registration -> registration));
  }

  public List<TableRegistration> loadJobRegistrations() {
    return loadRegistrations().values().stream().filter(table -> table.job().equals(job)).toList();
  }

  public void saveRegistrations(Stream<TableRegistration> registrations) {
    StateSchema.upsertRows(
        session, StateSchema.TABLES, registrations.map(TableRegistration::toRow).toList());
  }

  /** Deletes the state and the rejected rows of {@code tables}, but keeps them registered. */
  public void resetTables(List<TableRegistration> tables) {
    DroppedKeys.buildKeys(session, tables);
    tables.forEach(table -> getRejectedRows().deleteAllEntries(table.name()));
    saveRegistrations(tables.stream().map(table -> table.withState(TableState.NEW)));
  }

  public SqlRejectedRowStore getRejectedRows() {
    return new SqlRejectedRowStore(session);
  }

  public SqlNotificationOutbox getOutbox() {
    return new SqlNotificationOutbox(session, job);
  }

  /** Saves {@code alert} in this transaction. */
  public void saveAlert(Alert alert) {
    StateSchema.upsertRows(
        session, StateSchema.ALERTS, List.of(Row.of(SqlAlertStore.toValues(job, alert))));
  }
}
