package dev.spoor.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.TableMapping;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.testing.DatabaseType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The contract of {@link ChangeSource} and {@link SourceSnapshot}. */
abstract class AbstractChangeSourceIT {
  /** The result of reading the log in one snapshot. */
  record Changes(ChangeSet changeSet, List<Object> ids) {}

  final JobFixture fixture;
  final ChangeSource changeSource;
  private final SpillManager spillManager = new SpillManager();
  private SourcePlan plan;

  /** An empty {@code logKind} selects the default log of {@code sourceType}. */
  AbstractChangeSourceIT(DatabaseType sourceType, String logKind) {
    fixture =
        JobFixture.withSqlTarget(
            logKind.equals(sourceType.getServerLog())
                ? sourceType.createLogDatabase()
                : sourceType.createDatabase(),
            DatabaseType.SQLITE);
    fixture.commitToSource("insert into item values (1, 'a'), (2, 'b'), (3, 'c')");
    changeSource =
        fixture
            .createPlanner(
                new JobOverrides(
                    List.of(), false, new CaptureConfig(logKind, "", false, "", ""), ""))
            .getSource();
  }

  @AfterEach
  void closeResources() {
    spillManager.close();
    fixture.close();
  }

  /** Does what the route does after the target's commit, and returns the new offset. */
  Offset acknowledgeChanges(Changes changes) {
    changes.changeSet().acknowledgement().onTargetCommit();
    return changes.changeSet().nextOffset();
  }

  /** Installs the capture, and returns the offset of a target that has loaded the table. */
  final Offset installCapture() {
    changeSource.installCapture(
        changeSource.planCapture(Offset.START, false, Set.of()), Offset.START);
    plan = changeSource.planCapture(Offset.START, false, Set.of());
    ChangeSet changeSet;
    try (SourceSnapshot snapshot = changeSource.openSnapshot(plan)) {
      changeSet = snapshot.readChanges(Offset.START, true, spillManager);
    }
    return acknowledgeChanges(new Changes(changeSet, List.of()));
  }

  final Changes readChanges(Offset offset) {
    try (SourceSnapshot snapshot = changeSource.openSnapshot(plan)) {
      return readChanges(snapshot, offset);
    }
  }

  private Changes readChanges(SourceSnapshot snapshot, Offset offset) {
    ChangeSet changeSet = snapshot.readChanges(offset, true, spillManager);
    assertThat(changeSet.tablesToReconcile()).as("the tables to reconcile").isEmpty();
    List<Object> ids = new ArrayList<>();
    changeSet
        .changedKeys()
        .values()
        .forEach(keys -> keys.getAllKeys().forEachRow(key -> ids.add(key.get(0))));
    changeSet
        .rowEvents()
        .values()
        .forEach(
            events -> events.readEvents(getMapping(), (operation, row) -> ids.add(row.get(0))));
    return new Changes(changeSet, ids);
  }

  private TableMapping getMapping() {
    return plan.mappings().get(0);
  }

  /** A source may report a schema change as early as when it opens the snapshot. */
  private boolean matchesPlan() {
    try (SourceSnapshot snapshot = changeSource.openSnapshot(plan)) {
      return snapshot.matchesPlan();
    } catch (StalePlanException.SchemaChanged e) {
      return false;
    }
  }

  private long countBacklog(Offset offset) {
    return changeSource.getBacklog(offset).values().stream()
        .mapToLong(ChangeSource.Backlog::count)
        .sum();
  }

  private static List<String> collectRows(Consumer<Consumer<Row>> reader) {
    List<String> rows = new ArrayList<>();
    reader.accept(row -> rows.add(row.get(0) + "|" + row.get(1)));
    return rows;
  }

  @Test
  void shouldPlanWithoutChangingSource() {
    SourcePlan initialPlan = changeSource.planCapture(Offset.START, false, Set.of());

    assertThat(initialPlan.errors()).isEmpty();
    assertThat(initialPlan.mappings())
        .extracting(mapping -> mapping.getTableName().toString())
        .containsExactly("item");
    assertThat(fixture.source.listAllTables()).containsExactly("item");
    assertThat(fixture.source.listTriggers()).isEmpty();
  }

  @Test
  void shouldInstallIdempotently() {
    Offset offset = installCapture();
    List<String> triggers = fixture.source.listTriggers();
    fixture.commitToSource("insert into item values (4, 'd')");

    changeSource.installCapture(plan, offset);

    SourcePlan nextPlan = changeSource.planCapture(offset, true, Set.of("item"));
    assertThat(nextPlan.ddl()).isEmpty();
    assertThat(nextPlan.mayBeRestored()).isFalse();
    assertThat(nextPlan.captureVersions()).isEqualTo(plan.captureVersions());
    assertThat(fixture.source.listTriggers()).containsExactlyInAnyOrderElementsOf(triggers);
    assertThat(readChanges(offset).ids()).containsExactly(4L);
  }

  @Test
  void shouldListEachChangedKeyAfterOffsetOnce() {
    Offset offset = installCapture();
    fixture.commitToSource("insert into item values (4, 'd'); delete from item where id = 1");
    fixture.commitToSource("update item set name = 'x' where id in (2, 4)");

    Changes changes = readChanges(offset);
    assertThat(changes.ids()).containsExactlyInAnyOrder(1L, 2L, 4L);
    Offset nextOffset = acknowledgeChanges(changes);
    assertThat(nextOffset.pullNumber()).isGreaterThan(offset.pullNumber());

    Changes noChanges = readChanges(nextOffset);
    assertThat(noChanges.ids()).isEmpty();
    assertThat(noChanges.changeSet().nextOffset().pullNumber()).isEqualTo(nextOffset.pullNumber());
    // The position in a server's log also advances with the writes to other databases.
    if (!nextOffset.isOfServerLog()) {
      assertThat(noChanges.changeSet().nextOffset()).isEqualTo(nextOffset);
    }
  }

  @Test
  void shouldListOldAndNewKeyOfKeyUpdate() {
    Offset offset = installCapture();
    fixture.commitToSource("update item set id = 30 where id = 3");

    assertThat(readChanges(offset).ids()).containsExactlyInAnyOrder(3L, 30L);
  }

  @Test
  void shouldIsolateSnapshotFromLaterWrites() {
    Offset offset = installCapture();
    fixture.commitToSource("update item set name = 'x' where id = 1");

    Changes changes;
    try (SourceSnapshot snapshot = changeSource.openSnapshot(plan)) {
      changes = readChanges(snapshot, offset);
      assertThat(snapshot.blocksWriters()).isFalse();
      fixture.commitToSource(
          "update item set name = 'y' where id = 1; delete from item where id = 2");

      assertThat(collectRows(consumer -> snapshot.scanRows(getMapping(), consumer)))
          .containsExactlyInAnyOrder("1|x", "2|b", "3|c");
      List<Key> keys = List.of(new Key(1L), new Key(2L), new Key(9L));
      assertThat(collectRows(consumer -> snapshot.lookUpRows(getMapping(), keys, consumer)))
          .containsExactlyInAnyOrder("1|x", "2|b");
    }

    assertThat(changes.ids()).containsExactly(1L);
    assertThat(readChanges(acknowledgeChanges(changes)).ids()).containsExactlyInAnyOrder(1L, 2L);
  }

  @Test
  void shouldReadInKeyOrderAfterKey() {
    installCapture();

    try (SourceSnapshot snapshot = changeSource.openSnapshot(plan)) {
      assertThat(snapshot.readKeyRange(getMapping(), null, 2))
          .containsExactly(new Key(1L), new Key(2L));
      assertThat(snapshot.readKeyRange(getMapping(), new Key(2L), 2)).containsExactly(new Key(3L));
      assertThat(
              collectRows(
                  consumer ->
                      snapshot.scanRange(
                          getMapping(), ScanRange.startAfter(new Key(1L)), consumer)))
          .containsExactly("2|b", "3|c");
    }
  }

  @Test
  void shouldRedeliverUnacknowledgedChanges() {
    Offset offset = installCapture();
    fixture.commitToSource("insert into item values (4, 'd')");
    assertThat(readChanges(offset).ids()).containsExactly(4L);

    Changes redelivered = readChanges(offset);
    assertThat(redelivered.ids()).containsExactly(4L);
    fixture.commitToSource("insert into item values (5, 'e')");

    assertThat(readChanges(acknowledgeChanges(redelivered)).ids()).containsExactly(5L);
  }

  @Test
  void shouldReportBacklogAfterOffset() {
    Offset offset = installCapture();
    assertThat(countBacklog(offset)).isZero();
    fixture.commitToSource("insert into item values (4, 'd')");
    fixture.commitToSource("delete from item where id = 1");

    ChangeSource.Backlog backlog = changeSource.getBacklog(offset).get("item");
    assertThat(backlog.count()).isEqualTo(2);
    assertThat(backlog.oldest()).isPresent();

    assertThat(countBacklog(acknowledgeChanges(readChanges(offset)))).isZero();
  }

  @Test
  void shouldDetectSchemaChange() {
    installCapture();
    assertThat(matchesPlan()).isTrue();

    fixture.commitToSource("alter table item add column price integer");

    assertThat(matchesPlan()).isFalse();
  }

  @Test
  void shouldRemoveIdempotentlyAndKeepUserTablesWritable() {
    installCapture();

    changeSource.removeCapture();
    changeSource.removeCapture();

    fixture.commitToSource("insert into item values (4, 'd')");
    assertThat(fixture.source.countRows("item")).isEqualTo(4);
  }
}
