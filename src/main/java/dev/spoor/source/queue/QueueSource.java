package dev.spoor.source.queue;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.Offset;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.LockProbe;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job's queue and the triggers that fill it. */
public final class QueueSource implements ChangeSource {
  /** Longer than the interval between two statements of a restore. */
  private static final Duration DDL_DELAY = Duration.ofSeconds(1);

  private final JobConfig job;
  private final ConnectionPool pool;
  private final String pairingId;
  private final String queueName;

  /** The latest plan's queue, for the callers that have no plan: the poll and the backlog. */
  private volatile QueueTable latestQueue;

  private volatile LongSupplier deliveredId = () -> 0;

  QueueSource(JobConfig job, ConnectionPool pool, String pairingId) {
    this.job = job;
    this.pool = pool;
    this.pairingId = pairingId;
    this.queueName =
        job.install() == JobConfig.InstallMode.NONE
            ? QueueTable.USER_MANAGED_NAME
            : chooseQueueName(listQueues(pool));
    this.latestQueue = new QueueTable(queueName, SchemaSnapshot.EMPTY, List.of(), false);
  }

  /** Returns the names of the queues in a database by pairing id. */
  static Map<String, String> listQueues(ConnectionPool pool) {
    try (JdbcSession session = pool.openSession()) {
      return QueueRegistry.listEntries(session).stream()
          .collect(toMap(QueueRegistry.Entry::pairingId, QueueRegistry.Entry::queue));
    }
  }

  /** Returns the queue of this pairing, or else a name that is not in {@code queues}. */
  private String chooseQueueName(Map<String, String> queues) {
    String baseName = job.getDefaultQueueName();
    String unusedName = baseName;
    for (int suffix = 2; queues.containsValue(unusedName); suffix++) {
      unusedName = baseName + "_" + suffix;
    }
    return queues.getOrDefault(pairingId, unusedName);
  }

  @Override
  public String getTemplateId() {
    return CaptureConfig.QUEUE;
  }

  @Override
  public Map<String, String> getTemplateParameters() {
    return latestQueue.isUserManaged()
        ? Map.of("queue", queueName, "mine", "and table_name in (:#in:${bean:{{log}}.tables})")
        : Map.of("queue", queueName, "parameterCount", "1");
  }

  /** For the route's poll: the id up to which events are delivered and only await cleanup. */
  public long delivered() {
    return deliveredId.getAsLong();
  }

  /** For the route's poll of a user-managed queue: the job's values of {@code table_name}. */
  public Set<String> tables() {
    Set<String> eventNames = latestQueue.getEventNames();
    return eventNames.isEmpty() ? Set.of("") : eventNames;
  }

  @Override
  public SourcePlan planCapture(Offset offset, boolean paired, Set<String> knownTables) {
    return planCapture(offset, paired, knownTables, Map.of());
  }

  @Override
  public SourcePlan planCapture(
      Offset offset, boolean paired, Set<String> knownTables, Map<String, String> failedTables) {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      SourcePlan sourcePlan =
          new QueuePlanner(session, job, queueName, knownTables)
              .planCapture(pairingId, offset, paired, failedTables);
      latestQueue = sourcePlan.getState(QueuePlanner.State.class).queue();
      return sourcePlan;
    }
  }

  @Override
  public void installCapture(SourcePlan sourcePlan, Offset offset) {
    QueuePlanner.State state = sourcePlan.getState(QueuePlanner.State.class);
    if (state.queue().isUserManaged()) {
      return;
    }
    List<List<String>> ddl = sourcePlan.listRunnableDdl();
    boolean registered = listQueues(pool).containsKey(pairingId);
    if (registered
        && state.identities().isPresent()
        && !sourcePlan.mayBeRestored()
        && !ddl.isEmpty()) {
      requireStableSchema(sourcePlan, state, offset);
    }
    // The registry entry comes first, so that the queue has an owner whatever fails later.
    pool.executeDdl(
        ddl.stream().filter(group -> group.contains(QueueRegistry.CREATE_SQL)).toList());
    if (!registered
        || sourcePlan.mayBeRestored()
        || sourcePlan.schema().findTable(TableName.of(queueName)).isEmpty()) {
      try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.WRITE, List.of())) {
        if (registered) {
          QueueRegistry.resetOffset(session, pairingId, offset);
        } else {
          QueueRegistry.addEntry(session, queueName, pairingId, offset);
        }
        session.commit();
      }
    }
    // Saved before the DDL too: after a crash, spoor's new triggers must not look like a dump's.
    state.identities().ifPresent(identities -> identities.saveChanges(pool));
    executeDdl(sourcePlan, state.history(), ddl);
    if (state.identities().isPresent() && !ddl.isEmpty()) {
      try (JdbcSession session = pool.openSession()) {
        state.identities().get().reloadTriggers(session).saveChanges(pool);
      }
    }
  }

  /** Runs the groups of {@code ddl} that create the queue, and then those of each table. */
  private void executeDdl(
      SourcePlan sourcePlan, @Nullable HistoryCapture history, List<List<String>> ddl) {
    Map<List<String>, String> tablesByGroup = new HashMap<>();
    sourcePlan.tableErrors().ddlGroups().forEach((table, group) -> tablesByGroup.put(group, table));
    pool.executeDdl(
        ddl.stream()
            .filter(
                group ->
                    !group.contains(QueueRegistry.CREATE_SQL) && !tablesByGroup.containsKey(group))
            .toList());
    if (history != null) {
      history.prepareTriggers(pool);
    }
    for (List<String> group : ddl) {
      String table = tablesByGroup.get(group);
      if (table != null) {
        // A database file is locked as a whole.
        DataStoreException.runForTable(
            pool.getDatabaseFile().isEmpty() ? table : "",
            history == null
                ? () -> pool.executeDdl(List.of(group))
                : () -> history.changeTriggers(pool, table, group));
      }
    }
  }

  /**
   * A missing queue or trigger may be one that a restore has dropped and is about to create.
   *
   * @throws StalePlanException if the queue or a table's triggers change within {@link #DDL_DELAY}
   */
  private void requireStableSchema(SourcePlan sourcePlan, QueuePlanner.State state, Offset offset) {
    pool.getContext().getClock().sleep(DDL_DELAY);
    SourcePlan current =
        planCapture(offset, state.paired(), state.knownTables(), sourcePlan.tableErrors().causes());
    if (current.mayBeRestored()
        || !current
            .captureVersions()
            .entrySet()
            .containsAll(sourcePlan.captureVersions().entrySet())) {
      throw new StalePlanException.SchemaChanged("the source's schema is being changed");
    }
  }

  @Override
  public String buildInstallScript(SourcePlan sourcePlan) {
    QueuePlanner.State state = sourcePlan.getState(QueuePlanner.State.class);
    QueueTable queue = state.queue();
    try (JdbcSession session = pool.openSession()) {
      List<List<String>> groups = new ArrayList<>(sourcePlan.ddl());
      groups.addAll(state.optionalDdl());
      if (state.history() != null && !groups.isEmpty()) {
        state.history().listUnloggedTables().stream()
            .filter(table -> state.knownTables().contains(table.toString()))
            .map(table -> queue.buildGapSql(session, table))
            .sorted()
            .forEach(sql -> groups.add(List.of(sql)));
      }
      // A plan with errors and no DDL may lack the tables that the grants name.
      if (!queue.isUserManaged() && (!groups.isEmpty() || sourcePlan.errors().isEmpty())) {
        List<String> grants = new ArrayList<>(queue.listBackupGrants(session, true));
        groups.forEach(grants::removeAll);
        groups.add(grants);
      }
      TriggerSupport triggerSupport = pool.getDialect().getTriggerSupport();
      return groups.stream().allMatch(List::isEmpty)
          ? ""
          : triggerSupport.buildScript(session, groups, List.of(queueName, QueueRegistry.TABLE));
    }
  }

  @Override
  public SourceSnapshot openSnapshot(SourcePlan sourcePlan) {
    return joinSnapshot(
        sourcePlan,
        pool.beginTransaction(Dialect.TransactionMode.READ, listReadTables(sourcePlan)));
  }

  @Override
  public SourceSnapshot joinSnapshot(SourcePlan sourcePlan, JdbcSession session) {
    return new QueueSnapshot(session, sourcePlan, pairingId, id -> deliveredId = id);
  }

  private static List<TableName> listReadTables(SourcePlan sourcePlan) {
    return sourcePlan.getState(QueuePlanner.State.class).queue().listCapturedTables().stream()
        .filter(table -> !sourcePlan.tableErrors().hasFailed(table))
        .toList();
  }

  @Override
  public List<DataStoreException> findLockedTables(SourcePlan sourcePlan) {
    return new LockProbe(pool).findLockedTables(listReadTables(sourcePlan));
  }

  @Override
  public Map<String, Backlog> getBacklog(Offset offset) {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      if (!pool.getDialect().getCatalogReader().hasTable(session, queueName)) {
        return Map.of();
      }
      boolean commitsInOrder = pool.getDialect().getTriggerSupport().commitsInOrder();
      long afterId = commitsInOrder ? latestQueue.findRetainedEventId(session, offset) : 0;
      return latestQueue.readBacklog(session, afterId);
    }
  }

  @Override
  public void removeCapture() {
    if (!latestQueue.isUserManaged()) {
      removeQueue(job, pool, queueName);
    }
  }

  /** Drops a queue and its triggers, and the registry if it lists no other queue. */
  static void removeQueue(JobConfig job, ConnectionPool pool, String queueName) {
    List<List<String>> ddl = new ArrayList<>();
    boolean hasOtherQueues;
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      SchemaSnapshot schema =
          pool.getDialect().getCatalogReader().readSchema(session, job.listSchemas());
      hasOtherQueues =
          QueueRegistry.listEntries(session).stream()
              .anyMatch(entry -> !entry.queue().equals(queueName));
      pool.getDialect().getTriggerSupport().listInstalledTriggers(session, schema).stream()
          .filter(trigger -> trigger.belongsTo(queueName))
          .forEach(trigger -> ddl.add(trigger.sql()));
      (hasOtherQueues ? Stream.of(queueName) : Stream.of(queueName, QueueRegistry.TABLE))
          .filter(table -> schema.findTable(TableName.of(table)).isPresent())
          .forEach(table -> ddl.add(List.of("drop table " + table)));
    }
    if (job.install() == JobConfig.InstallMode.MANUAL && !ddl.isEmpty()) {
      throw new ConfigurationException(
          "the job has install: manual, so spoor runs no DDL on the source",
          "Run this on the source, then remove again: "
              + ddl.stream().flatMap(List::stream).collect(joining("; ")));
    }
    pool.executeDdl(ddl);
    if (hasOtherQueues) {
      try (JdbcSession session = pool.openSession()) {
        QueueRegistry.deleteEntry(session, queueName);
      }
    }
  }
}
