package dev.spoor.dialect.mysql.binlog;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.log.LogReader;
import dev.spoor.jdbc.log.LogSnapshot;
import dev.spoor.jdbc.log.LogSnapshot.Visibility;
import dev.spoor.testing.MysqlInstance;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** What the reader passes for each kind of event that a server can log. */
class BinlogEventsIT extends AbstractBinlogIT {
  /** Inserts 256 rows of 60 kB, from id 1000 on. */
  private static final String LARGE_INSERT =
      "insert into item with recursive s(n) as (select 1000 union all select n + 1 from s where n < 1255) select n, 0, repeat('x', 60000) from s";

  @BeforeEach
  void createTables() throws SQLException {
    log.execute(
        """
        create table item(id int primary key, size int, note longtext); insert into item values (1, 10, 'a');
        create table other_visit(id int) engine = MyISAM""");
    log.planCapture(false);
  }

  private List<String> readEventsOf(String sql) throws SQLException {
    log.execute(sql);
    return log.readChanges().events;
  }

  @Test
  void shouldNotSpillExcludedColumn() throws SQLException {
    log.execute("create table person(id int primary key, name text, excluded text)");
    log.planCapture(false);
    log.execute("insert into person values (1, 'copied', 'secret')");
    byte[] spilled = new RawImageCodec().encodeImage(log.readChanges().newRows.get(0));
    assertThat(spilled).asString().contains("copied").doesNotContain("secret");
  }

  @ParameterizedTest
  @CsvSource({
    "MINIMAL, 1|?|? > 1|11|?, 1|?|? > 2|?|?, 2|?|? > -",
    "NOBLOB, 1|10|? > 1|11|?, 1|11|? > 2|11|?, 2|11|? > -"
  })
  void shouldMarkValuesThatPartialImagesLack(
      String image, String update, String keyChange, String delete) throws SQLException {
    assertThat(
            readEventsOf(
                "set binlog_row_image = "
                    + image
                    + "; update item set size = 11; update item set id = 2; delete from item"))
        .containsExactly("item " + update, "item " + keyChange, "item " + delete);
  }

  @Test
  void shouldMarkPartialJsonAsMissing() throws SQLException {

    log.execute(
        "create table doc(id int primary key, a json, b json, n int); insert into doc values (1, '[1]', json_array(1, repeat('x', 99)), 0)");
    log.planCapture(false);
    log.readChanges();
    log.execute(
        "set @unused = 0 /*!80000 , binlog_row_value_options = PARTIAL_JSON */; update doc set a = '[2]', b = json_set(b, '$[0]', 2), n = 5");

    // Only MySQL logs JSON differences.
    String expected = MysqlInstance.isMariadb() ? "[2, \"" + "x".repeat(99) + "\"]" : "?";
    assertThat(log.readChanges().newRows)
        .map(BinlogFixture::formatRow)
        .containsExactly("1|[2]|" + expected + "|5");
  }

  @Test
  void shouldReadCompressedEvents() throws SQLException {
    if (MysqlInstance.isMariadb()) {
      setGlobal("log_bin_compress", "on");
      setGlobal("log_bin_compress_min_len", "10");
    } else {
      log.execute("set binlog_transaction_compression = on");
    }
    String note = "x".repeat(300);

    assertThat(
            readEventsOf(
                "begin; insert into item values (2, 0, repeat('x', 300)); update item set size = 1 where id = 2; commit; delete from item where id = 2; truncate table item"))
        .containsExactly(
            "item - > 2|0|" + note,
            "item 2|0|%1$s > 2|1|%1$s".formatted(note),
            "item 2|1|" + note + " > -",
            "item TRUNCATED");
  }

  @Test
  void shouldReadAcrossFilesWithAndWithoutChecksums() throws SQLException {
    log.execute("update item set size = 11; flush binary logs; flush binary logs");
    setGlobal("binlog_checksum", "NONE");
    assertThat(readEventsOf("update item set size = 12"))
        .containsExactly("item 1|10|a > 1|11|a", "item 1|11|a > 1|12|a");
    setGlobal("binlog_checksum", "CRC32");
    assertThat(readEventsOf("update item set size = 13")).containsExactly("item 1|12|a > 1|13|a");
  }

  @Test
  void shouldReadEventThatSpansPackets() throws SQLException {
    log.execute(
        "update item set note = repeat('x', 9000000); update item set size = 11; truncate item");

    BinlogFixture.Changes changes = log.readChanges();
    assertThat(changes.newRows)
        .extracting(row -> row.get(1) + " " + ((String) row.get(2)).length())
        .containsExactly("10 9000000", "11 9000000");
    assertThat(changes.transactions).hasSize(3);
  }

  @Test
  void shouldReportStatementsOnlyForTheirSchemas() throws SQLException {
    assertThat(readEventsOf("set binlog_format = STATEMENT; update item set size = 11"))
        .containsExactly("item CHANGED");
    assertThat(
            readEventsOf(
                "create database %1$s_2; use %1$s_2; create table item(id int); insert into item values (1); truncate item"
                    .formatted(log.database)))
        .isEmpty();
    assertThat(readEventsOf("delete from " + log.database + ".item"))
        .containsExactly("item CHANGED");
  }

  @Test
  void shouldReadOnlyStartOfLongStatement() throws SQLException {
    if (MysqlInstance.isMariadb()) {
      setGlobal("log_bin_compress", "on");
    }
    String text =
        new Random(1)
            .ints(600_000, 'a', 'z')
            .mapToObj(c -> c == 'a' ? "\\'" : Character.toString(c))
            .collect(joining());

    assertThat(readEventsOf("set binlog_format = STATEMENT; update item set note = '" + text + "'"))
        .containsExactly("item CHANGED");
  }

  @Test
  void shouldReadPastBytesThatMovedColumnCannotHold() throws SQLException {
    log.execute(
        """
        create table word(id int primary key, a varchar(9) charset sjis, b varbinary(9)); insert into word values (1, 'a', x'81');
        alter table word modify b varbinary(9) after id""");
    log.planCapture(false);

    assertThat(log.readChanges().events).endsWith("word ALTERED");
  }

  @Test
  void shouldDiscardRowsThatAreLoggedWithTheirRollback() throws SQLException {
    assertThat(
            readEventsOf(
                """
                begin; update item set size = 11; savepoint `A b`; update item set size = 12; insert into other_visit values (1);
                savepoint c; delete from item; rollback to `a B`; update item set size = 13; commit;
                begin; delete from item; create temporary table scratch(id int); insert into other_visit values (2); rollback"""))
        .containsExactly("item 1|10|a > 1|11|a", "item 1|11|a > 1|13|a");
  }

  @Test
  void shouldReportRollbackOfRowsThatWerePassed() throws SQLException {
    assumeTrue(MysqlInstance.isMariadb(), "MySQL does not log these rows");
    assertThat(
            readEventsOf(
                "begin; update item set size = 11; savepoint a; "
                    + LARGE_INSERT
                    + "; insert into other_visit values (1); rollback to a; commit"))
        .endsWith("item CHANGED");
  }

  @Test
  void shouldPassXaTransactionAtItsCommit() throws SQLException {
    assertThat(
            readEventsOf(
                "xa start 'a'; update item set size = 11; xa end 'a'; xa commit 'a' one phase"))
        .containsExactly("item 1|10|a > 1|11|a");
    assertThat(
            readEventsOf(
                "xa start 'b'; delete from item; xa end 'b'; xa prepare 'b'; xa rollback 'b'"))
        .isEmpty();
    assertThat(
            readEventsOf(
                "xa start 'c', 'd'; update item set size = 12 where id = 1; xa end 'c', 'd'; xa prepare 'c', 'd'"))
        .isEmpty();
    SERVER.execute("insert into " + log.database + ".item values (2, 0, '')");
    assertThat(log.readChanges().events).containsExactly("item - > 2|0|");
    assertThat(readEventsOf("xa commit 'c', 'd'")).containsExactly("item 1|11|a > 1|12|a");
  }

  @Test
  void shouldReportXaTransactionWhoseRowsAreNotAtHand() throws SQLException {
    assertThat(
            readEventsOf(
                "xa start 'a'; " + LARGE_INSERT + "; xa end 'a'; xa prepare 'a'; xa commit 'a'"))
        .containsExactly("item CHANGED");
    log.execute("xa start 'b'; delete from item where id = 1; xa end 'b'; xa prepare 'b'");
    SERVER.execute("flush binary logs");
    assertThat(log.readChanges().events).isEmpty();
    assertThat(readEventsOf("xa commit 'b'")).containsExactly("item CHANGED");
  }

  @Test
  void shouldDetectUnloggedDdlBeforeDecoding() throws SQLException {
    log.execute(
        "set sql_log_bin = 0; alter table item modify size int first; set sql_log_bin = 1; update item set size = 11");

    assertThatThrownBy(log::readChanges).isInstanceOf(StalePlanException.SchemaChanged.class);
  }

  @Test
  void shouldReportDdlThatLeavesTheSameColumns() throws SQLException {
    assertThat(
            readEventsOf(
                "alter table item modify size int first; update item set size = 11; alter table item modify id int first"))
        .startsWith("item ALTERED");
  }

  @Test
  void shouldMapOldEventsByName() throws SQLException {
    setGlobal("binlog_row_metadata", "FULL");
    log.execute(
        """
        update item set size = 11; alter table item modify size bigint first, add column color int after id;
        update item set color = 5; alter table item modify note longtext charset latin1""");
    log.planCapture(true);

    assertThat(log.readChanges().events)
        .containsExactly(
            "item 10|1|null|? > 11|1|null|?",
            "item ALTERED",
            "item 11|1|null|? > 11|1|5|?",
            "item ALTERED");
  }

  @Test
  void shouldReportCascadesOnlyWhereTheyCanReach() throws SQLException {
    log.execute(
        """
        create table other_top(id int primary key, name varchar(9)); insert into other_top values (1, 'a'), (2, 'b'), (3, 'c');
        create table other_middle(top int primary key, foreign key(top) references other_top(id) on delete cascade on update cascade);
        create table leaf(id int primary key, top int, foreign key(top) references other_middle(top) on delete set null);
        create table twig(id int primary key, top int, foreign key(top) references other_middle(top) on update cascade);
        create table bud(id int primary key, leaf int, foreign key(leaf) references leaf(id) on delete cascade on update cascade)""");
    log.planCapture(false);
    log.readChanges();

    assertThat(readEventsOf("update other_top set name = 'x'; insert into other_middle values (1)"))
        .isEmpty();
    assertThat(readEventsOf("update other_top set id = 4 where id = 2"))
        .containsExactly("twig CHANGED");
    assertThat(readEventsOf("delete from other_top where id = 1")).containsExactly("leaf ALTERED");
    assertThat(readEventsOf("set foreign_key_checks = 0; delete from other_top")).isEmpty();
  }

  @Test
  void shouldStreamOverConnectionOfApplicationAndNotReturnIt() throws Exception {
    try (HikariDataSource application = new HikariDataSource()) {
      application.setJdbcUrl(
          "jdbc:mariadb://127.0.0.1:%d/%s?user=root&allowPublicKeyRetrieval=true"
              .formatted(SERVER.getPort(), log.database));
      log.useDataSource(application);
      log.planCapture(false);
      BinlogFixture.Changes changes = log.new Changes();
      LogReader reader = log.openStream();
      CompletableFuture<Void> stream =
          CompletableFuture.runAsync(
              () -> reader.readLog(changes), task -> new Thread(task).start());
      log.execute("delete from item");
      await().atMost(Duration.ofMinutes(1)).until(() -> changes.events.contains("item 1|10|a > -"));
      reader.close();

      assertThatThrownBy(stream::join).hasCauseInstanceOf(DataStoreException.class);
      assertThat(
              new JdbcTemplate(application).queryForObject("select count(*) from item", Long.class))
          .isZero();
    }
  }

  @Test
  void shouldPassOnlyKeysOfVersionedTable() throws SQLException {
    assumeTrue(MysqlInstance.isMariadb(), "only MariaDB has system versioning");
    log.execute(
        "create table rate(id int primary key, n int) with system versioning; insert into rate values (1, 1)");
    log.planCapture(false);
    log.readChanges();

    assertThat(readEventsOf("delete from rate")).containsExactly("rate 1|? > 1|?");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "insert into tick values ()",
        "xa start %1$s; insert into tick values (); xa end %1$s; xa prepare %1$s; xa commit %1$s"
      })
  void shouldPlaceSnapshotsInLogUnderConcurrentCommits(String transactionSql) throws Exception {
    // A sync keeps MySQL's commits in the log for longer before they are visible.
    setGlobal("sync_binlog", MysqlInstance.isMariadb() ? "0" : "1");
    AtomicBoolean stopped = new AtomicBoolean();
    Callable<Void> writer =
        () -> {
          try (Connection connection = SERVER.connect(log.database);
              Statement statement = connection.createStatement()) {
            for (int i = 0; i < 2000 && !stopped.get(); i++) {
              statement.execute(transactionSql.formatted("'" + UUID.randomUUID() + "'"));
            }
            return null;
          }
        };
    log.execute("create table tick(id int primary key auto_increment)");
    log.planCapture(false);
    log.readChanges();
    ExecutorService executor = Executors.newCachedThreadPool();
    List<Future<Void>> writers = Stream.generate(() -> executor.submit(writer)).limit(4).toList();
    Map<LogSnapshot, Set<String>> visibleIds = new LinkedHashMap<>();
    while (visibleIds.size() < 40) {
      LogSnapshot snapshot = log.openSnapshot();
      try (JdbcSession session = snapshot.session()) {
        visibleIds.put(snapshot, Set.copyOf(session.queryStrings("select id from tick")));
      }
    }
    stopped.set(true);
    for (Future<Void> result : writers) {
      result.get();
    }
    executor.shutdown();

    BinlogFixture.Changes changes = log.readChanges();
    assertThat(changes.transactions).hasSameSizeAs(log.queryRows("tick"));
    visibleIds.forEach(
        (snapshot, ids) -> {
          for (int i = 0; i < changes.transactions.size(); i++) {
            boolean isVisible = ids.contains(String.valueOf(changes.newRows.get(i).get(0)));
            assertThat(snapshot.visibility().apply(changes.transactions.get(i)))
                .isNotEqualTo(isVisible ? Visibility.INVISIBLE : Visibility.VISIBLE);
          }
        });
  }
}
