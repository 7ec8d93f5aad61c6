package dev.spoor.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.context.JobContext;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.runtime.JobListener;
import dev.spoor.runtime.JobRunner;
import dev.spoor.runtime.JobSession;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.CamelContext;
import org.apache.camel.Route;
import org.apache.camel.spi.RouteController;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stops, suspends, reloads and replaces the routes of a running job. */
class RouteLifecycleIT {
  private static final String ROUTE_ID = "spoor-job-main";

  private final CliFixture cli = new CliFixture();
  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();

  @BeforeEach
  void createJob() {
    source.execute(
        "create table person(id integer primary key, email text); insert into person values (1, 'a')");
    cli.writeJob(source.getAddress(), target.getAddress(), "");
  }

  @AfterEach
  void close() {
    cli.close();
    source.close();
    target.close();
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, false", "POSTGRES, true", "SQLITE, false"})
  void shouldNotPullOrLeadWhilePaused(DatabaseType targetType, boolean suspend) throws Exception {
    try (TestDatabase database = targetType.createDatabase()) {
      cli.writeJob(source.getAddress(), database.getAddress(), "");
      try (RunningJob job = new RunningJob()) {
        RouteController controller = job.getCamelContext().getRouteController();
        if (suspend) {
          controller.suspendRoute(ROUTE_ID);
        } else {
          controller.stopRoute(ROUTE_ID);
        }
        source.execute("insert into person values (2, 'b')");
        if (targetType == DatabaseType.POSTGRES) {
          awaitCondition(() -> database.countRows("spoor_replicas") == 0);
        }
        await().during(Duration.ofMillis(2500)).until(() -> database.countRows("person") == 1);
        if (suspend) {
          controller.resumeRoute(ROUTE_ID);
        } else {
          controller.startRoute(ROUTE_ID);
        }
        TableAssertions.awaitEqual(source, database);
        assertThat(job.stuckReasons).isEmpty();
      }
    }
  }

  @Test
  void shouldReconcileWithReloadedStepsAndKeepThemAfterInvalidEdit() {
    String mask = CliFixture.readProjectFile("routes/examples/mask.yaml");
    cli.writeJob(source.getAddress(), target.getAddress(), "steps: direct:mask");
    cli.writeFile("routes/mask.yaml", mask);
    try (RunningJob job = new RunningJob()) {
      List<Integer> resourceCounts = job.countResources();
      cli.writeFile("routes/mask.yaml", mask.replace("hidden", "masked"));
      assertThat(job.reloadRoutes()).isEmpty();
      awaitCondition(() -> target.countRows("person where email = 'masked'") == 1);
      Route route = job.getCamelContext().getRoute(ROUTE_ID);
      cli.writeFile("routes/mask.yaml", mask.replace("filter:", "fliter:"));
      assertThat(job.reloadRoutes()).isPresent();
      awaitCondition(() -> !route.equals(job.getCamelContext().getRoute(ROUTE_ID)));
      source.execute("insert into person values (2, 'b')");
      awaitCondition(() -> target.countRows("person where email = 'masked'") == 2);
      assertThat(job.countResources()).isEqualTo(resourceCounts);
      assertThat(job.stuckReasons).isEmpty();
    }
  }

  @Test
  void shouldReplaceOnlyRoutesOfEditedFile() {
    String route = "- route: { id: %s, from: { uri: 'direct:%s', steps: [ to: '%s' ] } }";
    cli.writeFile("routes/kept.yaml", route.formatted("kept", "kept", "log:a"));
    cli.writeFile("routes/edited.yaml", route.formatted("edited", "first", "log:a"));
    try (RunningJob job = new RunningJob()) {
      CamelContext context = job.getCamelContext();
      Route jobRoute = context.getRoute(ROUTE_ID);
      Route keptRoute = context.getRoute("kept");
      cli.writeFile("routes/edited.yaml", route.formatted("edited", "second", "log:a"));
      cli.writeFile(
          "routes/other.yaml",
          CliFixture.readProjectFile("routes/batches.yaml")
              .replace("id: batches", "id: batches-other"));
      assertThat(job.reloadRoutes()).isEmpty();
      assertThat(context.getRoute("kept")).isSameAs(keptRoute);

      Map.of(
              route.formatted("edited", "third", "mqtt9:a"),
              "spoor add mqtt9",
              route.formatted("kept", "third", "log:a"),
              "id of a route in routes/kept.yaml",
              route.formatted("edited", "kept", "log:a"),
              "direct://kept",
              "- route: [",
              "routes/edited.yaml:")
          .forEach(
              (text, expectedError) -> {
                cli.writeFile("routes/edited.yaml", text);
                assertThat(job.reloadRoutes().orElseThrow()).hasMessageContaining(expectedError);
                assertThat(RouteInvoker.listDirectUris(context))
                    .containsExactlyInAnyOrder("direct:kept", "direct:second");
                context.createProducerTemplate().sendBody("direct:second?block=false", "");
                context.createProducerTemplate().sendBody("direct:kept?block=false", "");
              });

      cli.writeFile("routes/edited.yaml", "[]");
      assertThat(job.reloadRoutes()).isEmpty();
      cli.writeFile("routes/kept.yaml", "[]");
      assertThat(job.reloadRoutes().orElseThrow())
          .hasMessageContaining("direct:kept, which a job uses");
      assertThat(RouteInvoker.listDirectUris(context)).containsExactly("direct:kept");
      assertThat(context.getRoute(ROUTE_ID)).isSameAs(jobRoute);
    }
  }

  @Test
  void shouldRemoveRoutesAndBeansOfSupersededJob() throws Exception {
    try (RunningJob job = new RunningJob()) {
      List<Integer> resourceCounts = job.countResources();
      job.getCamelContext().getRouteController().stopRoute(ROUTE_ID);
      awaitCondition(() -> target.countRows("spoor_replicas") == 0);
      cli.runCommand("remove").assertExitStatus(0);
      cli.runCommand("run", "--once", "--adopt").assertExitStatus(0);
      Route route = job.getCamelContext().getRoute(ROUTE_ID);
      job.getCamelContext().getRouteController().startRoute(ROUTE_ID);
      source.execute("insert into person values (2, 'b')");
      TableAssertions.awaitEqual(source, target);
      assertThat(job.getCamelContext().getRoute(ROUTE_ID)).isNotSameAs(route);
      assertThat(job.countResources()).isEqualTo(resourceCounts);
    }
  }

  @Test
  void shouldKeepElasticsearchClientOpenAcrossReload() {
    try (IndexFixture indexes = SearchServer.ELASTICSEARCH.createIndexes()) {
      cli.writeJob(source.getAddress(), indexes.getAddress(), "");
      try (RunningJob job = new RunningJob()) {
        List<Integer> resourceCounts = job.countResources();
        Route route = job.getCamelContext().getRoute("spoor-bulk-main");
        cli.writeFile("routes/batches.yaml", CliFixture.readProjectFile("routes/batches.yaml"));
        assertThat(job.reloadRoutes()).isEmpty();
        awaitCondition(() -> !route.equals(job.getCamelContext().getRoute("spoor-bulk-main")));
        source.execute("insert into person values (2, 'b')");
        awaitCondition(() -> job.changePullCount.get() == 2);
        assertThat(job.countResources()).isEqualTo(resourceCounts);
        assertThat(job.stuckReasons).isEmpty();
      }
      cli.runCommand("verify").assertExitStatus(0);
    }
  }

  @Test
  void shouldReplaceBatchesTemplateForOneJobOnly() {
    cli.writeFile(
        "routes/jobs/other.yaml", "source: \"" + source.getAddress() + "\"\ntarget: other.db");
    cli.writeFile("application.properties", "changes.folder = " + cli.directory);
    cli.writeFile(
        "routes/other.yaml",
        CliFixture.readProjectFile("src/test/resources/released/json-lines.yaml")
            .replace("id: batches", "id: batches-other")
            .replace("header.table", "header.job"));
    cli.runCommand("run", "--once").assertExitStatus(0);
    assertThat(cli.readFile("other.jsonl").lines()).hasSize(1);
    assertThat(cli.directory.resolve("main.jsonl")).doesNotExist();
    cli.runCommand("verify").assertExitStatus(0);
  }

  private static void awaitCondition(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(90)).until(condition);
  }

  /** The job {@code main}, wired as {@code spoor run} does, after its first pull. */
  private final class RunningJob implements JobListener, AutoCloseable {
    final List<String> stuckReasons = new CopyOnWriteArrayList<>();
    final AtomicInteger changePullCount = new AtomicInteger();
    private final JobContext context = new JobContext();
    private final CompletableFuture<Void> stopRequest = new CompletableFuture<>();
    private final CamelRuntime camel;
    private final CompletableFuture<Void> completion;

    RunningJob() {
      ConfigDirectory directory = new ConfigDirectory(cli.directory);
      JobConfig job = directory.readJob(directory.listJobFiles().get(0));
      camel = new CamelRuntime(directory, context, CamelRuntime.Mode.ALL);
      JobSession session =
          new JobSession(
              job,
              () -> new JobPlanner(job, JobOverrides.NONE, context),
              camel::createJobRoute,
              directory.parseSettings(),
              false,
              result -> changePullCount.addAndGet(result.writtenRows().isEmpty() ? 0 : 1));
      JobRunner runner = new JobRunner(session, context, this, stopRequest, failure -> false);
      completion = CompletableFuture.runAsync(() -> runner.runJob(0), context.getExecutor());
      awaitCondition(() -> changePullCount.get() > 0);
    }

    Optional<RuntimeException> reloadRoutes() {
      ConfigDirectory directory = new ConfigDirectory(cli.directory);
      return camel
          .createRouteReloader()
          .reloadRoutes(directory, directory.readRouteFiles(), Set.of("direct:kept"));
    }

    CamelContext getCamelContext() {
      return camel.getContext();
    }

    /** Returns the numbers of routes, endpoints, components and pull beans. */
    List<Integer> countResources() {
      return List.of(
          getCamelContext().getRoutes().size(),
          getCamelContext().getEndpoints().size(),
          getCamelContext().getComponentNames().size(),
          getCamelContext().getRegistry().findByType(PullPolicy.class).size());
    }

    @Override
    public void onStuck(String reason) {
      stuckReasons.add(reason);
    }

    @Override
    public void close() {
      stopRequest.complete(null);
      completion.orTimeout(60, TimeUnit.SECONDS).join();
      camel.close();
      context.close();
    }
  }
}
