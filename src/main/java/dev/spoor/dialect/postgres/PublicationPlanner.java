package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.log.LogJob;
import dev.spoor.jdbc.log.LogPlanReport;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Compares a job's publication with the one that it needs. Makes one plan.
 *
 * <p>A published table without a replica identity rejects updates and deletes, and only FULL
 * survives the loss of a key. So each published table gets FULL, which also logs unchanged TOAST
 * values, unless FULL itself would make its updates fail.
 */
final class PublicationPlanner {
  /** {@code pubgencols} is new in PostgreSQL 18, and an upgrade leaves it off. */
  private static final String PUBLICATION_QUERY =
      """
      select concat_ws(' ', oid, xmin), pubinsert and pubupdate and pubdelete and pubtruncate and not pubviaroot
          and coalesce(to_jsonb(p) ->> 'pubgencols', 's') = 's',
        case when pg_has_role(pubowner, 'usage') then '' else format('ALTER PUBLICATION %I OWNER TO %I', pubname, current_user) end
      from pg_publication p where pubname = ?""";

  private final JdbcSession session;
  private final LogJob job;
  private final String name;
  private final LogPlanReport report;
  private final Map<String, PublicationRecord> records;
  private final PublicationRecord stored;
  private final Map<String, List<Long>> tableRecords;
  private final Map<Long, String> identities;
  private final Map<TableName, List<String>> tableDdl = new LinkedHashMap<>();
  private final List<TableName> replacedTables = new ArrayList<>();
  private final Map<Long, ExpectedRelation> expectedRelations = new HashMap<>();
  private final Map<Long, List<RecordedColumn>> columns = new HashMap<>();
  private final Set<Long> storedOids = new HashSet<>();
  private final Set<Long> joiningOids = new HashSet<>();
  private String version = "";

  /** The statement that spoor's role needs to alter the publication, or empty. */
  private String ownerGrant = "";

  private boolean hasRestoredTable;

  PublicationPlanner(
      JdbcSession session,
      LogJob job,
      String name,
      Map<String, PublicationRecord> records,
      LogPlanReport report) {
    this.session = session;
    this.job = job;
    this.name = name;
    this.report = report;
    this.records = records;
    this.stored = records.getOrDefault(name, PublicationRecord.EMPTY);
    this.tableRecords = new HashMap<>(stored.tables());
    this.identities = new HashMap<>(stored.identities());
    stored.tables().values().forEach(entry -> storedOids.add(entry.get(0)));
  }

  boolean exists() {
    return records.containsKey(name);
  }

  /** Returns the relations whose changes the job reads, by oid. */
  Map<Long, ExpectedRelation> getExpectedRelations() {
    return expectedRelations;
  }

  Map<TableName, List<String>> getTableDdl() {
    return tableDdl;
  }

  /** Returns the relations that {@link #getTableDdl} adds to the publication. */
  Set<Long> getJoiningOids() {
    return joiningOids;
  }

  /** Lists the tables that were dropped and created again, as the restore of a dump does. */
  List<TableName> listReplacedTables() {
    return replacedTables;
  }

  /** Whether a replaced table is already published, which only a dump does. */
  boolean hasRestoredTable() {
    return hasRestoredTable;
  }

  /** The target has every change before {@code deliveredLsn}. */
  void planPublication(SchemaSnapshot schema, List<LogTable> tables, long deliveredLsn) {
    List<String> ddl = planOptions();
    List<TableName> names = tables.stream().map(table -> table.table().name()).toList();
    List<PublishedRelation> relations =
        PublishedRelation.readRelations(session, name, names, stored.identities().keySet());
    Map<Long, List<PublishedRelation>> families =
        relations.stream().collect(groupingBy(PublishedRelation::rootOid));
    for (LogTable table : tables) {
      long oid = PublishedRelation.parseOid(table.table());
      List<PublishedRelation> family = families.remove(oid);
      if (family == null) {
        throw new StalePlanException.SchemaChanged("the source's schema changed");
      }
      planTable(table, oid, family);
    }
    List<List<String>> cleanups = new ArrayList<>();
    for (PublishedRelation relation : relations) {
      if (families.containsKey(relation.rootOid())
          && !job.installsManually()
          && relation.ownerGrant().isEmpty()) {
        cleanups.add(relation.listRemovalDdl(name, stored));
      }
    }
    pruneRecords(schema, names, relations);
    var expected =
        new PublicationRecord(
            job.installsManually() ? stored.pairingId() : job.pairingId(),
            tableRecords,
            identities,
            columns);
    // A DBA is asked for a new comment only together with other DDL, or after a restore.
    boolean isRequired =
        !job.installsManually()
            || !ddl.isEmpty()
            || !tableDdl.isEmpty()
            || !replacedTables.isEmpty();
    if (isRequired && !expected.equals(stored)) {
      columns.values().forEach(list -> list.removeIf(column -> column.endsBefore(deliveredLsn)));
      ddl.add(expected.buildCommentSql(session, name));
    }
    if (!ownerGrant.isEmpty()
        && !job.installsManually()
        && !(ddl.isEmpty() && tableDdl.isEmpty())) {
      report.addError(
          "only its owner can alter the publication %s. Set install: manual, or run: %s"
              .formatted(name, ownerGrant));
    }
    report.addDdl(ddl);
    tableDdl.forEach(report::addTableDdl);
    cleanups.forEach(report::addDdl);
  }

  private boolean logsGeneratedColumns() {
    return PostgresDialect.getMajorVersion(session) >= 18;
  }

  private List<String> planOptions() {
    String options =
        "publish = 'insert, update, delete, truncate', publish_via_partition_root = false"
            + (logsGeneratedColumns() ? ", publish_generated_columns = stored" : "");
    List<String> ddl = new ArrayList<>();
    session.forEachRow(
        SqlFragment.of(PUBLICATION_QUERY, name),
        row -> {
          version = row.getString(1);
          ownerGrant = row.getString(3);
          if (!row.getBoolean(2)) {
            ddl.add("alter publication %s set (%s)".formatted(name, options));
          }
        });
    if (!exists()) {
      ddl.add("create publication %s with (%s)".formatted(name, options));
    }
    return ddl;
  }

  private void planTable(LogTable table, long oid, List<PublishedRelation> family) {
    TableName tableName = table.table().name();
    PublishedRelation root =
        family.stream().filter(relation -> relation.oid() == oid).findFirst().orElseThrow();
    List<PublishedRelation> leaves =
        family.stream().filter(relation -> !relation.isPartitioned()).toList();
    if (job.keepsHistory()) {
      columns.put(
          oid,
          RecordedColumn.updateColumns(
              stored.columns().getOrDefault(oid, List.of()),
              table,
              root,
              logsGeneratedColumns(),
              () -> WalServer.readInsertLsn(session)));
    }
    Map<Long, String> chosen = new HashMap<>();
    for (PublishedRelation leaf : leaves) {
      expectedRelations.put(
          leaf.oid(),
          new ExpectedRelation(
              table,
              leaf.columnTypes(),
              root.columnNumbers(),
              List.copyOf(columns.getOrDefault(oid, List.of())),
              job.selectsNewColumns(),
              job.installsManually()));
      chooseIdentity(table, leaf).ifPresent(identity -> chosen.put(leaf.oid(), identity));
    }
    // A new partition is published at once through its root, which is safe if it inherits a key.
    boolean publishesRoot =
        root.isPartitioned() && root.hasPrimaryKey() && chosen.size() == leaves.size();
    List<String> locks = new ArrayList<>();
    List<String> ddl = new ArrayList<>();
    StringBuilder captureVersion = new StringBuilder(version + " " + root.keyOid());
    if (root.hasDeferrableKey()) {
      report.markDeferrableKey(tableName);
    }
    for (PublishedRelation relation : family) {
      String identity = chosen.get(relation.oid());
      boolean isMember = publishesRoot ? relation.oid() == oid : identity != null;
      int ddlSize = ddl.size();
      if (identity != null && !identity.equals(relation.identity())) {
        ddl.add(relation.buildIdentitySql(identity));
        identities.putIfAbsent(relation.oid(), relation.identity());
      } else if (identity != null) {
        findOriginalIdentity(relation)
            .ifPresent(original -> identities.putIfAbsent(relation.oid(), original));
      }
      boolean isFiltered =
          table.columns().stream()
              .anyMatch(column -> relation.filteredColumns().contains(column.name()));
      boolean joins = isMember && (isFiltered || !relation.isMember());
      if (joins && ddl.size() == ddlSize) {
        // An open transaction would commit rows that neither the log nor the snapshot has.
        locks.add(
            "lock table %s%s in share mode"
                .formatted(relation.isPartitioned() ? "" : "only ", relation.name()));
      }
      if (relation.isMember() && (isFiltered || !isMember)) {
        ddl.add(relation.buildMembershipSql(name, "drop"));
      }
      if (joins) {
        ddl.add(relation.buildMembershipSql(name, "add"));
        joiningOids.add(relation.oid());
      }
      if (ddl.size() > ddlSize && !relation.ownerGrant().isEmpty() && !job.installsManually()) {
        report.addTableError(
            tableName,
            "%s: only its owner can publish it. Set install: manual, or run: %s"
                .formatted(tableName, relation.ownerGrant()));
      }
      captureVersion.append(' ').append(relation.membership());
    }
    ddl.addAll(0, locks);
    if (!ddl.isEmpty()) {
      tableDdl.put(tableName, ddl);
    }
    report.setCaptureVersion(tableName, captureVersion.toString());
    if (chosen.size() < leaves.size() || table.table().hasFlag(Table.Flag.INCOMPLETE_CAPTURE)) {
      report.markIncomplete(
          tableName,
          table.table().hasFlag(Table.Flag.INCOMPLETE_CAPTURE)
              ? "has rows that are not in the WAL, as those of an unlogged or foreign table are"
              : "has no key, and a virtual column or another publication rules out REPLICA IDENTITY FULL");
    }
    recordTable(table.table(), oid, family.stream().anyMatch(PublishedRelation::isMember));
  }

  /** Returns empty if the relation cannot be published without making its updates fail. */
  private Optional<String> chooseIdentity(LogTable table, PublishedRelation leaf) {
    if (!leaf.isLogged()) {
      return Optional.empty();
    } else if (!leaf.rejectsFullIdentity()) {
      boolean isDbaChoice =
          job.installsManually()
              && leaf.isMember()
              && !table.needsOldValues()
              && leaf.isIdentifiedBy(leaf.identity());
      return Optional.of(isDbaChoice ? leaf.identity() : PublishedRelation.FULL);
    }
    Optional<String> identity =
        Stream.of(leaf.identity(), findFormerIdentity(leaf), PublishedRelation.DEFAULT)
            .filter(leaf::isIdentifiedBy)
            .findFirst();
    if (identity.isPresent()) {
      report.addWarning(
          table.table().name()
              + " keeps its key as its replica identity, since a virtual column or another publication rules out FULL. Its updates fail if that key is dropped"
              + (table.needsOldValues() ? ", and each one compares the whole table." : "."));
    }
    return identity;
  }

  /** Another publication's column list may cover only the identity from before spoor's. */
  private String findFormerIdentity(PublishedRelation leaf) {
    return findOriginalIdentity(leaf)
        .filter(leaf.indexIdentities()::contains)
        .orElse(PublishedRelation.DEFAULT);
  }

  /** Another job may have set FULL, and may be removed first. */
  private Optional<String> findOriginalIdentity(PublishedRelation relation) {
    return records.values().stream()
        .flatMap(other -> Stream.ofNullable(other.identities().get(relation.oid())))
        .findFirst();
  }

  private void recordTable(Table table, long oid, boolean isPublished) {
    List<Long> previous = stored.tables().get(table.name().toString());
    long columnCount = table.columns().size();
    // No dump has more columns than the table ever had: a migration swapped in a new table.

    if (previous != null && !storedOids.contains(oid) && columnCount <= previous.get(1)) {
      replacedTables.add(table.name());
      hasRestoredTable |= isPublished;
    }
    tableRecords.put(
        table.name().toString(),
        List.of(oid, Math.max(columnCount, previous == null ? 0 : previous.get(1))));
  }

  /** A dropped table keeps its record, since a restore creates it again. A renamed one does not. */
  private void pruneRecords(
      SchemaSnapshot schema, List<TableName> names, List<PublishedRelation> relations) {
    Set<String> captured = names.stream().map(TableName::toString).collect(toSet());
    Set<String> existing =
        schema.tables().keySet().stream().map(TableName::toString).collect(toSet());
    Set<Long> oids = relations.stream().map(PublishedRelation::oid).collect(toSet());
    tableRecords
        .entrySet()
        .removeIf(
            entry ->
                !captured.contains(entry.getKey())
                    && (existing.contains(entry.getKey())
                        || oids.contains(entry.getValue().get(0))));
    identities.keySet().retainAll(oids);
  }
}
