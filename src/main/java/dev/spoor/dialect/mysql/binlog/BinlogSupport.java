package dev.spoor.dialect.mysql.binlog;

import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogCheckpoint;
import dev.spoor.jdbc.log.LogJob;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPlanReport;
import dev.spoor.jdbc.log.LogSupport;
import dev.spoor.jdbc.log.LogTable;
import dev.spoor.model.SchemaSnapshot;
import java.util.List;
import java.util.Optional;

/** The log {@code binlog}. */
public final class BinlogSupport implements LogSupport {
  /** For a job that cannot repeat a row change harmlessly: a history, or a table with no key. */
  private static final int EXACT_SNAPSHOT_ATTEMPTS = 50;

  @Override
  public String getKind() {
    return "binlog";
  }

  @Override
  public LogPlan planCapture(
      JdbcSession session,
      LogJob job,
      SchemaSnapshot schema,
      List<LogTable> tables,
      Optional<LogCheckpoint> checkpoint,
      LogPlanReport report) {
    ServerChecker checker = new ServerChecker(session);
    List<String> accessErrors = checker.listAccessErrors();
    accessErrors.forEach(report::addError);
    checker.listFormatErrors(job.keepsHistory()).forEach(report::addError);
    if (!accessErrors.isEmpty()) {
      return new UnreadablePlan(accessErrors.get(0));
    }
    if (!job.keepsHistory()) {
      checker
          .listPartialImageSettings("so changed rows are read again from their tables")
          .forEach(report::addWarning);
    }
    BinlogServer server = BinlogServer.identify(session);
    BinlogServer.Status status = server.readStatus(session);
    if (BinlogPosition.parseFileNumber(status.fileName()) > BinlogPosition.MAX_FILE_NUMBER) {
      report.addError(
          "the binary log's file number is over %d. Reset the log, or set log: queue"
              .formatted(BinlogPosition.MAX_FILE_NUMBER));
    }
    BinlogCatalog catalog =
        new TablePlanner(session, schema, checker, status, job.keepsHistory(), report)
            .planTables(tables);
    boolean needsExactSnapshots =
        job.keepsHistory() || tables.stream().anyMatch(table -> table.table().key().isEmpty());
    SnapshotLocator snapshots =
        new SnapshotLocator(
            server, needsExactSnapshots ? EXACT_SNAPSHOT_ATTEMPTS : 1, checker.ordersCommits());
    return new BinlogPlan(session, catalog, snapshots, checkpoint);
  }
}
