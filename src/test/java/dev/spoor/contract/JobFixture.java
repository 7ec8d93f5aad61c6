package dev.spoor.contract;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.EndpointConfig;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A source with the empty table {@code item(id, name)}, an empty target, and a job between them.
 */
final class JobFixture implements AutoCloseable {
  final TestDatabase source;
  private final ConnectionUri targetAddress;
  private final Supplier<List<String>> targetObjects;
  private final Runnable closeTarget;
  private final List<JobContext> contexts = new ArrayList<>();

  private JobFixture(
      TestDatabase source,
      ConnectionUri targetAddress,
      Supplier<List<String>> targetObjects,
      Runnable closeTarget) {
    this.source = source;
    this.targetAddress = targetAddress;
    this.targetObjects = targetObjects;
    this.closeTarget = closeTarget;
    if (source.databaseType == DatabaseType.SQLITE) {
      // Otherwise an open snapshot blocks writers.
      source.queryRows("pragma journal_mode = wal");
    }
    commitToSource("create table item(id integer primary key, name varchar(20))");
  }

  static JobFixture withSqlTarget(TestDatabase source, DatabaseType targetType) {
    TestDatabase target = targetType.createDatabase();
    return new JobFixture(
        source, parseAddress(target.getAddress()), target::listAllTables, target::close);
  }

  static JobFixture withSqlTarget(DatabaseType targetType) {
    return withSqlTarget(DatabaseType.SQLITE.createDatabase(), targetType);
  }

  static JobFixture withSearchTarget(SearchServer server) {
    IndexFixture target = server.createIndexes();
    return new JobFixture(
        DatabaseType.SQLITE.createDatabase(),
        parseAddress(target.getAddress()),
        () -> target.listIndexNames(""),
        target::close);
  }

  /** The target is a {@code file:} endpoint, whose objects are the tables of its state store. */
  static JobFixture withEndpointTarget(DatabaseType stateType) {
    TestDatabase state = stateType.createDatabase();
    CliFixture output = new CliFixture();
    var endpoint =
        new EndpointConfig(
            "file:changes",
            EndpointConfig.Format.JSON,
            false,
            Optional.of(parseAddress(state.getAddress())),
            output.directory);
    Runnable close =
        () -> {
          state.close();
          output.close();
        };
    return new JobFixture(
        DatabaseType.SQLITE.createDatabase(), endpoint.toTarget(), state::listAllTables, close);
  }

  private static ConnectionUri parseAddress(String address) {
    return ConnectionUri.parse(address, CliFixture.PROJECT_DIRECTORY);
  }

  /** Creates a planner in a new context, so that it shares no connection with other planners. */
  JobPlanner createPlanner(JobOverrides overrides) {
    return createPlanner(overrides, new JobContext());
  }

  /** The fixture closes {@code context}. */
  JobPlanner createPlanner(JobOverrides overrides, JobContext context) {
    contexts.add(context);
    return new JobPlanner(
        JobConfig.forAddresses(parseAddress(source.getAddress()), targetAddress),
        overrides,
        context);
  }

  /** Executes {@code sql} in the source, followed by a Dolt commit if the source is Dolt. */
  void commitToSource(String sql) {
    source.execute(
        source.databaseType == DatabaseType.DOLT ? sql + "; call dolt_commit('-Am', 'test')" : sql);
  }

  /** Returns the names of all tables or indexes in the target. */
  List<String> listTargetObjects() {
    return targetObjects.get();
  }

  @Override
  public void close() {
    contexts.forEach(JobContext::close);
    source.close();
    closeTarget.run();
  }
}
