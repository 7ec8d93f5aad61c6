package dev.spoor.pipeline.partition;

import dev.spoor.model.partition.TopicLog;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.PartitionedSource;
import dev.spoor.source.SourcePlan;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Finds the reasons why a job's topics cannot bring its tables up to date. */
public final class TopicChecks {
  private TopicChecks() {}

  /**
   * Returns the errors that only {@code --adopt} overrides; none if the job's source has no topics.
   */
  public static List<String> listErrors(
      JobPlanner planner, SourcePlan sourcePlan, SinkPlan sinkPlan, RowTransform transform) {
    if (!(planner.getSource() instanceof PartitionedSource source)) {
      return List.of();
    }
    PartitionedSink sink = PartitionedSink.forSink(planner.getSink());
    return TopicTable.listTables(source, sourcePlan, sinkPlan).stream()
        .flatMap(
            table -> findError(table, sink.hasTable(sinkPlan, table.table()), transform).stream())
        .toList();
  }

  private static Optional<String> findError(
      TopicTable table, boolean exists, RowTransform transform) {
    TopicLog log = table.topic().log();
    TopicProgress progress = table.topic().progress();
    OptionalInt gap = log.findGap(progress);
    if (log.isReplaced(progress)) {
      return Optional.of(
          ("the topic %s was created again or has lost records, so the target's offsets do not apply to it."
                  + " Once it has all rows of the table again, run with --adopt to rebuild %s from it.")
              .formatted(log.name(), table.table().name()));
    } else if (gap.isPresent()) {
      int index = gap.getAsInt();
      return Optional.of(
          ("the broker has deleted offsets %d to %d of the topic %s, partition %d, which the target has not applied, so changes are missing."
                  + " Run with --adopt to go on without them, and have the producer send a new snapshot. A longer retention avoids this.")
              .formatted(
                  progress.getOffset(index), log.startOffsets().get(index) - 1, log.name(), index));
    } else if (!log.isComplete() && (!exists || table.hasNewSettings(progress, transform))) {
      return Optional.of(
          ("%s %s, so it needs every record of the topic %s again, and the broker has deleted the first offsets."
                  + " Undo that change, or run with --adopt to apply the remaining records and have the producer send a new snapshot.")
              .formatted(
                  table.table().name(),
                  exists ? "has new settings or steps" : "is missing from the target",
                  log.name()));
    } else if (table.table().getDeleteGuard() != TargetTable.DeleteGuard.NONE) {
      return Optional.of(
          "%s in the target may hold retained rows, which the job's settings would now delete. Undo that change, or run with --adopt."
              .formatted(table.table().name()));
    }
    return Optional.empty();
  }
}
