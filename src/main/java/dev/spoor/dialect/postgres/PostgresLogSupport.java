package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.config.CaptureConfig;
import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.log.LogCheckpoint;
import dev.spoor.jdbc.log.LogJob;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPlanReport;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Column;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Reads the WAL through a replication slot with the plugin {@code pgoutput}. */
final class PostgresLogSupport implements LogSupport {
  /** The first version whose {@code pgoutput} has the binary format. */
  private static final int MIN_VERSION = 14;

  @Override
  public String getKind() {
    return CaptureConfig.WAL;
  }

  @Override
  public LogPlan planCapture(
      JdbcSession session,
      LogJob job,
      SchemaSnapshot schema,
      List<LogTable> tables,
      Optional<LogCheckpoint> checkpoint,
      LogPlanReport report) {
    if (PostgresDialect.getMajorVersion(session) < MIN_VERSION) {
      throw new ConfigurationException(
          "log: wal needs PostgreSQL " + MIN_VERSION + " or later", "Use log: queue.");
    }
    Map<String, PublicationRecord> records = PublicationRecord.readRecords(session);
    ReplicationSlot slot = chooseSlot(session, job, records);
    PublicationPlanner publication =
        new PublicationPlanner(session, job, slot.publication(), records, report);
    publication.planPublication(
        schema, tables, checkpoint.map(stored -> stored.position().sequence()).orElse(0L));
    Optional<ReplicationSlot.Status> status = slot.readStatus(session);
    boolean isReadable =
        WalServerChecker.checkServer(
            session, job, slot, publication.exists(), status.isPresent(), report);
    WalPlan plan =
        new WalPlan(
            session, slot, tables, publication.getExpectedRelations(), schema, job.keepsHistory());
    // The slot cannot decode the WAL from a time at which the publication was missing.
    boolean isUsable =
        status.filter(ReplicationSlot.Status::isValid).isPresent() && publication.exists();
    LogPlan.Continuity continuity =
        checkpoint.isEmpty() || !isReadable
            ? LogPlan.Continuity.INTACT
            : plan.compareCheckpoint(session, checkpoint.get(), publication.exists());
    if (checkpoint.isPresent()
        && !publication.listReplacedTables().isEmpty()
        && continuity != LogPlan.Continuity.RESTORED) {
      publication
          .listReplacedTables()
          .forEach(
              table ->
                  report.addWarning(
                      table + " was dropped and created again, as the restore of a dump does."));
      continuity =
          publication.hasRestoredTable()
              ? LogPlan.Continuity.RESTORED
              : LogPlan.Continuity.UNCERTAIN;
    }
    boolean createsSlot = !isUsable || continuity == LogPlan.Continuity.RESTORED;
    if (checkpoint.isPresent() && !isUsable) {
      report.addWarning(
          "The replication slot "
              + slot.getName()
              + " or its publication is lost, so every table is reconciled.");
    }
    // No DBA can create the slot: its name has the pairing id, which a job gets at its first run.
    if (createsSlot && !job.installsManually()) {
      report.addDdl(
          status.isPresent()
              ? List.of(slot.buildDropSql(), slot.buildCreateSql())
              : List.of(slot.buildCreateSql()));
    }
    plan.setFindings(
        continuity, createsSlot, publication.getTableDdl(), publication.getJoiningOids());
    return plan;
  }

  /**
   * Returns the slot of this pairing, or else one whose publication is neither another job's nor a
   * user's.
   */
  private static ReplicationSlot chooseSlot(
      JdbcSession session, LogJob job, Map<String, PublicationRecord> records) {
    Map<String, String> captures = listCaptures(session, records);
    String name = job.captureName();
    for (int suffix = 2;
        captures.containsValue(name) || PublicationRecord.EMPTY.equals(records.get(name));
        suffix++) {
      name = job.captureName() + "_" + suffix;
    }
    return new ReplicationSlot(
        job.pool(), captures.getOrDefault(job.pairingId(), name), job.pairingId());
  }

  @Override
  public Map<String, String> listUnloggedColumns(JdbcSession session, Table table) {
    String query =
        """
      select attname, format('(%s)::%s', pg_get_expr(adbin, adrelid), format_type(atttypid, atttypmod))
      from pg_attribute join pg_attrdef on adrelid = attrelid and adnum = attnum
      where attrelid = ?::oid and (attgenerated = 'v' or attgenerated = 's' and ?)""";
    Map<String, String> expressions = new HashMap<>();
    session.forEachRow(
        SqlFragment.of(
            query,
            PublishedRelation.parseOid(table),
            PostgresDialect.getMajorVersion(session) < 18),
        row -> expressions.put(row.getString(1), row.getString(2)));
    return expressions;
  }

  @Override
  public Map<String, TableName> findRenamedTables(
      JdbcSession session, SchemaSnapshot schema, String captureName) {
    Map<Long, String> formerNames = new HashMap<>();
    PublicationRecord.readRecords(session)
        .getOrDefault(captureName, PublicationRecord.EMPTY)
        .tables()
        .forEach((name, entry) -> formerNames.put(entry.get(0), name));
    Map<String, TableName> renamed = new HashMap<>();
    for (Table table : schema.tables().values()) {
      String formerName =
          table.hasFlag(Table.Flag.VIEW)
              ? null
              : formerNames.get(PublishedRelation.parseOid(table));
      if (formerName != null && !formerName.equals(table.name().toString())) {
        renamed.put(formerName, table.name());
      }
    }
    return renamed;
  }

  @Override
  public Map<TableName, Map<String, Column>> findDroppedColumns(
      JdbcSession session, LogJob job, List<Table> tables, LogCheckpoint checkpoint) {
    Map<String, PublicationRecord> records = PublicationRecord.readRecords(session);
    PublicationRecord stored =
        records.getOrDefault(
            chooseSlot(session, job, records).publication(), PublicationRecord.EMPTY);
    Map<TableName, Map<String, Column>> dropped = new HashMap<>();
    // Only the next comment records where a column's changes end, and a DBA is not asked for it.
    for (Table table : job.installsManually() ? List.<Table>of() : tables) {
      long oid = PublishedRelation.parseOid(table);
      for (RecordedColumn column : stored.columns().getOrDefault(oid, List.of())) {
        if (column.isCopied()
            && table.findColumn(column.name()).isEmpty()
            && !column.endsBefore(checkpoint.position().sequence())
            && !session
                .queryStrings(
                    "select 1 from pg_attribute where attrelid = ?::oid and attnum = ? and attisdropped",
                    oid,
                    column.number())
                .isEmpty()) {
          dropped
              .computeIfAbsent(table.name(), unused -> new LinkedHashMap<>())
              .put(column.targetName(), column.toColumn());
        }
      }
    }
    return dropped;
  }

  @Override
  public Map<String, String> listCaptures(ConnectionPool pool) {
    try (JdbcSession session = pool.openSession()) {
      return listCaptures(session, PublicationRecord.readRecords(session));
    }
  }

  private static Map<String, String> listCaptures(
      JdbcSession session, Map<String, PublicationRecord> records) {
    Map<String, String> captures = ReplicationSlot.listPublications(session);
    records.forEach((name, stored) -> captures.putIfAbsent(stored.pairingId(), name));
    captures.remove("");
    return captures;
  }

  @Override
  public void removeCapture(LogJob job) {
    ReplicationSlot slot;
    List<List<String>> ddl = new ArrayList<>();
    try (JdbcSession session =
        job.pool().beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      Map<String, PublicationRecord> records = PublicationRecord.readRecords(session);
      slot = chooseSlot(session, job, records);
      PublicationRecord stored = records.get(slot.publication());
      if (stored != null) {
        for (PublishedRelation relation :
            PublishedRelation.readRelations(
                session, slot.publication(), List.of(), stored.identities().keySet())) {
          ddl.add(relation.listRemovalDdl(slot.publication(), stored));
        }
        // A partition must leave the publication, which its root does, before it loses its
        // identity.
        ddl.sort(
            Comparator.comparing(
                group -> group.isEmpty() || !group.get(0).startsWith("alter publication")));
        ddl.add(List.of("drop publication " + slot.publication()));
      }
    }
    // The slot comes first, since it alone can fill the source's disk.
    slot.dropSlot();
    if (job.installsManually() && !ddl.isEmpty()) {
      throw new ConfigurationException(
          "the job has install: manual, so spoor runs no DDL on the source",
          "Run this on the source, then remove again: "
              + ddl.stream().flatMap(List::stream).collect(joining("; ")));
    }
    job.pool().executeDdl(ddl);
  }

  @Override
  public OptionalLong readRetainedBytes(LogJob job) {
    try (JdbcSession session = job.pool().openSession()) {
      String publication =
          ReplicationSlot.listPublications(session).getOrDefault(job.pairingId(), "");
      return new ReplicationSlot(job.pool(), publication, job.pairingId())
          .readStatus(session).stream()
              .mapToLong(ReplicationSlot.Status::retainedBytes)
              .findFirst();
    }
  }
}
