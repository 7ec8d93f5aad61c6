package dev.spoor.sink.migration;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.definition.SchemaObject;
import dev.spoor.jdbc.spi.Dialect.TransactionMode;
import dev.spoor.jdbc.spi.WriteSpec;
import dev.spoor.model.Column;
import dev.spoor.model.ColumnType;
import dev.spoor.model.Json;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import dev.spoor.model.Table;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.sink.CutoverStore;
import dev.spoor.state.sql.StateSchema;
import dev.spoor.state.sql.StateTables;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** {@code spoor_migration}: the objects that spoor has built, and the records of cutovers. */
public record MigrationStore(JobConfig job, ConnectionPool pool) implements CutoverStore {
  private static final Table TABLE =
      Table.of(
          TableName.of("spoor_migration"),
          List.of(
              Column.of("type", ColumnType.of(TypeCategory.TEXT, 20, 0)),
              Column.of("id", ColumnType.of(TypeCategory.TEXT, 64, 0)),
              Column.of("entry", ColumnType.of(TypeCategory.TEXT))),
          List.of("type", "id"));
  private static final String OBJECT = "object";
  private static final String CUTOVER = "cutover";
  private static final String FALL_BACK = "fall-back";

  /** The names of the constants are a stored format. */
  enum Status {
    /** Its statement may or may not have run. */
    PENDING,
    BUILT,
    /** A cutover has built it, so it stays although it had been deferred. */
    FINAL,
    /** The target refused it. */
    FAILED,
    /** It was dropped because it rejected a row of the source. */
    DEFERRED;

    boolean isBuilt() {
      return this == BUILT || this == FINAL;
    }
  }

  /**
   * One object of one table.
   *
   * @param part tells apart the jobs that share the table; else empty
   * @param parent the name of the table that a foreign key references; else empty
   * @param reason why it failed or was deferred
   */
  record Entry(
      @JsonProperty("job") String job,
      @JsonProperty("part") String part,
      @JsonProperty("schema") String schema,
      @JsonProperty("table") String table,
      @JsonProperty("object") SchemaObject object,
      @JsonProperty("parent") String parent,
      @JsonProperty("status") Status status,
      @JsonProperty("reason") String reason) {

    TableName toTableName() {
      return new TableName(schema, table);
    }

    Entry withStatus(Status newStatus, String newReason) {
      return new Entry(job, part, schema, table, object, parent, newStatus, newReason);
    }

    String computeId() {
      return RowCodec.hashText(
          Json.write(List.of(part, schema, table, object.kind(), object.name())));
    }
  }

  Entry createEntry(PlannedObject planned) {
    TableName table = planned.table();
    String parent = planned.parent().map(TableName::toString).orElse("");
    return new Entry(
        job.name(),
        getPart(),
        table.schema(),
        table.table(),
        planned.object(),
        parent,
        Status.PENDING,
        "");
  }

  String getPart() {
    return String.join("\n", job.targetOptions().discriminator().values());
  }

  /** Returns the entries of all jobs. */
  List<Entry> loadEntries() {
    return queryEntries(OBJECT, "%").stream().map(json -> Json.read(json, Entry.class)).toList();
  }

  void saveEntries(List<Entry> entries) {
    if (!entries.isEmpty()) {
      updateTable(
          session ->
              upsertRows(
                  session, entries.stream().map(e -> toRow(OBJECT, e.computeId(), e)).toList()));
    }
  }

  void deleteEntries(List<Entry> entries) {
    if (!entries.isEmpty()) {
      updateTable(session -> entries.forEach(entry -> deleteEntry(session, entry)));
    }
  }

  @Override
  public Optional<Checkpoint> loadCheckpoint(String name) {
    return queryEntries(CUTOVER, RowCodec.hashText(name)).stream()
        .findFirst()
        .map(json -> Json.read(json, Checkpoint.class));
  }

  /** The entries of a shared table stay, since a later rebuild for another job must keep them. */
  @Override
  public void saveCheckpoint(String name, Checkpoint checkpoint) {
    List<Entry> ownEntries =
        loadEntries().stream()
            .filter(entry -> entry.job().equals(job.name()) && entry.part().isEmpty())
            .toList();
    updateTable(
        session -> {
          deleteRegistrations(session);
          ownEntries.forEach(entry -> deleteEntry(session, entry));
          upsertRows(session, List.of(toRow(CUTOVER, RowCodec.hashText(name), checkpoint)));
        });
  }

  @Override
  public void releaseTables() {
    updateTable(this::deleteRegistrations);
  }

  private void deleteRegistrations(JdbcSession session) {
    StateTables stateTables = new StateTables(session, job.name());
    if (stateTables.lockJob().isPresent()) {
      session.execute(SqlFragment.of("delete from spoor_tables where job = ?", job.name()));
      stateTables.renewStateVersion();
    }
  }

  @Override
  public void saveFallBackTables(List<FallBackTable> tables) {
    updateTable(
        session ->
            upsertRows(session, List.of(toRow(FALL_BACK, RowCodec.hashText(job.name()), tables))));
  }

  List<FallBackTable> loadFallBackTables() {
    return queryEntries(FALL_BACK, RowCodec.hashText(job.name())).stream()
        .flatMap(json -> Stream.of(Json.read(json, FallBackTable[].class)))
        .toList();
  }

  private List<String> queryEntries(String type, String idPattern) {
    if (!pool.exists()) {
      return List.of();
    }
    try (JdbcSession session = pool.openSession()) {
      return pool.getDialect().getCatalogReader().hasTable(session, TABLE.name().table())
          ? session.queryStrings(
              "select entry from spoor_migration where type = ? and id like ? order by id",
              type,
              idPattern)
          : List.of();
    }
  }

  private void updateTable(Consumer<JdbcSession> update) {
    StateSchema.createTable(pool, TABLE);
    try (JdbcSession session = pool.beginTransaction(TransactionMode.WRITE, List.of())) {
      update.accept(session);
      session.commit();
    }
  }

  private static Row toRow(String type, String id, Object entry) {
    return Row.of(new Object[] {type, id, Json.write(entry)});
  }

  private static void upsertRows(JdbcSession session, List<Row> rows) {
    WriteSpec spec = WriteSpec.forAllColumns(StateSchema.withDialectTypes(session, TABLE));
    session.getDialect().getRowWriter().upsertRows(session, spec, rows);
  }

  private static void deleteEntry(JdbcSession session, Entry entry) {
    session.execute(
        SqlFragment.of(
            "delete from spoor_migration where type = ? and id = ?", OBJECT, entry.computeId()));
  }
}
