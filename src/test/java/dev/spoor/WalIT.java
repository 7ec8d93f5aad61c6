package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import dev.spoor.testing.TransferWorkload;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What {@code log: wal} does with a backlog, concurrent writers and an idle slot. */
class WalIT {
  private final TestDatabase source = DatabaseType.POSTGRES.createLogDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();
  private final CliFixture cli = new CliFixture();

  @AfterEach
  void closeResources() {
    cli.close();
    source.close();
    target.close();
  }

  private void installJob(String settings) {
    cli.writeJob(source.getAddress(), target.getAddress(), source.getLogSetting() + settings);
    cli.writeFile("application.properties", "spoor.watch-seconds = 0.2");
    cli.runCommand("run", "--once").assertExitStatus(0);
  }

  @Test
  void shouldDeliverBacklogInStepsThatEndAtCommits() {
    source.execute("create table item(id int primary key, note text)");
    target.execute(
        "create table item(id int primary key, note text, pull bigint default txid_current())");
    installJob("");
    // This much WAL is decoded in two parts.
    for (int i = 0; i < 24; i++) {
      source.execute(
          "insert into item select n + %d, repeat('x', 1500) from %s"
              .formatted(i * 1000, source.buildNumbersQuery(1000)));
    }

    cli.runCommand("run", "--once").assertExitStatus(0);

    assertThat(target.queryRows("select count(*) % 1000 from item group by pull"))
        .hasSizeGreaterThan(1)
        .containsOnly("0");
    assertThat(target.countRows("item")).isEqualTo(24_000);
    assertThat(cli.runCommand("status", "--json").assertExitStatus(0).out())
        .contains("spoor_retained_wal_bytes", "Retained WAL");
  }

  @Test
  void shouldAdvanceSlotOfIdleJob() {
    source.execute("create table item(id int primary key); create table other(note text)");
    installJob("tables: { item: {} }");
    cli.startCommand("run");

    source.execute(
        "insert into other select repeat('x', 1500) from " + source.buildNumbersQuery(4000));
    String lsn = source.queryRows("select pg_current_wal_lsn()").get(0);

    await()
        .atMost(Duration.ofSeconds(90))
        .until(
            () ->
                source.countRows(
                        "pg_replication_slots where database = current_database() and not temporary and confirmed_flush_lsn >= '"
                            + lsn
                            + "'")
                    == 1);
  }

  /**
   * Each pull needs a snapshot for the filter, and an image that it took twice would be a second
   * row.
   */
  @Test
  void shouldJoinLoadAndLookupsToLogUnderWrites() throws SQLException {
    TransferWorkload.createTables(source);
    source.execute(
        "create table visit(n int); create table grain(id int primary key, n int); insert into grain select n, 0 from "
            + source.buildNumbersQuery(6000));
    installJob("tables: { checking: { where: id > 0 }, savings: {} }");
    AtomicBoolean running = new AtomicBoolean(true);
    try (Connection writer = source.connect();
        TransferWorkload workload = new TransferWorkload(source, target, 1)) {
      CompletableFuture<Void> writes =
          CompletableFuture.runAsync(
              () -> {
                for (int i = 0; running.get(); i++) {
                  source.execute(
                      writer,
                      "insert into visit values (1); update grain set n = n + 1 where id = %d; select pg_sleep(0.002)"
                          .formatted(i * 37 % 6000 + 1));
                }
              },
              task -> new Thread(task).start());
      try {
        cli.writeJob(
            source.getAddress(),
            target.getAddress(),
            source.getLogSetting() + "tables: { checking: { where: id > 0 }, '*': {} }");
        cli.startCommand("run");
        await()
            .atMost(Duration.ofSeconds(90))
            .ignoreExceptions()
            .until(() -> target.countRows("grain") == 6000);
        long visitCount = source.countRows("visit");
        await()
            .atMost(Duration.ofSeconds(90))
            .ignoreExceptions()
            .until(() -> target.countRows("visit") > visitCount + 100);
        cli.runCommand("verify").assertExitStatus(0);
      } finally {
        running.set(false);
        writes.join();
      }
    }

    TableAssertions.awaitEqual(source, target);
  }

  @Test
  void shouldSendImagesAndLookedUpRowsToEndpoint() {
    source.execute(
        "create table item(id int primary key, n int); create table post(id int primary key, tags text[]); insert into item values (1, 1)");
    cli.writeJob(source.getAddress(), "file:changes", source.getLogSetting());
    cli.runCommand("run", "--once").assertExitStatus(0);

    source.execute("update item set id = 2; insert into post values (1, '{a}')");
    cli.runCommand("run", "--once").assertExitStatus(0);

    assertThat(
            cli.readFile("changes/item.jsonl")
                .lines()
                .map(
                    line ->
                        Json.parse(line).get("action").asText()
                            + Json.parse(line).get("key").get("id")))
        .containsExactly("i1", "i2", "d1");
    assertThat(Json.parse(cli.readFile("changes/post.jsonl")).get("row").get("tags"))
        .hasToString("[\"a\"]");
    cli.runCommand("verify").assertExitStatus(0);
  }
}
