package dev.spoor.sink.sql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.ObjectNames;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.TableName;
import dev.spoor.sink.sql.SqlSinkPlan.SchemaChange;
import dev.spoor.state.sql.SqlStateStore;
import dev.spoor.state.sql.StateTables;
import dev.spoor.state.sql.TableRegistration;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps the copy of a dropped source table for a day, under another name. A dump that is being
 * restored looks like a drop until it creates the table again, and the copy may have newer rows
 * than the dump.
 */
record DroppedTables(
    JdbcSession session,
    String job,
    SchemaSnapshot schema,
    Map<String, TableRegistration> registrations) {
  private static final String PREFIX = "spoor_dropped_";
  private static final Duration RETENTION = Duration.ofDays(1);
  private static final DateTimeFormatter TIME_FORMAT =
      DateTimeFormatter.ofPattern("uuuuMMddHHmmss").withZone(ZoneOffset.UTC);
  private static final Pattern NAME_PATTERN = Pattern.compile("(?s)" + PREFIX + "(\\d{14})_.*");

  /** Returns the statements that take the place of a drop of {@code table}. */
  List<String> buildDrop(TableName table) {
    String name = PREFIX + formatTime(Duration.ZERO) + "_" + table.table();
    return buildMove(table, ObjectNames.shortenName(session, name));
  }

  /** Returns the drops of the job's copies whose retention has ended. */
  List<SchemaChange> planExpiry() {
    String oldestTime = formatTime(RETENTION);
    return streamCopies(schema)
        .filter(
            name ->
                name.table().substring(PREFIX.length()).compareTo(oldestTime) < 0
                    && findRegistration(name).isPresent())
        // A copy on which an object of the user's depends stays, and is the user's from then on.
        .map(
            name ->
                new SchemaChange(
                    List.of("drop table " + session.quote(name), buildDelete("spoor_tables", name)),
                    List.of(buildDelete("spoor_tables", name))))
        .toList();
  }

  /**
   * Gives each source table of {@code plan} that has returned its copy back. Returns whether there
   * was one.
   */
  static boolean restoreTables(SqlStateStore stateStore, SqlSinkPlan plan) {
    List<SqlTargetTable> missingTables =
        plan.tables().values().stream()
            .filter(table -> plan.schema().findTable(table.name()).isEmpty())
            .toList();
    if (missingTables.isEmpty() || streamCopies(plan.schema()).findAny().isEmpty()) {
      return false;
    }
    String job = stateStore.job().name();
    List<List<String>> moves;
    try (JdbcSession session = stateStore.pool().openSession()) {
      var dropped =
          new DroppedTables(
              session, job, plan.schema(), new StateTables(session, job).loadRegistrations());
      moves =
          missingTables.stream().flatMap(table -> dropped.buildRestore(table).stream()).toList();
    }
    if (!moves.isEmpty()) {
      stateStore.pool().executeDdl(moves);
      // A new state version invalidates the cached registrations.
      stateStore.updateState(stateTables -> {});
    }
    return !moves.isEmpty();
  }

  private Optional<List<String>> buildRestore(SqlTargetTable table) {
    return streamCopies(schema)
        .filter(name -> name.schema().equals(table.name().schema()))
        .filter(
            name ->
                findRegistration(name)
                    .filter(copy -> copy.source().equals(table.registration().source()))
                    .isPresent())
        .max(Comparator.comparing(TableName::table))
        .map(name -> buildMove(name, table.name().table()));
  }

  /** Where DDL commits, a crash between two statements leaves the table with a registration. */
  private List<String> buildMove(TableName table, String newName) {
    TableName renamed = new TableName(table.schema(), newName);
    return List.of(
        buildDelete("spoor_tables", renamed),
        "insert into spoor_tables (name, job, source, made, shape, fingerprint, resume, loaded, parked) select %s, job, source, made, shape, '', '', 0, 0 from spoor_tables where name = %s"
            .formatted(
                session.quoteLiteral(renamed.toString()), session.quoteLiteral(table.toString())),
        session.getDialect().getDdlGenerator().buildRenameTable(session, table, newName),
        buildDelete("spoor_parked", table),
        buildDelete("spoor_tables", table));
  }

  private String buildDelete(String stateTable, TableName table) {
    return "delete from " + stateTable + " where name = " + session.quoteLiteral(table.toString());
  }

  private Optional<TableRegistration> findRegistration(TableName table) {
    return Optional.ofNullable(registrations.get(table.toString()))
        .filter(stored -> stored.job().equals(job));
  }

  private static Stream<TableName> streamCopies(SchemaSnapshot schema) {
    return schema.tables().keySet().stream()
        .filter(name -> NAME_PATTERN.matcher(name.table()).matches());
  }

  private String formatTime(Duration age) {
    return TIME_FORMAT.format(session.getPool().getContext().getClock().now().minus(age));
  }
}
