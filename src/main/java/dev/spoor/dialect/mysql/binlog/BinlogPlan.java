package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogCheckpoint;
import dev.spoor.jdbc.log.LogImageCodec;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogReader;
import dev.spoor.jdbc.log.LogSnapshot;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;

/** Reads one server's log for the tables of one plan. There is nothing to install. */
final class BinlogPlan implements LogPlan {
  private final BinlogServer server;
  private final BinlogCatalog catalog;
  private final SnapshotLocator snapshots;
  private final Optional<LogCheckpoint> checkpoint;
  private final Continuity continuity;

  BinlogPlan(
      JdbcSession session,
      BinlogCatalog catalog,
      SnapshotLocator snapshots,
      Optional<LogCheckpoint> checkpoint) {
    this.server = snapshots.server();
    this.catalog = catalog;
    this.snapshots = snapshots;
    this.checkpoint = checkpoint;
    this.continuity =
        checkpoint.map(stored -> findContinuity(session, stored)).orElse(Continuity.INTACT);
  }

  @Override
  public Continuity getContinuity() {
    return continuity;
  }

  @Override
  public boolean matchesCapture(JdbcSession session) {
    return server.isServerOf(session);
  }

  @Override
  public LogSnapshot openSnapshot(List<TableName> tables) {
    return snapshots.openSnapshot();
  }

  @Override
  public LogPosition readEndPosition() {
    try (JdbcSession session = server.openSession()) {
      long sequence = server.readStatus(session).sequence();
      return new BinlogPosition(sequence, server.id(), 0, 0, "").toLogPosition();
    }
  }

  @Override
  public Continuity checkContinuity(LogCheckpoint checkpoint) {
    try (JdbcSession session = server.openSession()) {
      return server.isServerOf(session) ? findContinuity(session, checkpoint) : Continuity.RESTORED;
    }
  }

  @Override
  public LogReader openRange(LogPosition start, LogPosition end, ReadMode mode) {
    return new BinlogReader(server, catalog, BinlogPosition.parse(start), end.sequence());
  }

  @Override
  public LogReader openStream(LogPosition start) {
    return new BinlogReader(server, catalog, BinlogPosition.parse(start), Long.MAX_VALUE);
  }

  @Override
  public LogImageCodec getImageCodec(LogTable table) {
    return new RawImageCodec();
  }

  @Override
  public Map<String, TableName> findRenamedTables(SchemaSnapshot schema) {
    if (checkpoint.isEmpty() || continuity != Continuity.INTACT) {
      return Map.of();
    }
    BinlogCatalog noTables = new BinlogCatalog(Map.of(), Map.of(), catalog.foldsCase(), false);
    RenameTracker tracker = new RenameTracker(noTables);
    BinlogPosition start = BinlogPosition.parse(checkpoint.get().position());
    try (var reader = new BinlogReader(server, noTables, start, readEndPosition().sequence())) {
      reader.readLog(tracker, tracker::addStatement);
    }
    return tracker.findRenamedTables(schema);
  }

  private Continuity findContinuity(JdbcSession session, LogCheckpoint checkpoint) {
    BinlogPosition position = BinlogPosition.parse(checkpoint.position());
    LogTransaction delivered = checkpoint.lastTransaction();
    long lastSequence =
        Math.max(position.sequence(), delivered == null ? 0 : delivered.sequence() + 1);
    if (!position.server().equals(server.id())) {
      // Another server has other positions. A GTID can show that it has all that was delivered.
      return lastSequence == position.sequence() && server.hasTransaction(session, position.gtid())
          ? Continuity.PURGED
          : Continuity.RESTORED;
    }
    NavigableMap<Long, Long> sizes = BinlogServer.readFileSizes(session);
    long lastFile = BinlogPosition.getFileNumber(lastSequence);
    if (lastFile >= sizes.firstKey()
        && sizes.getOrDefault(lastFile, 0L) < BinlogPosition.getOffset(lastSequence)) {
      return Continuity.RESTORED;
    } else if (!sizes.containsKey(BinlogPosition.getFileNumber(position.sequence()))) {
      return Continuity.PURGED;
    }
    // After a reset, a file of the same name can have grown past the position.
    return position.fileCreated() == 0
            || position.fileCreated() == server.readFileCreated(position.sequence())
        ? Continuity.INTACT
        : Continuity.RESTORED;
  }
}
