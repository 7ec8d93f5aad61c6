package dev.spoor.pipeline;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.config.HistoryRules;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.RowSource;
import dev.spoor.io.SpillManager;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Key;
import dev.spoor.model.LoadProgress;
import dev.spoor.model.Row;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.PartitionedSource;
import dev.spoor.source.SourceSnapshot;
import dev.spoor.state.JobLock;
import dev.spoor.state.JobState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Compares every row of a job between source and target, and writes no row. */
public final class JobVerifier {
  static final int MAX_SAMPLES = 5;
  static final String WHOLE_TABLE_PENDING = "a pending change may touch any row";
  static final String NOT_BUILT = "the target lacks the table, or a change of its columns";

  /**
   * The result for one table.
   *
   * @param skipReason the reason why the rows were not compared, or empty
   * @param pendingCount the number of differences that pending changes explain, which do not count
   */
  public record TableResult(
      @JsonProperty("table") String table,
      @JsonProperty("equal") boolean equal,
      @JsonProperty("skipped") String skipReason,
      @JsonProperty("rows") long rowCount,
      @JsonProperty("missing") long missingCount,
      @JsonProperty("extra") long extraCount,
      @JsonProperty("different") long differentCount,
      @JsonProperty("pending") long pendingCount,
      @JsonProperty("samples") List<RowDifference> samples) {
    static TableResult ofSkipped(TargetTable table, boolean equal, String reason) {
      return ofSkipped(table.getSourceName().toString(), equal, reason);
    }

    private static TableResult ofSkipped(String table, boolean equal, String reason) {
      return new TableResult(table, equal, reason, 0, 0, 0, 0, 0, List.of());
    }
  }

  /** One row that differs, with the columns that do. */
  public record RowDifference(
      @JsonProperty("finding") String type,
      @JsonProperty("key") String key,
      @JsonProperty("columns") List<String> columns) {}

  private JobVerifier() {}

  /** Compares every table, and clears the audit's alert of each table that is equal. */
  public static List<TableResult> verifyJob(JobPlanner planner, RowTransform transform) {
    return verifyJob(planner, transform, table -> true);
  }

  /** Compares only the tables whose source name {@code filter} accepts. */
  public static List<TableResult> verifyJob(
      JobPlanner planner, RowTransform transform, Predicate<String> filter) {
    if (planner.getSource() instanceof PartitionedSource) {
      throw PartitionedSource.createSnapshotError();
    }
    ReplicationPlan plan = planner.planJob(transform, false);
    plan.checkNoErrors();
    List<TableResult> results =
        verifyTables(
            planner,
            plan,
            plan.getSinkPlan().listTables().stream()
                .filter(table -> filter.test(table.getSourceName().toString()))
                .toList());
    List<String> equalTables =
        results.stream()
            .filter(result -> result.equal() && result.skipReason().isEmpty())
            .map(TableResult::table)
            .toList();
    Auditor.clearAlerts(planner.getSink(), equalTables);
    // A table that has left the job has nothing to compare.
    Set<String> jobTables = plan.getTableAliases().keySet();
    HistoryVerifier.clearGaps(
        planner,
        table -> jobTables.contains(table) ? equalTables.contains(table) : filter.test(table));
    plan.getFailedTables()
        .forEach(
            (table, cause) -> results.add(TableResult.ofSkipped(table, false, "failed: " + cause)));
    results.removeIf(result -> !filter.test(result.table()));
    return results;
  }

  static List<TableResult> verifyTables(
      JobPlanner planner, ReplicationPlan plan, List<TargetTable> tables) {

    if (plan.getJobState().filter(JobState::paired).isEmpty()) {
      throw new ConfigurationException("the job has not run yet", "Run `spoor run --once` first.");
    }

    // Both snapshots are taken under the job's lock, so the log holds all that the target lacks.
    try (SpillManager spillManager = new SpillManager();
        JobLock lock = planner.getStateStore().acquireLock();
        SinkReader reader = planner.getSink().openReader(plan.getSinkPlan());
        SourceSnapshot source = planner.getSource().openSnapshot(plan.getSourcePlan())) {
      lock.close();
      if (!source.matchesPlan() || !reader.matchesPlan()) {
        throw new StalePlanException.SchemaChanged("a schema changed");
      }
      ChangeSet changes =
          plan.getSourcePlan().listRunnableDdl().isEmpty()
                  && !source.rewindTo(reader.getJobState().offset())
              ? source.readChanges(reader.getJobState().offset(), false, spillManager)
              : ChangeSet.NONE;
      if (HistoryRules.logsEveryChange(planner.getJob())) {
        return new ArrayList<>(
            HistoryVerifier.verifyTables(plan, tables, source, reader, changes, spillManager));
      }
      Map<TargetTable, RowSource> sourceRows = new LinkedHashMap<>();
      boolean buffered = source.blocksWriters();
      for (TargetTable table : tables) {
        RowSource rows = consumer -> source.scanRows(table.mapping(), consumer);
        sourceRows.put(table, buffered ? spillManager.createBuffer(rows) : rows);
      }
      if (buffered) {
        source.close();
      }
      List<TableResult> results = new ArrayList<>();
      sourceRows.forEach(
          (table, rows) -> {
            Optional<RowSource> reverted =
                PendingRowImages.revertChanges(table, rows, changes, spillManager);
            TableDiffer differ =
                new TableDiffer(planner.getContext(), table, !buffered && reverted.isEmpty());
            var executor = new TransformExecutor(plan.getTransform(), table);
            RowSource expected = executor.transformRows(reverted.orElse(rows));
            results.add(
                verifyTable(
                    table,
                    differ,
                    expected,
                    reader,
                    reverted.isPresent() ? ChangeSet.NONE : changes));
          });
      results.sort(Comparator.comparing(TableResult::table));
      return results;
    }
  }

  private static TableResult verifyTable(
      TargetTable table, TableDiffer differ, RowSource rows, SinkReader reader, ChangeSet changes) {
    if (!table.exists()) {
      return TableResult.ofSkipped(table, false, NOT_BUILT);
    } else if (LoadProgress.isEncoded(reader.getTableState(table).resumePoint())) {
      return TableResult.ofSkipped(table, false, "its load has not finished");
    } else if (PendingKeySet.coversWholeTable(changes, table)) {
      return TableResult.ofSkipped(table, true, WHOLE_TABLE_PENDING);
    }
    try {
      DifferenceCollector collector = new DifferenceCollector(table, changes);
      return collector.buildResult(
          differ.compareRows("verifying", rows, reader, collector.createHandler()));
    } catch (SchemaChangeRequiredException e) {
      return TableResult.ofSkipped(table, false, NOT_BUILT);
    }
  }

  private static final class DifferenceCollector {
    private final TargetTable table;
    private final PendingKeySet pendingKeys;
    private final List<RowDifference> samples = new ArrayList<>();
    private final Map<String, Long> countsByType = new HashMap<>();

    DifferenceCollector(TargetTable table, ChangeSet changes) {
      this.table = table;
      this.pendingKeys = new PendingKeySet(table, PendingKeySet.getChangedKeys(changes, table));
    }

    TableDiffer.DiffHandler createHandler() {
      DeletePolicy policy = table.mapping().deletePolicy();
      boolean deletesRows =
          policy instanceof DeletePolicy.Apply
              || (policy instanceof DeletePolicy.SoftDelete && table.keyIndexes().length > 0);
      return new TableDiffer.DiffHandler(
          row -> addDifference("missing", row, List::of),
          (source, target) -> addDifference("different", source, () -> diffColumns(source, target)),
          deletesRows ? row -> addDifference("extra", row, List::of) : row -> {});
    }

    TableResult buildResult(long rowCount) {
      return new TableResult(
          table.getSourceName().toString(),
          samples.isEmpty(),
          "",
          rowCount,
          countsByType.getOrDefault("missing", 0L),
          countsByType.getOrDefault("extra", 0L),
          countsByType.getOrDefault("different", 0L),
          countsByType.getOrDefault("pending", 0L),
          samples);
    }

    private List<String> diffColumns(Row source, Row target) {
      Row expected = table.isByteIdentical() ? source : table.normalizeSourceRow(source);
      Row actual = table.isByteIdentical() ? target : table.normalizeTargetRow(target);
      return IntStream.range(0, table.columns().size())
          .filter(i -> !Objects.deepEquals(expected.get(i), actual.get(i)))
          .mapToObj(table.columns()::get)
          .toList();
    }

    private void addDifference(String type, Row row, Supplier<List<String>> columns) {
      Key key = Key.of(row, table.keyIndexes());
      if (pendingKeys.contains(key)) {
        countsByType.merge("pending", 1L, Long::sum);
      } else if (countsByType.merge(type, 1L, Long::sum) <= MAX_SAMPLES) {
        String keyText = table.keyIndexes().length == 0 ? "(no key)" : key.toString();
        samples.add(new RowDifference(type, keyText, columns.get()));
      }
    }
  }
}
