package dev.spoor.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.spi.RowReader;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.RowEvents;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.source.TableErrors;
import dev.spoor.state.TableState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskPlannerTest {
  private record StubSinkPlan(List<TargetTable> listTables) implements SinkPlan {
    @Override
    public List<String> listDdl() {
      return List.of();
    }

    @Override
    public List<String> errors() {
      return List.of();
    }

    @Override
    public boolean isApplied() {
      return true;
    }
  }

  @ParameterizedTest(name = "{0} table, {1}: {2}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          current  | ''                          | ''
          current  | keys                        | LookUpKeys
          current  | keys keyless                | Reconcile
          current  | keys unknown-changes        | Reconcile
          current  | unknown-changes empty       | Load
          current  | events                      | ApplyEvents
          current  | events keyless              | Reconcile
          current  | repair                      | Reconcile
          current  | retry                       | ''
          rejected | ''                          | ''
          rejected | retry                       | LookUpKeys
          new      | empty                       | Load
          new      | ''                          | Reconcile
          outdated | keys                        | Reconcile
          outdated | keys late-writes            | Reconcile LookUpKeys
          current  | late-writes state-diff      | Reconcile
          loading  | keys                        | ContinueLoad LookUpKeys
          loading  | state-diff                  | Reconcile
          loading  | unknown-changes             | Reconcile
          """)
  void shouldChooseTasks(String stateName, String conditionList, String expectedTasks) {
    List<String> conditions = List.of(conditionList.split(" "));
    StubTable table = StubTable.create(!conditions.contains("keyless"));
    ReplicationPlan plan = createPlan(table);
    TableState state = createState(stateName, plan.getFingerprint(table));
    List<Row> rows = conditions.contains("empty") ? List.of() : List.of(new Key(1L, "a"));
    SinkReader target = new StubSinkReader(rows, state, conditions.contains("late-writes"));
    SourceSnapshot source = new StubSnapshot(!conditions.contains("state-diff"));
    PullOptions options =
        PullOptions.forSingleRun(
            conditions.contains("retry"),
            conditions.contains("repair") ? Set.of(StubTable.NAME) : Set.of());
    try (SpillManager spillManager = new SpillManager()) {
      ChangeSet changes =
          new ChangeSet(
              conditions.contains("keys")
                  ? Map.of(StubTable.NAME, new ChangedKeys(spillManager))
                  : Map.of(),
              conditions.contains("events") ? Map.of(StubTable.NAME, RowEvents.NONE) : Map.of(),
              conditions.contains("unknown-changes") ? Set.of(StubTable.NAME) : Set.of(),
              Offset.START,
              List.of(),
              Acknowledgement.NONE);
      List<TargetTable> reconciled = new ArrayList<>();

      List<TableTask> tasks =
          new TaskPlanner(
                  plan,
                  options,
                  source,
                  target,
                  changes,
                  spillManager,
                  Map.of(),
                  new LoadSettings(1, 0))
              .planTasks(reconciled::add);

      assertThat(tasks.stream().map(task -> task.getClass().getSimpleName()).collect(joining(" ")))
          .isEqualTo(expectedTasks);
      assertThat(reconciled).hasSize(expectedTasks.contains("Reconcile") ? 1 : 0);
    }
  }

  /** A bulk format is safe only in a task for which both schemas were checked. */
  @Test
  void shouldCountTaskAsLargeBeforeRowReaderUsesBulkFormat() {
    assertThat(TableTask.LARGE_KEY_COUNT).isLessThanOrEqualTo(RowReader.LARGE_KEY_COUNT);
  }

  private static TableState createState(String name, String fingerprint) {
    return switch (name) {
      case "current" -> new TableState(fingerprint, "", 0, 0);
      case "rejected" -> new TableState(fingerprint, "", 0, 1);
      case "outdated" -> new TableState("other", "", 0, 0);
      case "loading" ->
          new TableState("", TableState.encodeResumePoint(fingerprint, new Key(1L)), 1, 0);
      default -> TableState.NEW;
    };
  }

  private static ReplicationPlan createPlan(StubTable table) {
    SourcePlan sourcePlan =
        new SourcePlan(
            SchemaSnapshot.EMPTY,
            List.of(table.mapping()),
            Map.of(StubTable.NAME, ""),
            Set.of(),
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            SourcePlan.Continuity.INTACT,
            null,
            TableErrors.NONE);
    return new ReplicationPlan(
        sourcePlan,
        new StubSinkPlan(List.of(table)),
        RowTransform.NONE,
        List.of(),
        Optional.empty(),
        Optional.empty(),
        false,
        Map.of());
  }
}
