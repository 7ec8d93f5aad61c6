package dev.spoor.source.queue;

import dev.spoor.error.ErrorCategory;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.Dialect;
import java.sql.PreparedStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs a route's {@code onConsume} statement for ranges of delivered ids.
 *
 * @param parameters the names of the placeholders in {@code sql}: {@code first} and {@code last}
 */
record EventDeleter(String queue, String sql, List<String> parameters) {
  /** The range of a small pull and its last id are deleted in the round trip of the commit. */
  private static final int MAX_DEFERRED_RANGES = 2;

  /** Deletes {@code ranges} in one transaction. Returns false if {@code precondition} does. */
  boolean deleteBatch(
      ConnectionPool pool, List<QueueOffset.IdRange> ranges, Predicate<JdbcSession> precondition) {
    try (JdbcSession session = pool.beginTransaction(Dialect.TransactionMode.CLEANUP, List.of())) {
      if (!precondition.test(session)) {
        return false;
      }
      List<QueueOffset.IdRange> contiguous = new ArrayList<>();
      for (QueueOffset.IdRange range : ranges) {
        if (range.step() == 1) {
          contiguous.add(range);
        } else if (!tryDeleteSteppedRange(session, range)) {
          for (long id = range.first(); id <= range.last(); id += range.step()) {
            contiguous.add(new QueueOffset.IdRange(id, id, 1, 1));
          }
        }
      }
      executeBatch(session, contiguous);
      session.commit();
      return true;
    }
  }

  /**
   * Deletes {@code range} in one statement, unless an event has an id between its steps: a session
   * with another increment, or one whose transaction was interleaved, may have written that.
   */
  private boolean tryDeleteSteppedRange(JdbcSession session, QueueOffset.IdRange range) {
    SqlFragment query =
        SqlFragment.of(
            "select count(*), coalesce(sum((id - ?) % ? = 0), 0) from "
                + queue
                + " where id between ? and ? for update nowait",
            range.first(),
            range.step(),
            range.first(),
            range.last());
    return session
        .runInSavepoint(
            category -> !category.isOutage(),
            () -> {
              long deliveredCount =
                  session
                      .queryList(
                          query, row -> row.getLong(1) == row.getLong(2) ? row.getLong(1) : -1)
                      .get(0);
              // READ COMMITTED locks no gap, so an event can also commit after the query.
              if (deliveredCount < 0 || session.execute(bindRange(range)) != deliveredCount) {
                throw session
                    .getPool()
                    .createError(ErrorCategory.CONFLICT, "the id range has an undelivered event");
              }
            })
        .isEmpty();
  }

  private SqlFragment bindRange(QueueOffset.IdRange range) {
    return SqlFragment.of(
        sql,
        parameters.stream()
            .map(name -> name.equals("first") ? range.first() : range.last())
            .toArray());
  }

  private void executeBatch(JdbcSession session, List<QueueOffset.IdRange> ranges) {
    if (ranges.size() <= MAX_DEFERRED_RANGES) {
      ranges.forEach(range -> session.deferStatement(bindRange(range)));
      return;
    }
    session.withConnection(
        connection -> {
          try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (QueueOffset.IdRange range : ranges) {
              List<@Nullable Object> bounds = bindRange(range).values();
              for (int i = 0; i < bounds.size(); i++) {
                statement.setObject(i + 1, bounds.get(i));
              }
              statement.addBatch();
            }
            return statement.executeBatch();
          }
        });
  }
}
