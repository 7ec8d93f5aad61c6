package dev.spoor.sink.sql;

import static java.util.stream.Collectors.groupingBy;

import dev.spoor.config.JobConfig;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.DatabaseIdentity;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.sql.LineageStore;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.UpstreamTable;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Decides whether a table of the target is upstream of the source table that would replace it. */
final class LoopDetector {
  private final JobConfig job;
  private final ConnectionPool target;
  private final SchemaSnapshot schema;
  private final String identity;
  private final Map<String, String> queuesByPairing;
  private final Set<String> sourcePairings;
  private final Map<TableName, List<TriggerDefinition>> triggers;
  private final Set<String> jobTables = new HashSet<>();

  /** Whether the target has a ledger or {@code cdc_event}, whose readers are not registered. */
  private final boolean hasSharedLog;

  LoopDetector(
      JobConfig job,
      Function<ConnectionRole, Map<String, String>> listQueues,
      ConnectionPool target,
      SchemaSnapshot schema) {
    this.job = job;
    this.target = target;
    this.schema = schema;
    this.identity = DatabaseIdentity.readIdentity(target);
    this.queuesByPairing =
        LineageStore.readIfPermitted(() -> listQueues.apply(ConnectionRole.TARGET));
    this.sourcePairings =
        queuesByPairing.isEmpty()
            ? Set.of()
            : LineageStore.readIfPermitted(() -> listQueues.apply(ConnectionRole.SOURCE)).keySet();
    this.hasSharedLog =
        Stream.of("cdc_event", "_dqe_changes")
            .anyMatch(table -> schema.findTable(TableName.of(table)).isPresent());
    try (JdbcSession session = target.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      this.triggers =
          target.getDialect().getTriggerSupport().listInstalledTriggers(session, schema).stream()
              .collect(groupingBy(TriggerDefinition::table));
      StateTables stateTables = new StateTables(session, job.name());
      if (stateTables.exists() && stateTables.loadJob().isPresent()) {
        stateTables.loadJobRegistrations().forEach(table -> jobTables.add(table.name()));
      }
    }
  }

  /**
   * Returns an error message if writing {@code targetTable} closes a loop, or if that cannot be
   * ruled out.
   *
   * @param upstream the tables from which rows reach its source table, the nearest first
   */
  Optional<String> describeLoop(TargetTable targetTable, List<UpstreamTable> upstream) {
    TableName table = targetTable.name();
    String nearestJob = upstream.get(0).job();
    Optional<UpstreamTable> match =
        upstream.stream().filter(candidate -> isSameTable(candidate, table)).findFirst();
    if (match.isPresent()) {
      String error =
          "%s in the source is a copy of %s in the target, so this job would close a replication loop. "
              .formatted(targetTable.getSourceName(), table);
      return Optional.of(
          match.get().pairingId().equals(upstream.get(0).pairingId())
              ? error
                  + "Are the source and the target swapped? To reverse the direction, first run `spoor remove` for the job "
                  + nearestJob
                  + "."
              : error
                  + "Exclude the table, or run `spoor remove` for one of the jobs "
                  + String.join(", ", upstream.stream().map(UpstreamTable::job).distinct().toList())
                  + " and then run the others once, from upstream to downstream.");
    } else if (jobTables.contains(table.toString())) {
      return Optional.empty();
    }
    String error =
        "%s in the source is a copy that the job %s writes, and %s in the target is captured for another job, so this job might close a replication loop. "
            .formatted(targetTable.getSourceName(), nearestJob, table);
    if (hasSharedLog
        && upstream.stream().anyMatch(candidate -> hasOnlySameName(candidate, table))) {
      return Optional.of(
          error
              + "Are the source and the target swapped? If not, run the upstream jobs once, so that they record their sources.");
    }
    // A lineage lacks the jobs that were set up further upstream after it was stored.
    return isCapturedForUnknownJob(table, upstream) && hasRows(table)
        ? Optional.of(
            error
                + "Check that the source and the target are not swapped. If there is no loop, remove that capture first"
                + " (`spoor remove`, or `spoor ledger FILE --remove`), or empty the table in the target.")
        : Optional.empty();
  }

  private boolean isSameTable(UpstreamTable upstream, TableName table) {
    boolean hasQueue = queuesByPairing.containsKey(upstream.pairingId());
    if (!upstream.hasLocation()) {
      JobConfig reverseJob =
          JobConfig.forAddresses(/* source= */ job.target(), /* target= */ job.source());
      return hasOnlySameName(upstream, table)
          && (hasQueue || upstream.job().equals(reverseJob.name()));
    }
    boolean isSameDatabase =
        upstream.address().equals(SqlLineage.hashAddress(target))
            || ((identity.isEmpty() || upstream.database().isEmpty())
                ? hasQueue
                : identity.equals(upstream.database()));
    // Without capture, the lineage names a job that has been removed.
    return isSameDatabase
        && upstream.schema().equals(schema.resolveSchemaName(table))
        && upstream.table().equals(table.table())
        && (hasQueue || hasSharedLog || triggers.containsKey(table));
  }

  private static boolean hasOnlySameName(UpstreamTable upstream, TableName table) {
    return !upstream.hasLocation() && upstream.table().equals(table.toString());
  }

  /** A clone of the source or of an upstream database has queues that no job reads. */
  private boolean isCapturedForUnknownJob(TableName table, List<UpstreamTable> upstream) {
    List<String> knownQueues =
        Stream.concat(
                sourcePairings.stream(),
                upstream.stream().filter(UpstreamTable::hasLocation).map(UpstreamTable::pairingId))
            .flatMap(pairingId -> Stream.ofNullable(queuesByPairing.get(pairingId)))
            .toList();
    return triggers.getOrDefault(table, List.of()).stream()
        .filter(trigger -> hasSharedLog || trigger.name().startsWith("spoor_"))
        .anyMatch(trigger -> knownQueues.stream().noneMatch(trigger::belongsTo));
  }

  private boolean hasRows(TableName table) {
    try (JdbcSession session = target.openSession()) {
      RowReader reader = target.getDialect().getRowReader();
      return !reader.isEmpty(session, schema.findTable(table).orElseThrow());
    }
  }
}
