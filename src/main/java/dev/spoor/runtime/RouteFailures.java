package dev.spoor.runtime;

import dev.spoor.error.ConfigurationException;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.JobPausedException;
import dev.spoor.error.StalePlanException;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.sink.SchemaChangeRequiredException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Finds spoor's own exception in the failure of a route. */
final class RouteFailures {
  private RouteFailures() {}

  static RuntimeException translateFailure(
      Throwable failure, JobPlanner planner, boolean isPullOpen) {
    for (var type :
        List.of(
            SchemaChangeRequiredException.class,
            StalePlanException.class,
            JobPausedException.class,
            ConfigurationException.class,
            DataStoreException.class)) {
      var cause = ErrorFormatter.findCause(failure, type);
      if (cause.isPresent()) {
        return cause.get();
      }
    }
    Optional<SQLException> sqlError = ErrorFormatter.findCause(failure, SQLException.class);
    if (sqlError.isPresent() && !isPullOpen) {
      // Outside an open pull, the only statement is the consumer's query.
      return JobPoller.getSourcePool(planner).translateError(sqlError.get());
    }
    return new ConfigurationException(
        "the route failed: " + ErrorFormatter.formatRootCause(failure),
        "Nothing was committed, and nothing is lost.",
        failure);
  }
}
