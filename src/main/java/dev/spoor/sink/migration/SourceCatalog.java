package dev.spoor.sink.migration;

import dev.spoor.config.JobConfig;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.definition.DefinitionReader;
import dev.spoor.jdbc.spi.CommitReader;
import dev.spoor.jdbc.spi.Dialect.TransactionMode;
import dev.spoor.model.TableName;
import java.util.Collection;
import java.util.List;
import java.util.function.BiFunction;

/** Reads the catalog of a job's source; for a versioned database, at the head of its branch. */
record SourceCatalog(JobConfig job, ConnectionPool pool) {
  DefinitionReader getReader() {
    return pool.getDialect().getDefinitionReader();
  }

  <T> T readCatalog(BiFunction<DefinitionReader, JdbcSession, T> query) {
    try (JdbcSession session = pool.beginTransaction(TransactionMode.READ, List.of())) {
      pool.getDialect()
          .getCommitReader()
          .ifPresent(
              commits ->
                  commits
                      .resolveRef(session, getBranch(session, commits))
                      .ifPresent(head -> commits.checkOutCommit(session, head)));
      return query.apply(getReader(), session);
    }
  }

  /** For a versioned database, these are the changes in the working set of the job's branch. */
  boolean hasUncommittedWrites(Collection<TableName> tables, String queue) {
    try (JdbcSession session = pool.openSession()) {
      pool.getDialect()
          .getCommitReader()
          .ifPresent(commits -> commits.checkOutCommit(session, getBranch(session, commits)));
      return getReader().hasUncommittedWrites(session, tables, queue);
    }
  }

  private String getBranch(JdbcSession session, CommitReader commits) {
    return job.capture().branch().isEmpty()
        ? commits.getDefaultBranch(session)
        : job.capture().branch();
  }
}
