package dev.spoor.pipeline;

import dev.spoor.config.JobConfig;
import dev.spoor.io.RowSource;
import dev.spoor.model.Batch;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.RejectedRowCounts;
import dev.spoor.sink.TargetTable;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.ChangeSet;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** A pull whose rows are all known when it opens, with the transaction of their partitions. */
public final class PreparedPull implements Pull {
  /** Rows for one table that have passed the job's steps, or the keys of deletes. */
  public record Write(TargetTable table, Operation operation, RowSource rows) {}

  /** What a pull does besides routing its rows. */
  public interface Completion {
    /** Parks {@code rejections} and updates the progress. Returns the number of parked records. */
    long prepareCommit(List<PartitionTransaction.Rejection> rejections);

    /** Returns whether another pull must follow immediately. */
    boolean onCommitted();

    /** Releases what the rows were read from. */
    default void close() {}
  }

  private final JobConfig job;
  private final PartitionTransaction transaction;
  private final PullOptions options;
  private final Completion completion;
  private final boolean needsNewPlan;
  private final RowCounts rowCounts = new RowCounts();
  private final BatchStream stream;

  public PreparedPull(
      JobPlanner planner,
      PartitionTransaction transaction,
      PullOptions options,
      List<Write> writes,
      Completion completion,
      boolean needsNewPlan) {
    this.job = planner.getJob();
    this.transaction = transaction;
    this.options = options;
    this.completion = completion;
    this.needsNewPlan = needsNewPlan;
    Consumer<PrefetchIterator.Output<WriteCommand>> producer =
        output -> writes.forEach(write -> sendRows(write, output));
    this.stream =
        new BatchStream(
            transaction,
            rowCounts::addBatch,
            writes.isEmpty()
                ? PrefetchIterator.createInline(producer)
                : new PrefetchIterator<>(planner.getContext().getExecutor(), producer));
  }

  private static void sendRows(Write write, Consumer<WriteCommand> output) {
    TargetTable table = write.table();
    List<String> deleteColumns =
        table.keyIndexes().length == 0
            ? table.columns()
            : Arrays.stream(table.keyIndexes()).mapToObj(table.columns()::get).toList();
    write
        .rows()
        .forEachBatch(
            rows ->
                output.accept(
                    write.operation() == Operation.DELETE
                        ? new WriteCommand.RouteBatch(
                            new Batch(
                                table.getSourceName(), Operation.DELETE, deleteColumns, rows, null))
                        : WriteCommand.routeRows(table, write.operation(), rows, null)
                            .orElseThrow()));
  }

  /**
   * Passes {@code rows} through the job's steps, and the key of each that they drop to {@code
   * onDropped}.
   */
  public static List<Row> transformRows(
      RowTransform transform, TargetTable table, List<Row> rows, Consumer<Row> onDropped) {
    return new TransformExecutor(transform, table).transformBatch(rows, onDropped);
  }

  /** Returns the fingerprint under which {@code status} shows {@code table} as following. */
  public static String getFingerprint(ReplicationPlan plan, TargetTable table) {
    return plan.getFingerprint(table);
  }

  @Override
  public BatchStream getStream() {
    return stream;
  }

  @Override
  public RowCounts getRowCounts() {
    return rowCounts;
  }

  @Override
  public PullOptions getOptions() {
    return options;
  }

  @Override
  public boolean mayHaveUntriedRows() {
    return false;
  }

  @Override
  public boolean needsNewPlan() {
    return needsNewPlan;
  }

  @Override
  public CommittedPull commit() {
    stream.finishWrites();
    List<PartitionTransaction.Rejection> rejections = transaction.finishWrites();
    RejectedRowCounts rejectedCounts = new RejectedRowCounts();
    rejections.forEach(
        rejection -> rejectedCounts.addRow(rejection.table(), rejection.operation()));
    RowCounts writtenRows = rowCounts.subtractRejected(rejectedCounts);
    long parkedCount = completion.prepareCommit(rejections);
    transaction.commitProgress(
        job.afterCommit().isEmpty() || rowCounts.isEmpty()
            ? ""
            : writtenRows.formatNotification(job, ChangeSet.NONE));
    boolean unfinished = completion.onCommitted() || needsNewPlan;
    return new CommittedPull(
        new PullResult(
            rowCounts, writtenRows, parkedCount, !rowCounts.isEmpty(), List.of(), unfinished, 0),
        transaction,
        Acknowledgement.NONE);
  }

  @Override
  public void close() {
    stream.close();
    completion.close();
    transaction.close();
  }
}
