package dev.spoor.contract;

import static dev.spoor.model.Operation.DELETE;
import static dev.spoor.model.Operation.INSERT;
import static dev.spoor.model.Operation.UPDATE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.config.JobOverrides;
import dev.spoor.model.Batch;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.Sink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.RejectedRow;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The contract of {@link Sink}, {@link SinkTransaction} and {@link SinkReader}. */
abstract class AbstractSinkIT {
  private static final Offset OFFSET = new Offset(1, "first");

  private final JobFixture fixture;
  private final JobPlanner planner;
  private final Sink sink;
  private final boolean transactional;
  private SinkPlan plan;
  private TargetTable table;

  /** {@code transactional} tells whether a rollback also undoes the rows that were written. */
  AbstractSinkIT(JobFixture fixture, boolean transactional) {
    this.fixture = fixture;
    this.planner = fixture.createPlanner(JobOverrides.NONE);
    this.sink = planner.getSink();
    this.transactional = transactional;
  }

  @AfterEach
  void closeFixture() {
    fixture.close();
  }

  private void prepareJob() {
    plan = planner.prepareJob(RowTransform.NONE, false).getSinkPlan();
    table = plan.listTables().get(0);
  }

  private List<TableMapping> listMappings() {
    return planner.getSource().planCapture(Offset.START, false, Set.of()).mappings();
  }

  private static Row createRow(Object... values) {
    return Row.of(values);
  }

  private void writeRows(SinkTransaction transaction, Operation operation, Row... rows) {
    Batch batch =
        operation == DELETE
            ? new Batch(table.getSourceName(), operation, List.of("id"), List.of(rows), null)
            : new Batch(
                table.getSourceName(),
                operation,
                table.columns(),
                table.prepareRows(List.of(rows)),
                null);
    transaction.clearRejectedKeys(batch);
    transaction.writeBatch(batch);
  }

  private SinkTransaction.CommitResult commitWrites(Consumer<SinkTransaction> writes) {
    try (SinkTransaction transaction = sink.beginTransaction(plan)) {
      writes.accept(transaction);
      return transaction.commitChanges(OFFSET, rejectedRows -> "", true);
    }
  }

  private SinkTransaction.CommitResult commitRows(Operation operation, Row... rows) {
    return commitWrites(transaction -> writeRows(transaction, operation, rows));
  }

  private void assertRows(Row... expected) {
    try (SinkReader reader = sink.openReader(plan)) {
      assertRows(consumer -> reader.scanRows(table, consumer), expected);
      assertThat(reader.isEmpty(table)).isEqualTo(expected.length == 0);
    }
  }

  private void assertRows(Consumer<Consumer<Row>> reader, Row... expected) {
    List<Key> actual = new ArrayList<>();
    reader.accept(row -> actual.add(table.normalizeTargetRow(row)));
    assertThat(actual)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(expected).map(table::normalizeSourceRow).toList());
  }

  @Test
  void shouldPlanWithoutChangingTarget() {
    SinkPlan initialPlan = sink.planSchema(listMappings(), false);

    assertThat(initialPlan.errors()).isEmpty();
    assertThat(initialPlan.isApplied()).isFalse();
    assertThat(initialPlan.listDdl()).isNotEmpty();
    assertThat(initialPlan.listTables()).singleElement().returns(false, TargetTable::exists);
    assertThat(fixture.listTargetObjects()).isEmpty();
  }

  @Test
  void shouldApplySchemaIdempotently() {
    prepareJob();
    commitRows(INSERT, createRow(1L, "a"));
    List<String> targetObjects = fixture.listTargetObjects();

    sink.applySchema(plan);

    SinkPlan nextPlan = sink.planSchema(listMappings(), false);
    assertThat(nextPlan.isApplied()).isTrue();
    assertThat(nextPlan.listTables().get(0).getSchemaVersion()).isEqualTo(table.getSchemaVersion());
    assertThat(fixture.listTargetObjects()).isEqualTo(targetObjects);
    assertRows(createRow(1L, "a"));
  }

  @Test
  void shouldReadBackInsertsUpdatesAndDeletes() {
    prepareJob();
    assertRows();
    assertThat(table.normalizeSourceRow(createRow(1L, "a")))
        .isNotEqualTo(table.normalizeSourceRow(createRow(1L, "A")));

    commitRows(INSERT, createRow(1L, "a"), createRow(2L, "é'\""), createRow(3L, null));
    assertRows(createRow(1L, "a"), createRow(2L, "é'\""), createRow(3L, null));

    commitRows(UPDATE, createRow(1L, "A"));
    commitRows(DELETE, new Key(2L));
    assertRows(createRow(1L, "A"), createRow(3L, null));
  }

  @Test
  void shouldAcceptRedeliveredOperations() {
    prepareJob();
    commitRows(INSERT, createRow(1L, "a"));

    commitWrites(
        transaction -> {
          writeRows(transaction, DELETE, new Key(9L));
          writeRows(transaction, INSERT, createRow(1L, "existing"));
          writeRows(transaction, UPDATE, createRow(2L, "missing"));
        });

    assertRows(createRow(1L, "existing"), createRow(2L, "missing"));
  }

  @Test
  void shouldCoverEachKeyOnceWithKeyRanges() {
    prepareJob();
    commitRows(
        INSERT,
        LongStream.rangeClosed(1, 12).mapToObj(id -> createRow(id, "a")).toArray(Row[]::new));

    List<Key> keys = new ArrayList<>();
    try (SinkReader reader = sink.openLiveReader(plan)) {
      Key cursor = null;
      do {
        List<Key> range = new ArrayList<>();
        cursor = reader.readKeyRange(table, cursor, 5, range::add).orElse(null);
        assertThat(range).hasSizeBetween(cursor == null ? 0 : 1, 5);
        keys.addAll(range);
      } while (cursor != null && keys.size() <= 12);
    }

    assertThat(keys)
        .map(table::normalizeKey)
        .containsExactlyInAnyOrderElementsOf(
            LongStream.rangeClosed(1, 12).mapToObj(id -> table.normalizeKey(new Key(id))).toList());
  }

  @Test
  void shouldLookUpRowsByKey() {
    prepareJob();
    commitRows(INSERT, createRow(1L, "a"), createRow(2L, "b"), createRow(3L, "c"));
    List<Key> keys = List.of(new Key(1L), new Key(3L), new Key(9L));

    try (SinkReader reader = sink.openLiveReader(plan)) {
      assertRows(
          consumer -> reader.lookUpRows(table, keys, consumer),
          createRow(1L, "a"),
          createRow(3L, "c"));
    }
  }

  @Test
  void shouldParkRejectedRowUntilItIsWritten() {
    prepareJob();

    SinkTransaction.CommitResult result =
        commitRows(INSERT, createRow(1L, "a"), createRow(2L, new InvalidValue("undecodable")));

    assertThat(result.rejectedRows().getCount("item", INSERT)).isEqualTo(1);
    assertRows(createRow(1L, "a"));
    assertThat(sink.getStateStore().listRejectedRows("item", 10))
        .singleElement()
        .returns("2", RejectedRow::key)
        .satisfies(row -> assertThat(row.reason()).contains("undecodable"));
    try (SinkReader reader = sink.openReader(plan)) {
      List<Key> rejectedKeys = new ArrayList<>();
      reader.readRejectedKeys(table, rejectedKeys::add);
      assertThat(rejectedKeys).containsExactly(new Key(2L));
      assertThat(reader.getTableState(table).rejectedRowCount()).isEqualTo(1);
    }

    assertThat(commitRows(UPDATE, createRow(2L, "b")).rejectedRows().getTotal()).isZero();
    assertRows(createRow(1L, "a"), createRow(2L, "b"));
    assertThat(sink.getStateStore().listRejectedRows("item", 10)).isEmpty();
  }

  @Test
  void shouldCommitOffsetAndTableStateWithRows() {
    prepareJob();

    commitWrites(
        transaction -> {
          writeRows(transaction, INSERT, createRow(1L, "a"));
          transaction.setTableState(table, "fingerprint", "", 0);
        });

    try (SinkReader reader = sink.openReader(plan)) {
      assertThat(reader.getJobState().offset()).isEqualTo(OFFSET);
      assertThat(reader.getJobState().caughtUp()).isPresent();
      assertThat(reader.getTableState(table)).isEqualTo(new TableState("fingerprint", "", 0, 0));
      assertRows(consumer -> reader.scanRows(table, consumer), createRow(1L, "a"));
    }
  }

  @Test
  void shouldNotAdvanceStateWithoutCommit() {
    prepareJob();

    try (SinkTransaction transaction = sink.beginTransaction(plan)) {
      writeRows(transaction, INSERT, createRow(1L, "a"));
      transaction.setTableState(table, "fingerprint", "", 0);
    }

    try (SinkTransaction transaction = sink.beginTransaction(plan)) {
      assertThat(transaction.getJobState().offset()).isEqualTo(Offset.START);
      assertThat(transaction.getTableState(table)).isEqualTo(TableState.NEW);
      // A sink that cannot roll rows back must report that the next pull has to overwrite them.
      assertThat(transaction.expectsLateWrites()).isEqualTo(!transactional);
    }
    if (transactional) {
      assertRows();
    }
  }
}
