package dev.spoor.dialect.postgres;

import dev.spoor.dialect.Catalogs;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.RowSizes;
import dev.spoor.model.SchemaSnapshot;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ByteConverter;

/** Decodes version 1 of {@code pgoutput}'s messages, for one reader. */
final class PgOutputDecoder {
  /** PostgreSQL counts time from the year 2000. */
  static final long EPOCH_MICROS = 946_684_800_000_000L;

  /** The table of a larger change is reconciled, which parks the row if that is over its limit. */
  static final int MAX_MESSAGE_BYTES = RowSizes.MAX_BYTES;

  /** The type of a message that stands for a larger one, and has only its relation. */
  static final byte OVERSIZED = '!';

  /**
   * What all readers of a plan share.
   *
   * @param context the context of each position
   * @param relations the relations of the job's tables, by oid
   */
  record Settings(
      ConnectionPool pool,
      String context,
      SchemaSnapshot schema,
      String publication,
      boolean keepsHistory,
      Map<Long, ExpectedRelation> relations,
      RelationDecoder.Format format) {}

  private final Settings settings;
  private final LogHandler handler;

  /** Empty for a relation that is not the job's. */
  private final Map<Integer, Optional<RelationDecoder>> decoders = new HashMap<>();

  /** What a history loses with each change of a relation, by its oid. */
  private final Map<Integer, HistoryLoss> losses = new HashMap<>();

  private long positionLsn;
  private boolean inTransaction;
  private boolean isSkipped;
  private int lastOid;
  private @Nullable RelationDecoder lastDecoder;

  /** Skips the transactions that commit before {@code startLsn}. */
  PgOutputDecoder(Settings settings, long startLsn, LogHandler handler) {
    this.settings = settings;
    this.positionLsn = startLsn;
    this.handler = handler;
  }

  /** Returns empty unless the message at {@code offset} begins a transaction. */
  static Optional<LogTransaction> parseBegin(byte[] message, int offset) {
    return message[offset] != 'B'
        ? Optional.empty()
        : Optional.of(
            new LogTransaction(
                ByteConverter.int8(message, offset + 1),
                Integer.toUnsignedLong(ByteConverter.int4(message, offset + 17)),
                ByteConverter.int8(message, offset + 9) + EPOCH_MICROS));
  }

  /** Reports that each transaction that commits before {@code lsn} has been decoded. */
  void advanceTo(long lsn) {
    if (!inTransaction && lsn > positionLsn) {
      positionLsn = lsn;
      handler.advanceTo(new LogPosition(lsn, settings.context()));
    }
  }

  void decodeMessage(byte[] message, int offset) {
    switch (message[offset]) {
      case 'B' -> {
        LogTransaction transaction = parseBegin(message, offset).orElseThrow();
        inTransaction = true;
        isSkipped = transaction.sequence() < positionLsn;
        if (!isSkipped) {
          handler.beginTransaction(transaction);
        }
      }
      case 'C' -> {
        inTransaction = false;
        advanceTo(isSkipped ? 0 : ByteConverter.int8(message, offset + 10));
      }
      case 'R' ->
          addRelation(
              RelationDecoder.Layout.parse(
                  ByteBuffer.wrap(message, offset + 1, message.length - offset - 1)));
      case 'I', 'U', 'D', OVERSIZED -> decodeChange(message, offset);
      case 'T' -> decodeTruncate(message, offset);
      // An origin or a type.
      default -> {}
    }
  }

  private void decodeChange(byte[] message, int offset) {
    RelationDecoder decoder =
        isSkipped ? null : findDecoder(ByteConverter.int4(message, offset + 1));
    HistoryLoss loss =
        isSkipped || losses.isEmpty() ? null : losses.get(ByteConverter.int4(message, offset + 1));
    if (loss != null) {
      handler.reportLoss(loss);
    }
    if (decoder == null) {
      return;
    } else if (message[offset] == OVERSIZED || message.length - offset > MAX_MESSAGE_BYTES) {
      handler.changeTable(
          decoder.getTable(),
          LogHandler.TableEvent.CHANGED,
          "has a change that is too large for the heap");
    } else {
      decoder.decodeChange(message, offset, handler);
    }
  }

  private void decodeTruncate(byte[] message, int offset) {
    int relationCount = isSkipped ? 0 : ByteConverter.int4(message, offset + 1);
    for (int i = 0; i < relationCount; i++) {
      RelationDecoder decoder =
          findDecoder(ByteConverter.int4(message, offset + 6 + i * Integer.BYTES));
      if (decoder != null) {
        handler.changeTable(decoder.getTable(), LogHandler.TableEvent.TRUNCATED, "was truncated");
      }
    }
  }

  private @Nullable RelationDecoder findDecoder(int oid) {
    if (oid != lastOid) {
      lastOid = oid;
      lastDecoder = decoders.getOrDefault(oid, Optional.empty()).orElse(null);
    }
    return lastDecoder;
  }

  /**
   * A relation that is not as planned is from before the plan, unless the schema has changed since.
   */
  private void addRelation(RelationDecoder.Layout layout) {
    ExpectedRelation expected = settings.relations().get(Integer.toUnsignedLong(layout.oid()));
    if (!isSkipped && (expected == null || !expected.matchesFields(layout.fields()))) {
      try (JdbcSession session = settings.pool().openSession()) {
        if (!PostgresSchemaQueries.readSchemaVersion(session)
            .equals(settings.schema().schemaVersion())) {
          throw new StalePlanException.SchemaChanged("the source's schema changed");
        }
      }
    }
    decoders.put(
        layout.oid(),
        Optional.ofNullable(expected)
            .map(found -> new RelationDecoder(found, layout, settings.format(), positionLsn)));
    lastOid = 0;
    losses.remove(layout.oid());
    if (settings.keepsHistory()) {
      (expected == null
              ? findDroppedTable(layout)
              : expected.findDroppedColumn(layout.fields(), positionLsn))
          .ifPresent(loss -> losses.put(layout.oid(), loss));
    }
  }

  /**
   * A DBA's publication may also have tables that are not the job's. Another table may have taken
   * the name of {@code layout}.
   */
  private Optional<HistoryLoss> findDroppedTable(RelationDecoder.Layout layout) {
    String query =
        "select 1 from pg_publication, pg_get_publication_tables(pubname::text) where pubname = ? and relid = ?::oid";
    try (JdbcSession session = settings.pool().openSession()) {
      return session
              .queryStrings(query, settings.publication(), Integer.toUnsignedLong(layout.oid()))
              .isEmpty()
          ? Optional.of(
              HistoryLoss.ofDroppedTable(
                  Catalogs.toTableName(
                      settings.schema().defaultSchema(), layout.schema(), layout.name())))
          : Optional.empty();
    }
  }
}
