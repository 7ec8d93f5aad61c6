package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.SourceType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** Whatever the application does, a target with the same constraints ends up equal. */
class RandomTransactionsIT {
  private static final String SCHEMA =
      """
      create table team(id int primary key, code int not null unique, motto varchar(20));
      create table player(team int not null, seat int not null, nick varchar(20) unique, primary key(team, seat),
        foreign key(team) references team(id) on delete cascade on update cascade)""";

  record Step(List<String> statements, boolean commit, boolean pull) {}

  @Provide
  Arbitrary<List<Step>> generateHistories() {
    Arbitrary<Integer> small = Arbitraries.integers().between(1, 4);
    Arbitrary<String> text = Arbitraries.of("'a'", "'b'", "'c'", "'it''s'", "'🌱'", "''", "null");
    Arbitrary<String> statement =
        Combinators.combine(
                Arbitraries.of(
                    "insert into team values (%1$d, %2$d, %3$s)",
                    "insert into team values (%1$d, %1$d + 4, %3$s)",
                    "insert into player values (%1$d, %2$d, %3$s)",
                    "insert into player select id, %2$d, null from team",
                    "update team set code = %2$d where id = %1$d",
                    "update team set id = %2$d where id = %1$d",
                    "update team set motto = %3$s where id <= %1$d",
                    "update player set nick = %3$s where team = %1$d and seat = %2$d",
                    "update player set team = %2$d where team = %1$d",
                    "delete from team where id = %1$d",
                    "delete from player where seat = %1$d"),
                small,
                small,
                text)
            .as((sql, one, other, value) -> sql.formatted(one, other, value));
    return Combinators.combine(statement.list().ofMinSize(1).ofMaxSize(6), small, small)
        .as((statements, commit, pull) -> new Step(statements, commit > 1, pull == 1))
        .list()
        .ofSize(30);
  }

  @Property(tries = 2, seed = "20270102", shrinking = ShrinkingMode.OFF)
  void shouldConvergeForEveryPair(@ForAll("generateHistories") List<Step> history)
      throws SQLException {
    for (DatabaseType from : DatabaseType.SOURCE_AND_TARGET_TYPES) {
      for (DatabaseType to : DatabaseType.SOURCE_AND_TARGET_TYPES) {
        runScenario(history, SourceType.forName(from.name()), to);
      }
    }
    runScenario(history, SourceType.WAL, DatabaseType.MYSQL);
    runScenario(history, SourceType.BINLOG, DatabaseType.POSTGRES);
  }

  private static void runScenario(List<Step> history, SourceType from, DatabaseType to)
      throws SQLException {
    try (TestDatabase source = from.createDatabase();
        TestDatabase target = to.createDatabase();
        CliFixture cli = new CliFixture();
        Connection app = source.connect()) {
      source.execute(SCHEMA);
      target.execute(SCHEMA);
      if (from == SourceType.SQLITE) {
        source.execute(app, "pragma foreign_keys = on");
      }
      app.setAutoCommit(false);
      for (Step step : history) {
        for (String sql : step.statements()) {
          Savepoint before = app.setSavepoint();
          try (Statement statement = app.createStatement()) {
            statement.execute(sql);
          } catch (SQLException rejected) {
            assertThat(rejected.getMessage()).containsPattern("(?i)constraint|duplicate");
            app.rollback(before);
          }
        }
        if (step.commit()) {
          app.commit();
        } else {
          app.rollback();
        }
        if (step.pull() || step.equals(history.get(history.size() - 1))) {
          cli.runCommand(
                  "run", "--once", "--log", from.getLog(), source.getAddress(), target.getAddress())
              .assertExitStatus(0);
          TableAssertions.assertEqual(source, target);
        }
      }
    }
  }
}
