package dev.spoor.sink.sql;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.TableLocks;
import dev.spoor.jdbc.spi.DdlGenerator;
import dev.spoor.jdbc.spi.ReadSpec;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.Row;
import dev.spoor.model.SourceSchemaChanges;
import dev.spoor.model.Table;
import dev.spoor.sink.sql.SqlSinkPlan.SchemaChange;
import dev.spoor.state.sql.TableRegistration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One target table during planning: its schema after the changes so far, and the findings. */
@SuppressWarnings("AnnotateFormatMethod")
final class TableDraft {
  final JdbcSession session;
  final DdlGenerator ddl;
  final TableRegistration registration;
  final Discriminator discriminator;
  final List<SchemaChange> changes = new ArrayList<>();
  final List<String> errors = new ArrayList<>();
  final List<String> tableErrors = new ArrayList<>();
  final List<String> dataLoss = new ArrayList<>();

  /** The table as the catalog has it; without columns if it does not exist. */
  final Table original;

  /** The table as it will be after {@link #changes}. */
  Table table;

  /** What the source proves, if the table's columns follow its drops and renames. */
  @Nullable SourceSchemaChanges mirroredChanges;

  /** Whether {@link #changes} has a rename, after which the table must be planned again. */
  boolean hasRename;

  TableDraft(JdbcSession session, TableRegistration registration, Table original) {
    this.session = session;
    this.ddl = session.getDialect().getDdlGenerator();
    this.registration = registration;
    this.discriminator = Discriminator.of(registration);
    // A load builds the key that it has dropped.
    boolean awaitsKey =
        original.key().isEmpty() && LoadProgress.hasDroppedKey(registration.state().resumePoint());
    this.original = awaitsKey ? original.withKey(registration.storedSchema().key()) : original;
    this.table = this.original;
  }

  /** A table that holds other jobs' rows is planned like a user's: it only gains columns. */
  boolean isManaged() {
    return registration.managed() && (discriminator.isEmpty() || original.columns().isEmpty());
  }

  boolean hasRows() {
    List<Row> rows = new ArrayList<>();
    ReadSpec readSpec = new ReadSpec(original, List.of(), restrictCondition(""));
    TableLocks.readAndRelease(
        session,
        () -> session.getDialect().getRowReader().readFirstRows(session, readSpec, 1, rows::add));
    return !rows.isEmpty();
  }

  /** Restricts {@code condition}, which may be empty, to the job's own rows. */
  String restrictCondition(String condition) {
    return discriminator.selectRows(session, original).restrictCondition(session, condition);
  }

  /** A column of an unmanaged table matches in any letter case, others by the dialect's rule. */
  Optional<Column> findColumn(String name) {
    return table
        .findColumn(name)
        .filter(c -> !isManaged() || ddl.foldColumnName(c.name()).equals(ddl.foldColumnName(name)));
  }

  /** Adds statements that run in one transaction. */
  void addChange(List<String> sql) {
    changes.add(new SchemaChange(sql, List.of()));
  }

  void addRename(String sql) {
    addChange(List.of(sql));
    hasRename = true;
  }

  void addColumn(Column column) {
    table = table.withColumns(Stream.concat(table.columns().stream(), Stream.of(column)).toList());
    List<String> sql = new ArrayList<>(ddl.listSessionSettings(session, table));
    sql.add(ddl.buildAddColumn(session, table.name(), column));
    addChange(sql);
  }

  void dropColumn(String name) {
    List<String> sql = new ArrayList<>(ddl.listColumnDependentDrops(session, table.name(), name));
    sql.add(ddl.buildDropColumn(session, table.name(), name));
    addChange(sql);
    table =
        table.withColumns(table.columns().stream().filter(c -> !c.name().equals(name)).toList());
  }

  /** Returns an update of {@code column}. {@code value} and {@code condition} are SQL. */
  String buildUpdate(String column, String value, String condition) {
    List<Column> others = table.columns().stream().filter(c -> !c.name().equals(column)).toList();
    String assignments =
        session.quote(column)
            + " = "
            + value
            + WriteSpec.buildTimestampAssignments(session, others);
    return "update %s set %s where %s"
        .formatted(session.quote(table.name()), assignments, restrictCondition(condition));
  }

  /** Adds an error, which is the table's name followed by the formatted text. */
  void addError(String format, Object... arguments) {
    errors.add(table.name() + format.formatted(arguments));
  }

  /** Like {@link #addError}, but the job's other tables go on. */
  void addTableError(String format, Object... arguments) {
    tableErrors.add(table.name() + format.formatted(arguments));
  }

  /** Adds a data loss warning, which is the table's name followed by the formatted text. */
  void addDataLoss(String format, Object... arguments) {
    dataLoss.add(table.name() + format.formatted(arguments));
  }
}
