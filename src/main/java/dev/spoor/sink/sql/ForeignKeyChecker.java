package dev.spoor.sink.sql;

import static java.util.stream.Collectors.joining;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.model.ForeignKey;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Enforces each foreign key between the job's tables as an immediate {@code RESTRICT}. A cascade
 * would delete rows that the source still has, and a check at commit could not identify the row.
 */
record ForeignKeyChecker(JdbcSession session, SqlTargetTable table) {
  void checkBeforeDelete(List<Key> keys) {
    List<String> primaryKey = table.getDefinition().key();
    for (ForeignKey key : table.children()) {
      if (key.deferred() || key.onDelete() != ForeignKey.ReferentialAction.RESTRICT) {
        String join = buildJoin(key.columns(), key.parentColumns());
        if (key.child().equals(table.name())) {
          join += " and not (" + buildJoin(primaryKey, primaryKey) + ")";
        }
        checkNoMatch(
            keys, buildExists(key.child(), join), "rows of " + key.child() + " still refer to it");
      }
    }
  }

  void checkAfterWrite(List<Row> rows) {
    for (ForeignKey key : table.getDefinition().foreignKeys()) {
      if (key.deferred() && table.hasKey()) {
        String notNull =
            key.columns().stream()
                .map(c -> session.quote(c) + " is not null and ")
                .collect(joining());
        String hasParent = buildExists(key.parent(), buildJoin(key.parentColumns(), key.columns()));
        checkNoMatch(
            rows.stream().map(table::extractKey).toList(),
            notNull + "not " + hasParent,
            "it refers to a row that " + key.parent() + " lacks");
      }
    }
  }

  private String buildExists(TableName otherTable, String join) {
    return "exists (select 1 from %s spoor_other where %s)"
        .formatted(session.quote(otherTable), join);
  }

  private String buildJoin(List<String> otherColumns, List<String> columns) {
    StringJoiner join = new StringJoiner(" and ");
    for (int i = 0; i < columns.size(); i++) {
      String column = session.quote(table.name().table()) + "." + session.quote(columns.get(i));
      join.add("spoor_other." + session.quote(otherColumns.get(i)) + " = " + column);
    }
    return join.toString();
  }

  private void checkNoMatch(List<Key> keys, String condition, String reason) {
    AtomicBoolean matched = new AtomicBoolean();
    ReadSpec readSpec =
        new ReadSpec(
            table.getDefinition(),
            List.of(),
            table.writeSpec().restrictCondition(session, condition));
    session
        .getDialect()
        .getRowReader()
        .lookUpRows(session, readSpec, keys, row -> matched.set(true));
    if (matched.get()) {
      throw session.getPool().createError(ErrorCategory.CONFLICT, reason);
    }
  }
}
