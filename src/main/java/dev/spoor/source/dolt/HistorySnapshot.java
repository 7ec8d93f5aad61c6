package dev.spoor.source.dolt;

import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.model.Column;
import dev.spoor.model.Offset;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.RowEvents;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.dolt.CommitHistoryPlanner.TableRevision;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.commons.lang3.ArrayUtils;

/** Reads each commit's changes against its first parent, as rows to append. */
final class HistorySnapshot extends CommitSnapshot {
  private final CommitHistoryPlanner planner;
  private String lastCommit;

  HistorySnapshot(
      JdbcSession session, SourcePlan sourcePlan, String head, Acknowledgement acknowledgement) {
    super(session, sourcePlan, head, acknowledgement);
    this.planner = sourcePlan.getState(CommitHistoryPlanner.class);
    this.lastCommit = head;
  }

  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    List<CommitReader.Commit> commits = planner.listNewCommits(session, since, head);
    List<TableRevision> revisions = planner.listRevisions(session, commits);
    if (!planner.coversRevisions(revisions)) {
      throw new StalePlanException.SchemaChanged("the source's schema changed");
    }
    Map<TableName, RowEvents> rowEvents = new HashMap<>();
    RowEvents inserts =
        (table, consumer) ->
            readRevisions(revisions, table, row -> consumer.accept(Operation.INSERT, row));
    revisions.forEach(revision -> rowEvents.put(revision.name(), inserts));
    return new ChangeSet(
        Map.of(),
        rowEvents,
        Set.of(),
        DoltOffset.advanceTo(since, head),
        commits.stream().map(CommitReader.Commit::hash).toList(),
        Acknowledgement.of(planner::clearRevisionCache, acknowledgement));
  }

  @Override
  public void scanRows(TableMapping table, Consumer<Row> consumer) {
    readRevisions(
        planner.listRevisions(session, planner.listAllCommits(session, lastCommit)),
        table,
        consumer);
  }

  @Override
  public boolean rewindTo(Offset offset) {
    String base = DoltOffset.resolveCommit(session, offset);
    lastCommit = base.isEmpty() ? head : base;
    return true;
  }

  private void readRevisions(
      List<TableRevision> revisions, TableMapping table, Consumer<Row> consumer) {
    revisions.stream()
        .filter(revision -> revision.name().equals(table.getTableName()))
        .forEach(revision -> readRevision(revision, table, consumer));
  }

  /** A merge lists only the rows that differ from all parents: other commits list the rest. */
  private void readRevision(TableRevision revision, TableMapping table, Consumer<Row> consumer) {
    CommitReader.Commit commit = revision.commit();
    int columnCount = table.columns().size() - CommitHistoryPlanner.COMMIT_COLUMNS.size();
    List<Column> columns = table.columns().subList(0, columnCount);
    CommitDiffer differ =
        new CommitDiffer(session, columns, table.where(), commit.hash(), revision.after());
    List<HashMultiset> otherParentDiffs = new ArrayList<>();
    for (int i = 1; i < commit.parents().size(); i++) {
      LongStream.Builder keyHashes = LongStream.builder();
      differ.diffAgainst(
          commit.parents().get(i),
          revision.before().get(i),
          (operation, keyHash, row) -> keyHashes.add(keyHash));
      otherParentDiffs.add(new HashMultiset(keyHashes));
    }
    differ.diffAgainst(
        commit.parents().stream().findFirst().orElse(""),
        revision.before().stream().findFirst().orElse(Optional.empty()),
        (operation, keyHash, row) -> {
          if (otherParentDiffs.stream().allMatch(diff -> diff.removeOne(keyHash))) {
            Object[] commitValues = {
              operation.getCode(),
              commit.hash(),
              commit.committer(),
              commit.email(),
              commit.date(),
              commit.message()
            };
            consumer.accept(Row.of(ArrayUtils.addAll(row.values(), commitValues)));
          }
        });
  }
}
