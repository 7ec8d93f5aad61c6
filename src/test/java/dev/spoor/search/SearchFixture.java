package dev.spoor.search;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.IndexFixture;
import dev.spoor.testing.SearchServer;
import dev.spoor.testing.TestDatabase;
import java.time.Duration;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;

/** A source database, an index prefix on a search server, and a job that connects them. */
final class SearchFixture implements AutoCloseable {
  final TestDatabase source;
  final IndexFixture indexes;
  final CliFixture cli = new CliFixture();

  SearchFixture(DatabaseType sourceType, SearchServer server, String sql, String settings) {
    source = sourceType.createDatabase();
    indexes = server.createIndexes();
    source.execute(sql);
    writeJob(settings);
  }

  void writeJob(String settings) {
    writeJob(indexes.getAddress(), settings);
  }

  void writeJob(String target, String settings) {
    cli.writeJob(source.getAddress(), target, settings + "\n");
  }

  CliFixture.Result runOnce() {
    return cli.runCommand("run", "--once");
  }

  /** Replicates all pending changes, and asserts that verify finds no difference. */
  void syncAndVerify() {
    runOnce().assertExitStatus(0);
    cli.runCommand("verify").assertExitStatus(0);
  }

  /** Asserts that {@code alias} has exactly {@code documents}, a JSON object keyed by id. */
  void assertDocuments(String alias, String documents) {
    assertThat(indexes.readDocuments(alias))
        .isEqualTo(
            IndexFixture.parseJson(documents)
                .propertyStream()
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue)));
  }

  static void awaitAssertion(ThrowingRunnable assertion) {
    await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(50))
        .pollInSameThread()
        .untilAsserted(assertion);
  }

  @Override
  public void close() {
    cli.close();
    indexes.close();
    source.close();
  }
}
