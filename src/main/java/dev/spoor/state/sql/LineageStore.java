package dev.spoor.state.sql;

import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Json;
import dev.spoor.model.RegistrationName;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * {@code spoor_lineage}: the upstream tables of each table that a job writes to a database. The
 * table is optional, and an account without privileges on it sees no entries.
 */
public record LineageStore(ConnectionPool pool) {
  /**
   * One job's lineage. It is obsolete once no job has its pairing id.
   *
   * @param tables the upstream tables by target table name, the nearest first
   */
  public record Entry(
      @JsonProperty("pairing") String pairingId,
      @JsonProperty("tables") Map<String, List<UpstreamTable>> tables) {}

  /** Returns the upstream tables of each table that a job writes to, by that table's name. */
  public Map<String, List<UpstreamTable>> readUpstreamTables() {
    return readIfPermitted(
        () -> {
          try (JdbcSession session = pool.openSession()) {
            StateTables stateTables = new StateTables(session, "");
            return stateTables.exists() ? readUpstreamTables(stateTables) : Map.of();
          }
        });
  }

  private static Map<String, List<UpstreamTable>> readUpstreamTables(StateTables stateTables) {
    Map<String, Entry> entries = readIfPermitted(() -> readEntries(stateTables.session()));
    Map<String, List<TableRegistration>> tablesByJob =
        stateTables.loadRegistrations().values().stream()
            .collect(groupingBy(TableRegistration::job));
    Map<String, List<UpstreamTable>> upstreamTables = new HashMap<>();
    for (JobState job : stateTables.listJobs()) {
      Entry entry = entries.get(job.name());
      for (TableRegistration table : tablesByJob.getOrDefault(job.name(), List.of())) {
        // Jobs with a discriminator share a table.
        List<UpstreamTable> upstreams =
            upstreamTables.computeIfAbsent(
                RegistrationName.parseName(table.name()).table(), unused -> new ArrayList<>());
        if (entry != null && entry.pairingId().equals(job.pairingId())) {
          upstreams.addAll(
              entry
                  .tables()
                  .getOrDefault(RegistrationName.parseName(table.name()).table(), List.of()));
        } else if (job.caughtUp().isEmpty() || !table.state().equals(TableState.NEW)) {
          var upstream = new UpstreamTable(job.name(), job.pairingId(), "", "", "", table.source());
          upstreams.add(upstream);
        }
      }
    }
    upstreamTables.values().removeIf(List::isEmpty);
    return upstreamTables;
  }

  private static Map<String, Entry> readEntries(JdbcSession session) {
    Map<String, Entry> entries = new HashMap<>();
    if (StateSchema.hasTable(session, StateSchema.LINEAGE)) {
      session.forEachRow(
          SqlFragment.of("select job, lineage from spoor_lineage"),
          row -> entries.put(row.getString(1), Json.read(row.getString(2), Entry.class)));
    }
    return entries;
  }

  /** Stores a job's entry, unless it is unchanged or the account lacks the privilege. */
  public void saveEntry(String job, Entry entry) {
    try (JdbcSession session = pool.openSession()) {
      if (entry.equals(readIfPermitted(() -> readEntries(session)).get(job))) {
        return;
      }
    }
    try {

      StateSchema.saveRow(pool, StateSchema.LINEAGE, job, Json.write(entry));
    } catch (DataStoreException e) {
      rethrowUnlessDenied(e);
    }
  }

  /** Returns the result of {@code query}, or an empty map if the account lacks a privilege. */
  public static <K, V> Map<K, V> readIfPermitted(Supplier<Map<K, V>> query) {
    try {
      return query.get();
    } catch (DataStoreException e) {
      rethrowUnlessDenied(e);
      return Map.of();
    }
  }

  private static void rethrowUnlessDenied(DataStoreException error) {
    if (error.getCategory() != ErrorCategory.DENIED) {
      throw error;
    }
  }
}
