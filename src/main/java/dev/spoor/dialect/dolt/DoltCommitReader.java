package dev.spoor.dialect.dolt;

import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TemporalConverter;
import dev.spoor.model.TypeCategory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Reads Dolt's log and diffs. Compares table hashes, since diff summaries omit replaced tables. */
record DoltCommitReader(DoltRowReader reader, DoltCatalogReader catalog) implements CommitReader {
  @Override
  public String getDefaultBranch(JdbcSession session) {
    return session.queryString("select active_branch()");
  }

  @Override
  public List<String> listRefs(JdbcSession session) {
    return session.queryStrings(
        "select name from dolt_branches union all select tag_name from dolt_tags");
  }

  @Override
  public Optional<String> resolveRef(JdbcSession session, String ref) {
    try {
      // hashof returns any well-formed hash unchanged, so dolt_log checks that the commit exists.
      String hash = session.queryString("select hashof(?)", ref);
      String query = "select commit_hash from dolt_log(?) limit 1";
      return session.queryStrings(query, hash).stream().findFirst();
    } catch (DataStoreException e) {
      if (e.getReason().matches("(?i).*(not found|invalid ref|not a valid|invalid ancestor).*")) {
        return Optional.empty();
      }
      throw e;
    }
  }

  @Override
  public List<Commit> listCommits(JdbcSession session, String from, String to) {
    return session.queryList(
        SqlFragment.of(
            "select commit_hash, parents, committer, email, cast(date as char), message from dolt_log(?, '--parents') order by commit_order, commit_hash",
            from.isEmpty() ? to : from + ".." + to),
        row ->
            new Commit(
                row.getString(1),
                List.of(StringUtils.split(row.getString(2), ", ")),
                row.getString(3),
                row.getString(4),
                TemporalConverter.trimFraction(row.getString(5)) + TemporalConverter.UTC,
                row.getString(6)));
  }

  @Override
  public void checkOutCommit(JdbcSession session, String hash) {
    String database = session.getPool().getAddress().getLocation().replaceFirst("^.*?//[^/]*/", "");
    session.setResetSql("use " + session.quote(database));
    session.execute("use " + session.quote(database.replaceFirst("/.*", "") + "/" + hash));
  }

  @Override
  public Map<TableName, String> readTableHashes(JdbcSession session) {
    List<TableName> names = DoltCatalogReader.listTableNames(session);
    Map<TableName, String> hashes = new HashMap<>();
    if (!names.isEmpty()) {
      String query = "select " + StringUtils.repeat("dolt_hashof_table(?)", ", ", names.size());
      session.forEachRow(
          SqlFragment.of(query, names.stream().map(TableName::table).toArray()),
          row -> {
            for (int i = 0; i < names.size(); i++) {
              hashes.put(names.get(i), row.getString(i + 1));
            }
          });
    }
    return hashes;
  }

  @Override
  public Table readTable(JdbcSession session, TableName name) {
    return catalog.readTable(session, name);
  }

  /** A diff omits case-only changes and generated values, and reserves the name to_commit. */
  @Override
  public boolean canDiff(Table table) {
    return !table.hasFlag(Table.Flag.DECLARED_KEY)
        && table.columns().stream()
            .noneMatch(
                c ->
                    c.hasFlag(Column.Flag.INEXACT_EQUALITY)
                        || c.hasFlag(Column.Flag.GENERATED)
                        || c.name().matches("(?i)commit(_date)?"));
  }

  @Override
  public void readDiff(
      JdbcSession session,
      String from,
      String to,
      TableName table,
      List<Column> before,
      List<Column> after,
      DiffHandler handler) {
    List<Column> columns = new ArrayList<>();
    columns.add(Column.of("diff_type", ColumnType.of(TypeCategory.TEXT)));
    before.forEach(column -> columns.add(column.withName("from_" + column.name())));
    after.forEach(column -> columns.add(column.withName("to_" + column.name())));
    StringJoiner query = new StringJoiner(", ", "select ", " from dolt_diff(?, ?, ?)");
    columns.forEach(column -> query.add(reader.buildSelectExpression(session, column)));
    reader.executeQuery(
        session,
        SqlFragment.of(query.toString(), from, to, table.table()),
        columns,
        row -> {
          @Nullable Object[] values = row.values();
          Operation operation =
              switch (String.valueOf(values[0])) {
                case "added" -> Operation.INSERT;
                case "removed" -> Operation.DELETE;
                default -> Operation.UPDATE;
              };
          handler.accept(
              operation,
              Row.of(Arrays.copyOfRange(values, 1, 1 + before.size())),
              Row.of(Arrays.copyOfRange(values, 1 + before.size(), values.length)));
        });
  }
}
