package dev.spoor.camel.component;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.zaxxer.hikari.HikariDataSource;
import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckHelper;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.impl.health.ConsumersHealthCheckRepository;
import org.apache.camel.impl.health.DefaultHealthCheckRegistry;
import org.apache.camel.spi.UriParam;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs {@code from: spoor:} in Camel contexts of this JVM. */
class SpoorComponentIT {
  private final CliFixture files = new CliFixture();
  private final TestDatabase source = DatabaseType.SQLITE.createDatabase();
  private final DefaultCamelContext camel = new DefaultCamelContext();
  private final List<String> events = new CopyOnWriteArrayList<>();

  @BeforeEach
  void createTables() {
    source.execute(
        """
        create table item(id integer primary key, name text); create table other(id integer primary key);
        insert into item values (1, 'oak'); insert into other values (1)""");
  }

  @AfterEach
  void close() {
    camel.stop();
    source.close();
    files.close();
  }

  @Test
  void shouldFollowRouteLifecycleAndLeaveContextUnchanged() throws Exception {
    Object errorHandler = camel.getCamelContextExtension().getErrorHandlerFactory();
    startRoute(camel, buildUri("source=" + source.getAddress() + "&tables=item"), events);
    awaitEvents("i item {id=1, name=oak}");
    camel.getRouteController().stopRoute("shop");
    source.execute("delete from item");
    await().during(Duration.ofMillis(500)).until(() -> events.size() == 1);
    camel.getRouteController().startRoute("shop");
    awaitEvents("i item {id=1, name=oak}", "d item {id=1}");

    assertThat(camel.getRouteIds()).containsExactly("shop");
    assertThat(camel.getRouteTemplateDefinitions()).isEmpty();
    assertThat(camel.getComponentNames()).containsExactly("spoor");
    assertThat(camel.getCamelContextExtension().getErrorHandlerFactory()).isSameAs(errorHandler);
  }

  @Test
  void shouldRunTwoContextsIndependently() throws Exception {
    List<String> otherEvents = new CopyOnWriteArrayList<>();
    String options = "source=" + source.getAddress() + "&tables=item";
    startRoute(camel, buildUri(options + "&batch=true"), events);
    awaitEvents("i item [{id=1, name=oak}]");
    try (DefaultCamelContext other = new DefaultCamelContext()) {
      // The source has a queue of that name, so the second job must adopt to get its own.
      startRoute(
          other,
          "spoor:shop?" + options + "&adopt=true&state=" + files.directory.resolve("other.db"),
          otherEvents);
      awaitCondition()
          .untilAsserted(() -> assertThat(otherEvents).containsExactly("i item {id=1, name=oak}"));
    }
    source.execute("update item set name = 'elm'");
    awaitEvents("i item [{id=1, name=oak}]", "u item [{id=1, name=elm}]");
    assertThat(otherEvents).hasSize(1);
  }

  @Test
  void shouldMergeJobFileWithOptionsAndCallApplicationSteps() throws Exception {
    files.writeFile(
        "shop.yaml",
        "source: \"{{shop.source}}\"\nsteps: direct:unused\ntables: { item: { rename: { name: title } } }");
    camel.getPropertiesComponent().addInitialProperty("shop.source", source.getAddress());
    RouteBuilder.addRoutes(
        camel,
        builder ->
            builder
                .from("direct:extend")
                .split()
                .body()
                .process(
                    exchange -> {
                      @SuppressWarnings("unchecked")
                      Map<String, Object> row = exchange.getMessage().getBody(Map.class);
                      row.put("extra", "x");
                    }));
    startRoute(
        camel,
        buildUri("steps=direct:extend&jobFile=" + files.directory.resolve("shop.yaml")),
        events);
    awaitEvents("i item {id=1, title=oak, extra=x}");
  }

  @Test
  void shouldReportFailingRouteAsDownAndRedeliver() throws Exception {
    HealthCheckRegistry registry = new DefaultHealthCheckRegistry(camel);
    registry.register(new ConsumersHealthCheckRepository());
    camel.getCamelContextExtension().addContextPlugin(HealthCheckRegistry.class, registry);
    AtomicBoolean isFailing = new AtomicBoolean(true);
    RouteBuilder.addRoutes(
        camel,
        builder -> {
          // A handled error must not acknowledge the row.
          builder.onException(IOException.class).handled(true);
          builder
              .from(buildUri("source=" + source.getAddress() + "&tables=other"))
              .filter(exchange -> isFailing.get())
              .throwException(new IOException("unavailable"))
              .end()
              .process(exchange -> events.add(exchange.getMessage().getHeader("key").toString()));
        });
    camel.start();
    awaitHealth(HealthCheck.State.DOWN, "stuck");
    isFailing.set(false);
    awaitEvents("{id=1}");
    awaitHealth(HealthCheck.State.UP, "following");
  }

  @ParameterizedTest
  @EnumSource(names = {"SQLITE", "POSTGRES", "MYSQL"})
  void shouldReturnDataSourceConnectionsUnchanged(DatabaseType type) throws Exception {
    try (TestDatabase database = type.createDatabase();
        HikariDataSource dataSource = createDataSource(database)) {
      String keyType = type == DatabaseType.SQLITE ? "text" : "date";
      database.execute(
          "create table item(id "
              + keyType
              + " primary key); insert into item values ('2020-01-01')");
      Set<String> expectedStates = readSessionStates(dataSource, type);
      camel.getRegistry().bind("shopData", dataSource);
      startRoute(camel, buildUri("source=#shopData"), events);
      awaitEvents("i item {id=2020-01-01}");
      database.execute("insert into item values ('2020-01-02')");
      awaitEvents("i item {id=2020-01-01}", "i item {id=2020-01-02}");
      camel.stop();

      assertThat(dataSource.getHikariPoolMXBean().getActiveConnections()).isZero();
      // The same server sessions, so none was closed in place of being restored.
      assertThat(readSessionStates(dataSource, type)).isEqualTo(expectedStates);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "spoor:shop | spoor:shop has no source",
        "spoor:shop?source=a.db&log=queu | Did you mean \"queue\"?",
        "spoor:shop?source=a.db&jobFile=missing.yaml | missing.yaml, does not exist",
        "spoor:shop?source=#missing | missing",
        "spoor:../shop?source=a.db | no valid job name"
      })
  void shouldFailToStartWithInvalidOptions(String uri, String expectedError) {
    assertThatThrownBy(() -> startRoute(camel, uri, events)).hasStackTraceContaining(expectedError);
  }

  @Test
  void shouldHaveGeneratedMetadataForEveryOption() throws IOException {
    JsonNode properties =
        Json.parse(camel.getComponentParameterJsonSchema("spoor")).get("properties");
    assertThat(SpoorConfiguration.class.getDeclaredFields())
        .allSatisfy(
            field ->
                assertThat(properties.path(field.getName()).path("description").asText())
                    .isEqualTo(field.getAnnotation(UriParam.class).description()));
    assertThat(camel.getComponent("spoor").getEndpointPropertyConfigurer()).isNotNull();
  }

  private String buildUri(String options) {
    return "spoor:shop?state=" + files.directory.resolve("state.db") + "&" + options;
  }

  private static void startRoute(CamelContext context, String uri, List<String> received)
      throws Exception {
    RouteBuilder.addRoutes(
        context,
        builder ->
            builder
                .from(uri)
                .routeId("shop")
                .process(
                    exchange -> {
                      Message message = exchange.getMessage();
                      received.add(
                          message.getHeader("action")
                              + " "
                              + message.getHeader("table")
                              + " "
                              + message.getBody());
                    }));
    context.start();
  }

  private static HikariDataSource createDataSource(TestDatabase database) throws SQLException {
    HikariDataSource dataSource = new HikariDataSource();
    try (Connection connection = database.connect()) {
      dataSource.setJdbcUrl(connection.getMetaData().getURL().replaceFirst("\\?.*", ""));
    }
    dataSource.setUsername("owner");
    dataSource.setPassword(TestDatabase.PASSWORD);
    dataSource.setMaximumPoolSize(4);
    dataSource.setAutoCommit(false);
    return dataSource;
  }

  /** Describes each of the pool's connections. */
  private static Set<String> readSessionStates(HikariDataSource dataSource, DatabaseType type)
      throws SQLException {
    String query =
        switch (type) {
          case POSTGRES ->
              "select pg_backend_pid() || md5(string_agg(name || setting, ',' order by name)) from pg_settings where name not like 'plpgsql.%'";
          case MYSQL ->
              """
              select concat_ws(',', connection_id(), @@time_zone, @@sql_mode, @@lock_wait_timeout, @@net_write_timeout,
                @@sql_select_limit, @@innodb_lock_wait_timeout, release_all_locks())""";
          default -> "pragma foreign_keys";
        };
    List<Connection> connections = new ArrayList<>();
    Set<String> states = new HashSet<>();
    while (connections.size() < dataSource.getMaximumPoolSize()) {
      Connection connection = dataSource.getConnection();
      connections.add(connection);
      try (Statement statement = connection.createStatement();
          ResultSet rows = statement.executeQuery(query)) {
        rows.next();
        states.add(
            rows.getString(1)
                + connection.getAutoCommit()
                + connection.getTransactionIsolation()
                + connection.getNetworkTimeout());
      }
    }
    for (Connection connection : connections) {
      connection.close();
    }
    return states;
  }

  private void awaitHealth(HealthCheck.State state, String jobState) {
    awaitCondition()
        .untilAsserted(
            () ->
                assertThat(HealthCheckHelper.invokeReadiness(camel, "full"))
                    .anySatisfy(
                        result -> {
                          assertThat(result.getState()).isEqualTo(state);
                          assertThat(result.getDetails()).containsEntry("spoor.state", jobState);
                        }));
  }

  private void awaitEvents(String... expected) {
    awaitCondition().untilAsserted(() -> assertThat(events).containsExactly(expected));
  }

  private static ConditionFactory awaitCondition() {
    return await().atMost(Duration.ofSeconds(45));
  }
}
