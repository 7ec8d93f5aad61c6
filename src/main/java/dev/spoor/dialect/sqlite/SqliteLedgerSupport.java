package dev.spoor.dialect.sqlite;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.LedgerSupport;
import dev.spoor.jdbc.spi.TriggerDefinition;
import dev.spoor.model.Column;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Builds the ledger's SQL. An outer conflict clause overrides those in a trigger, so an entry is
 * updated and then inserted if missing, neither of which can conflict. Timestamps are monotonic.
 */
final class SqliteLedgerSupport implements LedgerSupport {
  private static final String NOW_MILLIS =
      "max(cast(round((julianday('now') - 2440587.5) * 86400000) as integer), ifnull((select max(updated_ms) from _dqe_changes), 0))";
  private static final String ENTRY_ROWID = "_dqe_changes.rowid";
  private static final String NEXT_SEQUENCE = "ifnull((select max(seq) from _dqe_changes), 0) + 1";

  @Override
  public List<String> buildCreateSql() {
    return List.of(
        "create table _dqe_tables (id integer primary key, \"table\" text not null unique, format integer not null default "
            + FORMAT
            + ")",
        """
        create table _dqe_changes (
          table_id integer not null,
          rowid integer not null,
          deleted integer,
          updated_ms integer not null,
          seq integer not null,
          primary key (table_id, rowid)) without rowid""",
        "create index _dqe_changes_updated_ms on _dqe_changes (updated_ms)",
        "create index _dqe_changes_seq on _dqe_changes (seq)",
        "create table _dqe_suspects (table_id integer not null, rowid integer not null, primary key (table_id, rowid)) without rowid");
  }

  @Override
  public Optional<Table> withRowidKey(JdbcSession session, Table table) {
    String name = table.name().table();
    String keyIndexQuery = "select 1 from pragma_index_list(?) where origin = 'pk'";
    if (table.hasFlag(Table.Flag.VIRTUAL) || !SqliteCatalogReader.hasRowid(session, table.name())) {
      return Optional.empty();
    } else if (!table.key().isEmpty() && session.queryStrings(keyIndexQuery, name).isEmpty()) {
      return Optional.of(table);
    }
    List<Column> columns = new ArrayList<>(table.columns());
    Optional<String> rowid = SqliteCatalogReader.findRowidAlias(Column.listNames(columns));
    rowid.map(SqliteCatalogReader::createRowidColumn).ifPresent(columns::add);
    return rowid.map(alias -> table.withColumns(columns).withKey(List.of(alias)));
  }

  @Override
  public List<TriggerDefinition> buildTriggers(JdbcSession session, List<Table> tables) {
    Map<String, List<UniqueIndex>> indexes = UniqueIndex.readByTable(session);
    List<TriggerDefinition> triggers = new ArrayList<>();
    for (Table table : tables) {
      LedgerSqlBuilder builder = new LedgerSqlBuilder(session, table);
      List<UniqueIndex> tableIndexes = indexes.getOrDefault(table.name().table(), List.of());
      String candidateCheck = tableIndexes.isEmpty() ? "" : "\n  " + builder.buildCandidateCheck();
      String upsertNew = builder.buildUpsert("new", "") + candidateCheck;
      String upsertOld =
          builder.buildUpsert("old", " and old.%1$s <> new.%1$s".formatted(builder.quoteRowid()));
      triggers.add(builder.buildTrigger("after insert", upsertNew));
      triggers.add(builder.buildTrigger("after update", upsertOld + "\n  " + upsertNew));
      triggers.add(builder.buildTrigger("after delete", builder.buildUpsert("old", "")));
      if (!tableIndexes.isEmpty()) {
        // REPLACE deletes rows without a trigger: record the candidates, and check them afterwards.
        String body =
            tableIndexes.stream()
                .map(index -> builder.buildCandidateInsert(index, tableIndexes))
                .collect(joining("\n  "));
        triggers.add(builder.buildTrigger("before insert", body));
        triggers.add(builder.buildTrigger("before update", body));
      }
    }
    return triggers;
  }

  @Override
  public List<String> buildBackfillSql(JdbcSession session, Table table) {
    LedgerSqlBuilder builder = new LedgerSqlBuilder(session, table);
    String tableLiteral = session.quoteLiteral(table.name().table());
    return List.of(
        "insert or ignore into _dqe_tables (\"table\") values (" + tableLiteral + ")",
        builder.buildUpdate(" and (deleted is null or " + builder.buildExists(ENTRY_ROWID) + ")"),
        "insert or ignore into _dqe_changes select %s, %s, null, %s, %s from %s"
            .formatted(
                builder.buildTableId(),
                builder.quoteRowid(),
                NOW_MILLIS,
                NEXT_SEQUENCE,
                builder.quoteTable()));
  }

  @Override
  public String buildRetireSql(JdbcSession session, String table) {
    return "update _dqe_changes set deleted = 1, updated_ms = %s, seq = %s where deleted is null and table_id = %s"
        .formatted(NOW_MILLIS, NEXT_SEQUENCE, buildTableId(session, table));
  }

  @Override
  public boolean isConsistent(JdbcSession session, Table table) {
    LedgerSqlBuilder builder = new LedgerSqlBuilder(session, table);
    String query =
        "select count(*) = (select count(*) from %s) and count(*) = total(%s) from _dqe_changes where deleted is null and table_id = %s";
    String exists = builder.buildExists(ENTRY_ROWID);
    String sql = query.formatted(builder.quoteTable(), exists, builder.buildTableId());
    return session.queryString(sql).equals("1");
  }

  private static String buildTableId(JdbcSession session, String table) {
    return "(select id from _dqe_tables where \"table\" = " + session.quoteLiteral(table) + ")";
  }

  /** Builds the statements on the ledger entries of {@code table}. */
  private record LedgerSqlBuilder(JdbcSession session, Table table) {
    TriggerDefinition buildTrigger(String event, String body) {
      String hash = RowCodec.hashText(table.name().table()).substring(0, 12);
      String name = PREFIX + hash + "_" + event.replaceAll("(\\w)\\w+ ?", "$1");
      return SqliteTriggerBuilder.createDefinition(session, name, event, table.name(), body);
    }

    String quoteTable() {
      return session.quote(table.name());
    }

    String quoteRowid() {
      return session.quote(table.key().get(0));
    }

    String buildTableId() {
      return SqliteLedgerSupport.buildTableId(session, table.name().table());
    }

    String buildExists(String rowid) {
      return "exists (select 1 from %s _dqe_row where _dqe_row.%s = %s)"
          .formatted(quoteTable(), quoteRowid(), rowid);
    }

    /** Checks whether the row exists, since the application's triggers may have run first. */
    String buildUpdate(String condition) {
      return "update _dqe_changes set deleted = case when %s then null else 1 end, updated_ms = %s, seq = %s where table_id = %s%s"
          .formatted(
              buildExists(ENTRY_ROWID), NOW_MILLIS, NEXT_SEQUENCE, buildTableId(), condition);
    }

    String buildUpsert(String row, String condition) {
      String rowid = row + "." + quoteRowid();
      return buildUpdate(" and rowid = " + rowid + condition)
          + ";\n  "
          + "insert into _dqe_changes select %1$s, %2$s, case when %3$s then null else 1 end, %4$s, %5$s where not exists (select 1 from _dqe_changes where table_id = %1$s and rowid = %2$s);"
              .formatted(buildTableId(), rowid, buildExists(rowid), NOW_MILLIS, NEXT_SEQUENCE);
    }

    String buildCandidateInsert(UniqueIndex index, List<UniqueIndex> indexes) {
      String conflict = index.buildConflictCondition(session, table);
      ColumnFallback fallback =
          ColumnFallback.of(session, table, indexes, index.listConflictColumns(table));
      if (!fallback.isEmpty()) {
        String query = "select %s from %s where %s".formatted(quoteRowid(), quoteTable(), conflict);
        String from = fallback.buildFromClause(query, List.of("new"));
        return "insert into _dqe_suspects select %1$s, %2$s %3$s and not exists (select 1 from _dqe_suspects where table_id = %1$s and rowid = %2$s);"
            .formatted(buildTableId(), ColumnFallback.RESULT_COLUMN, from);
      }
      return "insert into _dqe_suspects select %1$s, %2$s from %3$s where %4$s and not exists (select 1 from _dqe_suspects where table_id = %1$s and rowid = %3$s.%2$s);"
          .formatted(buildTableId(), quoteRowid(), quoteTable(), conflict);
    }

    /** Marks the recorded candidates that REPLACE has deleted, and clears the candidates. */
    String buildCandidateCheck() {
      String candidates = "from _dqe_suspects where table_id = " + buildTableId();
      String condition = " and rowid in (select rowid " + candidates + ") and deleted is null";
      String update = buildUpdate(condition + " and not " + buildExists(ENTRY_ROWID));
      return update + ";\n  delete " + candidates + ";";
    }
  }
}
