package dev.spoor.pipeline;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.model.Batch;
import dev.spoor.model.Json;
import dev.spoor.model.Operation;
import dev.spoor.model.TableName;
import dev.spoor.sink.RejectedRowCounts;
import dev.spoor.source.ChangeSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Counts the rows of a pull, by table and operation. */
public final class RowCounts {
  /** The row count of one table and operation. */
  public record Count(String table, Operation operation, long rowCount) {}

  @JsonPropertyOrder({"deleted", "inserted", "updated"})
  private record TableCounts(
      @JsonProperty("inserted") long inserted,
      @JsonProperty("updated") long updated,
      @JsonProperty("deleted") long deleted) {}

  private static final TableCounts ZERO = new TableCounts(0, 0, 0);

  private final Map<String, TableCounts> counts = new TreeMap<>();

  synchronized void addBatch(Batch batch) {
    String table = batch.getTableName().toString();
    TableCounts previous = counts.getOrDefault(table, ZERO);
    counts.put(
        table,
        new TableCounts(
            previous.inserted() + (batch.getOperation() == Operation.INSERT ? batch.size() : 0),
            previous.updated() + (batch.getOperation() == Operation.UPDATE ? batch.size() : 0),
            previous.deleted() + (batch.getOperation() == Operation.DELETE ? batch.size() : 0)));
  }

  /** Adds the counts of {@code other}, whose pull has ended. */
  public synchronized void addAll(RowCounts other) {
    other.counts.forEach(
        (table, count) ->
            counts.merge(
                table,
                count,
                (first, second) ->
                    new TableCounts(
                        first.inserted() + second.inserted(),
                        first.updated() + second.updated(),
                        first.deleted() + second.deleted())));
  }

  /** May be called from any thread while the pull runs. */
  public synchronized List<Count> listCounts() {
    List<Count> result = new ArrayList<>();
    counts.forEach(
        (table, count) -> {
          result.add(new Count(table, Operation.INSERT, count.inserted()));
          result.add(new Count(table, Operation.UPDATE, count.updated()));
          result.add(new Count(table, Operation.DELETE, count.deleted()));
        });
    return result;
  }

  public long getTotal() {
    return counts.values().stream()
        .mapToLong(count -> count.inserted() + count.updated() + count.deleted())
        .sum();
  }

  public boolean isEmpty() {
    return counts.isEmpty();
  }

  /** Returns the counts without {@code rejected}. A deferred insert is rejected as an update. */
  RowCounts subtractRejected(RejectedRowCounts rejected) {
    RowCounts attempted = new RowCounts();
    rejected
        .getRetriedCounts()
        .forEach((table, count) -> attempted.counts.put(table, new TableCounts(count, 0, 0)));
    attempted.addAll(this);
    RowCounts written = new RowCounts();
    attempted.counts.forEach(
        (table, sent) -> {
          long updated = sent.updated() - rejected.getCount(table, Operation.UPDATE);
          long inserted =
              sent.inserted() - rejected.getCount(table, Operation.INSERT) + Math.min(0, updated);
          long deleted = sent.deleted() - rejected.getCount(table, Operation.DELETE);
          written.counts.put(
              table,
              new TableCounts(Math.max(0, inserted), Math.max(0, updated), Math.max(0, deleted)));
        });
    return written;
  }

  long getInsertedCount(TableName table) {
    return counts.getOrDefault(table.toString(), ZERO).inserted();
  }

  /** Returns the JSON body for {@code afterCommit}. */
  String formatNotification(JobConfig job, ChangeSet changes) {
    Map<String, Object> body = new TreeMap<>(Map.of("job", job.name(), "tables", counts));
    body.put("position", changes.nextOffset().pullNumber());
    if (job.capture().kind().equals(CaptureConfig.COMMITS)) {
      body.put("commits", changes.consumedCommits());
    }
    return Json.write(body);
  }

  @Override
  public String toString() {
    return "%d rows written, %d deleted"
        .formatted(
            counts.values().stream().mapToLong(count -> count.inserted() + count.updated()).sum(),
            counts.values().stream().mapToLong(TableCounts::deleted).sum());
  }
}
