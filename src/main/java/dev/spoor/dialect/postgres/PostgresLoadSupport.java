package dev.spoor.dialect.postgres;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.ErrorCategory;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.LoadSupport;
import dev.spoor.jdbc.spi.PageScanSupport;
import dev.spoor.model.Column;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import java.util.Optional;
import java.util.OptionalLong;

/** Locks tables one at a time, reads by {@code ctid}, and builds a primary key after its rows. */
final class PostgresLoadSupport implements LoadSupport, PageScanSupport {
  /** The first version with TID range scans. */
  private static final int MIN_PAGE_SCAN_VERSION = 14;

  /** Text of this many characters fits in an index entry, also beside other key columns. */
  private static final int MAX_KEY_CHARACTERS = 500;

  /** The catalog tables show the snapshot's state, and the functions show the current state. */
  private static final String REWRITE_QUERY =
      """
      with recursive tree(oid) as (
        select ?::regclass::oid union select inhrelid from pg_inherits, tree where inhparent = tree.oid)
      select 1 from tree where not exists (
          select from pg_class c where c.oid = tree.oid and c.relfilenode = coalesce(pg_relation_filenode(c.oid), 0))
        or exists (
          select from pg_attribute where attrelid = tree.oid and attnum > 0 and not attisdropped
            and has_column_privilege(attrelid, attnum, 'select') is null)""";

  /** Finds a key that is as spoor created it, on a table that nothing else is known to read. */
  private static final String DROPPABLE_KEY_QUERY =
      """
      select k.conname from pg_class c join pg_constraint k on k.conrelid = c.oid and k.contype = 'p'
      where c.oid = ?::regclass and c.relkind = 'r' and c.relreplident = 'd' and not c.relispartition
        and not c.relhastriggers and not c.relhasrules and k.conname ~ '_pkey$' and pg_has_role(c.relowner, 'usage')
        and (select count(*) from pg_index where indrelid = c.oid) = 1
        and not exists (select from pg_depend where refclassid = 'pg_constraint'::regclass and refobjid = k.oid and deptype = 'n')
        and not exists (select from pg_publication_tables where tablename = c.relname)""";

  /** The lock table has one entry for each locked object. It can grow a little past this size. */
  private static final String FULL_LOCK_TABLE_QUERY =
      """
      select 1 from pg_locks where not fastpath
      having count(distinct (database, relation)) >= current_setting('max_locks_per_transaction')::int
        * (current_setting('max_connections')::int + current_setting('max_prepared_transactions')::int)""";

  @Override
  public boolean retainsReadLocks() {
    return true;
  }

  @Override
  public boolean beginsWithSavepoint() {
    return true;
  }

  /** Uses NOWAIT, since waiting could deadlock a migration. */
  @Override
  public void lockTable(JdbcSession session, TableName table) {
    lockAndCheck(session, table, "lock table %s in access share mode nowait");
  }

  /** Autovacuum locks a table to truncate it, and yields to a session that waits. */
  @Override
  public void relockTable(JdbcSession session, TableName table) {
    session.deferStatement(SqlFragment.of("set local lock_timeout = '2s'"));
    lockAndCheck(session, table, "lock table %s in access share mode");
  }

  @Override
  public boolean isLockTableFull(JdbcSession session) {
    return !session.queryStrings(FULL_LOCK_TABLE_QUERY).isEmpty();
  }

  private static void lockAndCheck(JdbcSession session, TableName table, String lockSql) {
    String name = session.quote(table);
    session.deferStatement(SqlFragment.of(lockSql.formatted(name)));
    if (!session.queryStrings(REWRITE_QUERY, name).isEmpty()) {
      throw new StalePlanException.SchemaChanged(table + " was rewritten during the pull");
    }
  }

  @Override
  public Optional<PageScanSupport> getPageScanSupport() {
    return Optional.of(this);
  }

  @Override
  public OptionalLong countPages(JdbcSession session, Table table) {
    if (table.hasFlag(Table.Flag.PARTITIONED)
        || PostgresDialect.getMajorVersion(session) < MIN_PAGE_SCAN_VERSION) {
      return OptionalLong.empty();
    }
    String query = "select pg_relation_size(?::regclass) / current_setting('block_size')::int";
    return OptionalLong.of(Long.parseLong(session.queryString(query, session.quote(table.name()))));
  }

  @Override
  public String buildPageCondition(ScanRange range) {
    return "ctid >= '(%s,0)'".formatted(range.firstPage())
        + (range.endPage() == ScanRange.NO_PAGE
            ? ""
            : " and ctid < '(%s,0)'".formatted(range.endPage()));
  }

  @Override
  public boolean dropPrimaryKey(JdbcSession session, Table table) {
    String name = session.quote(table.name());
    String constraint = fitsInIndex(table) ? session.queryString(DROPPABLE_KEY_QUERY, name) : "";
    String sql =
        "lock table %1$s nowait; alter table %1$s drop constraint %2$s"
            .formatted(name, session.quote(constraint));
    return !constraint.isEmpty()
        && session
            .runInSavepoint(category -> !category.isOutage(), () -> session.execute(sql))
            .isEmpty();
  }

  @Override
  public void buildPrimaryKey(JdbcSession session, Table table) {
    String name = session.quote(table.name());
    String query = "select 1 from pg_constraint where conrelid = ?::regclass and contype = 'p'";
    Runnable addKey =
        () ->
            session.execute(
                "alter table %s add primary key (%s)".formatted(name, session.quote(table.key())));
    if (session.queryStrings(query, name).isEmpty()
        && session.runInSavepoint(ErrorCategory.CONFLICT::equals, addKey).isPresent()) {
      // A row that moved to a later page was read twice. Its change event corrects the copy.
      String sameKey =
          table.key().stream()
              .map(column -> "a.%1$s = b.%1$s".formatted(session.quote(column)))
              .collect(joining(" and "));
      // A publication that was created during the load forbids deletes without a replica identity.
      session.execute(
          """
          alter table %1$s replica identity full;
          delete from %1$s a using %1$s b where %2$s and a.ctid < b.ctid;
          alter table %1$s replica identity default"""
              .formatted(name, sameKey));
      addKey.run();
    }
  }

  /** A row whose key is too large for the index must be rejected when it is written. */
  private static boolean fitsInIndex(Table table) {
    long characterCount = 0;
    for (Column column : table.listKeyColumns()) {
      TypeCategory category = column.getCategory();
      if (column.type().size() > 0
          && (category == TypeCategory.TEXT || category == TypeCategory.DECIMAL)) {
        characterCount += column.type().size();
      } else if (category != TypeCategory.INTEGER
          && category != TypeCategory.UUID
          && !category.isTemporal()) {
        return false;
      }
    }
    return characterCount <= MAX_KEY_CHARACTERS;
  }
}
