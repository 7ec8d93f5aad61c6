package dev.spoor.state.sql;

import dev.spoor.config.CaptureConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.io.RowSource;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.model.Key;
import dev.spoor.model.Table;
import dev.spoor.model.TemporalConverter;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The target's {@code pulls} table: the commits that a job has consumed, or its ledger offset. */
public record ConsumedCommitStore(JdbcSession session, JobConfig job) {
  Set<String> listCommits() {
    String sql = "select commit_hash from pulls where job_id = ?";
    return StateSchema.hasTable(session, StateSchema.PULLS)
        ? new HashSet<>(session.queryStrings(sql, job.name()))
        : Set.of();
  }

  /** Upserts {@code commits}, since a commit can be consumed again after a reset. */
  public void recordCommits(List<String> commits) {
    if (commits.isEmpty()) {
      return;
    } else if (job.capture().kind().equals(CaptureConfig.LEDGER)) {
      session.execute(SqlFragment.of("delete from pulls where job_id = ?", job.name()));
    }
    Table table = StateSchema.withDialectTypes(session, StateSchema.PULLS);
    Instant now = session.getPool().getContext().getClock().now();
    String pulledAt = TemporalConverter.formatInstant(now, table.getColumn("pulled_at").type());
    RowSource rows =
        consumer ->
            commits.forEach(commit -> consumer.accept(new Key(job.name(), commit, pulledAt)));
    rows.forEachBatch(batch -> StateSchema.upsertRows(session, StateSchema.PULLS, batch));
  }
}
