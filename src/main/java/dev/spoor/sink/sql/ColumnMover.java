package dev.spoor.sink.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Table;
import dev.spoor.model.TypeCategory;
import dev.spoor.state.sql.StoredSchema;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Plans the statements that move values between the columns of one table. A swap is not idempotent,
 * so the updates commit together with the stored schema that records them. That transaction has no
 * DDL, which MySQL would commit; the DDL around it can be repeated.
 */
record ColumnMover(TableDraft draft) {
  static final String TEMPORARY_PREFIX = "spoor_swap_";

  /** Adds an error if a value could change when it moves from {@code from} to {@code to}. */
  void checkTypes(Column from, Column to) {
    boolean lossless =
        hasSameType(from, to)
            || (draft.isManaged()
                ? getIntermediateType(false).category() == TypeCategory.ANY
                    || (survivesAsText(from) && survivesAsText(to))
                : from.type().fitsIn(to.type()));
    if (!lossless) {
      draft.addError(
          ".%s in the target is %s, and cannot take the retained values of %s, which is %s. Use `rename` with a column name that the table does not have.",
          to.name(), to.type().declared(), from.name(), from.type().declared());
    }
  }

  /**
   * Adds the moves to the draft, whose table may lose its primary key.
   *
   * @param moves the column to read, by the column to write
   * @param merged columns to write that keep their value where the column to read is null
   * @param cleared columns to set to null afterwards
   * @param newSchema the schema to store in the same transaction
   */
  void planMoves(
      Map<String, String> moves, Set<String> merged, Set<String> cleared, StoredSchema newSchema) {
    Table table = draft.table;
    List<Column> finalColumns = new ArrayList<>();
    List<Column> intermediateColumns = new ArrayList<>();
    moves.forEach(
        (to, from) -> {
          finalColumns.add(Column.of(to, table.getColumn(from).type()));
          intermediateColumns.add(Column.of(to, getIntermediateType(table.key().contains(from))));
        });
    boolean changesTypes =
        draft.isManaged()
            && finalColumns.stream().anyMatch(c -> !hasSameType(c, table.getColumn(c.name())));
    boolean dropsKey = draft.isManaged() && table.key().stream().anyMatch(moves::containsKey);
    List<String> key = dropsKey ? List.of() : table.key();
    if (changesTypes || dropsKey) {
      alterTable(changesTypes ? intermediateColumns : List.of(), key);
    }
    planUpdates(moves, changesTypes ? Set.of() : merged, cleared, newSchema);
    if (changesTypes) {
      alterTable(finalColumns, key);
    }
  }

  private void planUpdates(
      Map<String, String> moves, Set<String> merged, Set<String> cleared, StoredSchema newSchema) {
    JdbcSession session = draft.session;
    String job = session.quoteLiteral(draft.registration.job());
    String oldJson = session.quoteLiteral(draft.registration.storedSchema().toJson());
    String whereName = " where name = " + session.quoteLiteral(draft.registration.name());
    String whereFlagged = whereName + " and resume = 'moving'";
    String condition = "exists (select 1 from spoor_tables" + whereFlagged + ")";
    List<String> sql = new ArrayList<>();
    sql.add("update spoor_jobs set turn = turn where job = " + job);
    // The flag is set only if no other process has stored another schema since this plan was made.
    sql.add("update spoor_tables set resume = 'moving'" + whereName + " and shape = " + oldJson);
    List<String> temporaryColumns = new ArrayList<>();
    Map<String, String> pending = new LinkedHashMap<>(moves);
    while (!pending.isEmpty()) {
      Optional<String> unread =
          pending.keySet().stream().filter(c -> !pending.containsValue(c)).findFirst();
      if (unread.isPresent()) {
        String to = unread.get();
        String from = session.quote(requireNonNull(pending.remove(to)));
        String value =
            merged.contains(to) ? "coalesce(%s, %s)".formatted(from, session.quote(to)) : from;
        sql.add(draft.buildUpdate(to, value, condition));
      } else {
        // A cycle. MySQL evaluates assignments from left to right, so one update cannot swap.
        String from = pending.keySet().iterator().next();
        String temporary = TEMPORARY_PREFIX + temporaryColumns.size();
        temporaryColumns.add(temporary);
        draft.addColumn(Column.of(temporary, draft.table.getColumn(from).type()));
        sql.add(draft.buildUpdate(temporary, session.quote(from), condition));
        pending.replaceAll((to, column) -> column.equals(from) ? temporary : column);
      }
    }
    cleared.forEach(column -> sql.add(draft.buildUpdate(column, "null", condition)));
    String newJson = session.quoteLiteral(newSchema.toJson());
    sql.add("update spoor_tables set resume = '', shape = " + newJson + whereFlagged);
    draft.addChange(sql);
    temporaryColumns.forEach(draft::dropColumn);
  }

  private void alterTable(List<Column> changed, List<String> key) {
    draft.addChange(draft.ddl.buildAlterTable(draft.session, draft.table, changed, key, true));
    Map<String, Column> byName = changed.stream().collect(toMap(Column::name, c -> c));
    List<Column> columns =
        draft.table.columns().stream().map(c -> byName.getOrDefault(c.name(), c)).toList();
    draft.table = Table.of(draft.table.name(), columns, key);
  }

  /** Returns the type that holds the values of any column: untyped on SQLite, else text. */
  private ColumnType getIntermediateType(boolean inKey) {
    return draft.ddl.chooseType(ColumnType.of(TypeCategory.ANY), draft.table, inKey);
  }

  private static boolean survivesAsText(Column column) {
    return !column.getCategory().isBytes() && column.getCategory() != TypeCategory.FLOAT;
  }

  static boolean hasSameType(Column first, Column second) {
    return first.type().declared().equals(second.type().declared());
  }
}
