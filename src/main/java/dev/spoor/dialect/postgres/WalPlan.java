package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.log.LogCheckpoint;
import dev.spoor.jdbc.log.LogImageCodec;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogReader;
import dev.spoor.jdbc.log.LogSnapshot;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.RowCodec;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Installs and reads a job's slot. A position's sequence is an LSN. */
final class WalPlan implements LogPlan {
  /** Another publication can change what a table's replica identity may be. */
  private static final String PUBLICATIONS_VERSION_QUERY =
      """
      select concat_ws(' ', (select sum(hashtext(concat_ws(' ', oid, xmin))) from pg_publication),
        (select sum(hashtext(concat_ws(' ', oid, xmin))) from pg_publication_rel)) where ?""";

  /**
   * A commit flushes the WAL only if its transaction has written some. The rollback keeps the
   * message from every subscriber.
   */
  private static final List<String> FLUSH_STATEMENTS =
      List.of(
          "set local synchronous_commit = local",
          "savepoint spoor_flush",
          "select pg_logical_emit_message(true, 'spoor', '')",
          "rollback to spoor_flush");

  /**
   * The relations that have joined the publication or have yet to, unless they have never had a
   * row.
   */
  private static final String WRITTEN_MEMBERS_QUERY =
      """
      select c.oid from (select prrelid from pg_publication_rel r join pg_publication p on p.oid = prpubid
          where pubname = ? and r.oid::bigint > ? union select unnest(?::text[]::oid[])) members
        left join lateral pg_partition_tree(prrelid) t on true join pg_class c on c.oid = coalesce(t.relid, prrelid)
      where case when c.relkind = 'r'
        then c.relfilenode <> c.oid or pg_stat_get_tuples_inserted(c.oid) > 0 or pg_relation_size(c.oid) > 0 end""";

  private final ConnectionPool pool;
  private final ReplicationSlot slot;
  private final WalServer server;
  private final String publicationsVersion;
  private final PgOutputDecoder.Settings settings;
  private final Map<List<String>, String> tablesByDdl = new ConcurrentHashMap<>();
  private volatile Continuity continuity = Continuity.INTACT;
  private volatile boolean createsSlot;

  /** The pull that switches to another log reads a publication that may lack these relations. */
  private volatile Set<Long> joiningOids = Set.of();

  WalPlan(
      JdbcSession session,
      ReplicationSlot slot,
      List<LogTable> tables,
      Map<Long, ExpectedRelation> relations,
      SchemaSnapshot schema,
      boolean keepsHistory) {
    this.pool = slot.pool();
    this.slot = slot;
    this.server =
        WalServer.readServer(
            session,
            RowCodec.hashText(new TreeSet<>(relations.keySet()).toString()),
            slot.publication());
    this.publicationsVersion = session.queryString(PUBLICATIONS_VERSION_QUERY, true);
    boolean isSqlAscii = SqlAsciiText.isUsedBy(session);
    boolean isBinary =
        !isSqlAscii
            && tables.stream()
                .allMatch(
                    table ->
                        table.columns().isEmpty()
                            || BinaryTypeCodec.forColumns(table.columns()).isPresent());
    int moneyScale =
        isBinary ? 0 : Integer.parseInt(session.queryString("select scale(1::money::numeric)"));
    this.settings =
        new PgOutputDecoder.Settings(
            pool,
            server.format(),
            schema,
            slot.publication(),
            keepsHistory,
            relations,
            new RelationDecoder.Format(isBinary, isSqlAscii, moneyScale));
  }

  void setFindings(
      Continuity foundContinuity,
      boolean needsNewSlot,
      Map<TableName, List<String>> tableDdl,
      Set<Long> unpublishedOids) {
    joiningOids = unpublishedOids;
    tableDdl.forEach((table, group) -> tablesByDdl.put(group, table.toString()));
    continuity = foundContinuity;
    createsSlot = needsNewSlot;
  }

  @Override
  public Continuity getContinuity() {
    return continuity;
  }

  /** The slot comes last, since it cannot decode the WAL from before its publication. */
  @Override
  public void installCapture(List<List<String>> ddl) {
    if (createsSlot) {
      slot.dropSlot();
    }
    for (List<String> group : ddl) {
      if (!group.contains(slot.buildCreateSql())) {
        DataStoreException.runForTable(
            tablesByDdl.getOrDefault(group, ""), () -> pool.executeDdl(List.of(group)));
      }
    }
    if (createsSlot) {
      slot.createSlot();
    }
  }

  @Override
  public String buildScript(List<List<String>> ddl) {
    return ddl.isEmpty()
        ? ""
        : ddl.stream()
            .map(
                group -> {
                  String statements = group.stream().map(sql -> sql + ";\n").collect(joining());
                  return group.contains(slot.buildCreateSql())
                      ? statements
                      : "begin;\nset local lock_timeout = '2s';\n" + statements + "commit;\n";
                })
            .collect(joining());
  }

  @Override
  public boolean matchesCapture(JdbcSession session) {
    return session.queryString(PUBLICATIONS_VERSION_QUERY, true).equals(publicationsVersion);
  }

  @Override
  public LogSnapshot openSnapshot(List<TableName> tables) {
    JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, tables);
    try {
      return new LogSnapshot(
          session,
          () -> readSlotPosition(session),
          XidSnapshot.readSnapshot(session)::getVisibility);
    } catch (RuntimeException e) {
      session.close();
      throw e;
    }
  }

  private LogPosition readSlotPosition(JdbcSession session) {
    return slot.readStatus(session)
        .filter(ReplicationSlot.Status::isValid)
        .map(status -> new LogPosition(status.confirmedLsn(), server.format()))
        .orElseThrow(
            () -> new StalePlanException.SourceBehind("the job's replication slot is lost"));
  }

  /**
   * An asynchronous commit is visible before it is flushed, and only flushed WAL can be decoded.
   */
  @Override
  public LogPosition readEndPosition() {
    try (JdbcSession session = pool.openSession()) {
      String query =
          "select lsn - '0/0', lsn > pg_current_wal_flush_lsn() from pg_current_wal_insert_lsn() lsn where ?";
      var end =
          session
              .queryList(
                  SqlFragment.of(query, true), row -> Map.entry(row.getLong(1), row.getBoolean(2)))
              .get(0);
      if (end.getValue()) {
        session.beginTransaction(Dialect.TransactionMode.CLEANUP, List.of());
        FLUSH_STATEMENTS.forEach(sql -> session.deferStatement(SqlFragment.of(sql)));
        session.commit();
      }
      return new LogPosition(end.getKey(), server.format());
    }
  }

  @Override
  public Continuity checkContinuity(LogCheckpoint checkpoint) {
    try (JdbcSession session = pool.openSession()) {
      Optional<ReplicationSlot.Status> status =
          slot.readStatus(session).filter(ReplicationSlot.Status::isValid);
      if (status.isEmpty() || !WalServer.readServer(session, "", "").isSameRun(server)) {
        return Continuity.UNCERTAIN;
      }
      return status.get().confirmedLsn() > checkpoint.position().sequence()
          ? Continuity.PURGED
          : Continuity.INTACT;
    }
  }

  @Override
  public List<HistoryLoss> listLosses(LogPosition start) {
    WalServer previous = WalServer.parse(start.context());
    if (!settings.keepsHistory() || previous.publicationXmin() == 0) {
      return List.of();
    } else if (previous.publicationXmin() != server.publicationXmin()) {
      return toLosses(settings.relations().keySet().stream(), "the job's publication was altered");
    } else if (previous.lastMemberOid() >= server.lastMemberOid() && joiningOids.isEmpty()) {
      return List.of();
    }
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.READ, List.of())) {
      return toLosses(
          session
              .queryStrings(
                  WRITTEN_MEMBERS_QUERY,
                  slot.publication(),
                  previous.lastMemberOid(),
                  joiningOids.stream().map(String::valueOf).toArray(String[]::new))
              .stream()
              .map(Long::valueOf),
          "it or a partition may have been written before it was published");
    }
  }

  private List<HistoryLoss> toLosses(Stream<Long> relationOids, String reason) {
    return relationOids
        .flatMap(oid -> Stream.ofNullable(settings.relations().get(oid)))
        .map(relation -> new HistoryLoss(relation.table().table().name(), reason))
        .toList();
  }

  /**
   * Finds out whether the server has all that the target got from it, and still has what follows.
   */
  Continuity compareCheckpoint(
      JdbcSession session, LogCheckpoint checkpoint, boolean hasPublication) {
    WalServer previous = WalServer.parse(checkpoint.position().context());
    LogTransaction last = checkpoint.lastTransaction();
    long deliveredLsn =
        Math.max(checkpoint.position().sequence(), last == null ? 0 : last.sequence() + 1);
    Optional<ReplicationSlot.Status> status = slot.readStatus(session);
    boolean isReadable =
        hasPublication && status.filter(ReplicationSlot.Status::isValid).isPresent();
    boolean isRestored;
    if (!previous.database().equals(server.database())) {
      isRestored = true;
    } else if (previous.timeline() != server.timeline()) {
      isRestored = server.readBranchLsn(pool, previous.timeline()) < deliveredLsn;
    } else {
      // A base backup has no slots, and a copy of the files has an earlier state of the slot.
      isRestored =
          !previous.startTime().equals(server.startTime())
              && (status.isEmpty()
                  || WalServer.readInsertLsn(session) < deliveredLsn
                  || (isReadable
                      && last != null
                      && status.get().confirmedLsn() <= last.sequence()
                      && !containsTransaction(last)));
    }
    if (isRestored) {
      return Continuity.RESTORED;
    } else if (!hasPublication) {
      // The restore of a dump drops the publication, with the record of the tables' oids.
      return previous.tablesHash().equals(server.tablesHash())
          ? Continuity.PURGED
          : Continuity.UNCERTAIN;
    }
    return isReadable && status.orElseThrow().confirmedLsn() <= checkpoint.position().sequence()
        ? Continuity.INTACT
        : Continuity.PURGED;
  }

  private boolean containsTransaction(LogTransaction transaction) {
    AtomicBoolean found = new AtomicBoolean();
    try (WalRangeReader reader =
        new WalRangeReader(
            slot,
            settings,
            transaction.sequence(),
            transaction.sequence() + 1,
            WalRangeReader.Access.COPY,
            WalRangeReader.NO_LIMIT)) {
      reader.readMessages(
          (message, offset) -> {
            if (PgOutputDecoder.parseBegin(message, offset)
                .filter(transaction::equals)
                .isPresent()) {
              found.set(true);
            }
          });
    }
    return found.get();
  }

  @Override
  public LogReader openRange(LogPosition start, LogPosition end, ReadMode mode) {
    LogReader reader =
        mode == ReadMode.PARTIAL
            ? SplitRangeReader.openReader(slot, settings, start.sequence(), end.sequence())
            : new WalRangeReader(
                slot,
                settings,
                start.sequence(),
                end.sequence(),
                mode == ReadMode.COMPLETE
                    ? WalRangeReader.Access.OWN_UNCHANGED
                    : WalRangeReader.Access.COPY,
                mode == ReadMode.SAMPLE
                    ? WalRangeReader.MAX_SAMPLE_MESSAGES
                    : WalRangeReader.NO_LIMIT);
    return mode == ReadMode.PARTIAL || mode == ReadMode.COMPLETE
        ? new SkippingRangeReader(reader, slot, end.sequence())
        : reader;
  }

  @Override
  public LogReader openStream(LogPosition start) {
    return new WalStreamReader(slot, settings, start.sequence());
  }

  @Override
  public void acknowledgePosition(LogPosition position) {
    try (JdbcSession session = pool.openSession()) {
      slot.advanceSlot(session, position.sequence());
    }
  }

  @Override
  public LogImageCodec getImageCodec(LogTable table) {
    return CopyImageCodec.of(table);
  }
}
