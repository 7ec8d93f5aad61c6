package dev.spoor.sink.sql;

import static java.util.stream.Collectors.joining;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Key;
import dev.spoor.model.Table;
import dev.spoor.model.TemporalConverter;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Deletes the rows of one table by their exact keys, or marks them as deleted. */
final class KeyedDeleter {
  private final JdbcSession session;
  private final SqlTargetTable targetTable;
  private final Table table;
  private final RowReader reader;

  KeyedDeleter(JdbcSession session, SqlTargetTable targetTable) {
    this.session = session;
    this.targetTable = targetTable;
    this.table = targetTable.getDefinition();
    this.reader = session.getDialect().getRowReader();
  }

  void deleteRows(List<Key> inputKeys) {
    List<Key> completeKeys = inputKeys.stream().filter(Key::isComplete).toList();
    List<Key> keys =
        table.hasInexactKey()
            ? completeKeys.stream().filter(findExactKeys(completeKeys)).toList()
            : completeKeys;
    String from = reader.buildFromClause(session, table);
    String softDeleteColumn = targetTable.writeSpec().softDeleteColumn();
    if (softDeleteColumn.isEmpty()) {
      new ForeignKeyChecker(session, targetTable).checkBeforeDelete(keys);
      String sqlPrefix = "delete from " + from + " where ";
      executeForKeys(sqlPrefix, keys);
      if (completeKeys.size() < inputKeys.size()) {
        Stream<String> nullTests = table.key().stream().map(c -> session.quote(c) + " is null");
        session.execute(
            sqlPrefix
                + targetTable
                    .writeSpec()
                    .restrictCondition(session, nullTests.collect(joining(" or "))));
      }
    } else {
      Instant now = session.getPool().getContext().getClock().now();
      String time = TemporalConverter.formatInstant(now, table.getColumn(softDeleteColumn).type());
      String preserved =
          WriteSpec.buildTimestampAssignments(session, targetTable.writeSpec().columns());
      executeForKeys(
          "update %s set %s = %s%s where %2$s is null and "
              .formatted(
                  from, session.quote(softDeleteColumn), session.quoteLiteral(time), preserved),
          keys);
    }
  }

  private void executeForKeys(String sqlPrefix, List<Key> keys) {
    for (SqlFragment condition : reader.buildKeyConditions(session, table, keys)) {
      session.execute(
          new SqlFragment(
              sqlPrefix + targetTable.writeSpec().restrictCondition(session, condition.text()),
              condition.values()));
    }
  }

  /** Returns a test for which of {@code keys} exist in exactly that representation. */
  Predicate<Key> findExactKeys(List<Key> keys) {
    Set<Key> existingKeys = new HashSet<>();
    reader.lookUpRows(
        session,
        ReadSpec.forKeyColumns(table, targetTable.writeSpec().restrictCondition(session, "")),
        keys,
        row -> existingKeys.add(targetTable.normalizeKey(Key.of(row))));
    return key -> existingKeys.contains(targetTable.normalizeKey(key));
  }
}
