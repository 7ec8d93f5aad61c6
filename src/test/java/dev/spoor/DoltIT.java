package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;

class DoltIT {
  @Provide
  Arbitrary<List<String>> generateHistories() {
    Arbitrary<Integer> small = Arbitraries.integers().between(1, 6);
    return Combinators.combine(
            Arbitraries.of(
                "replace into fx(id, v) values (%d, %d)",
                "replace into fx(id, v) values (%d + 6, %d)",
                "update fx set v = %2$d where id > %1$d",
                "delete from fx where id = %d",
                "insert into heap values (%d)",
                "delete from heap where n = %d limit 1",
                "update ignore fx set id = %d + 12 where id = %d",
                "COMMIT",
                "COMMIT",
                "COMMIT",
                "SWITCH",
                "MERGE",
                "RESET",
                "AMEND",
                "PULL",
                "PULL"),
            small,
            small)
        .as((step, one, other) -> step.formatted(one, other))
        .list()
        .ofSize(80);
  }

  @Property(tries = 3, seed = "20270103", shrinking = ShrinkingMode.OFF)
  void shouldMirrorHeadAndListEachChangeOnce(@ForAll("generateHistories") List<String> steps) {
    try (TestDatabase source = DatabaseType.DOLT.createDatabase();
        TestDatabase mirror = DatabaseType.POSTGRES.createDatabase();
        TestDatabase history = DatabaseType.SQLITE.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          """
          create table fx(id int primary key, v int); create table heap(n int); call dolt_commit('-Am', 'base');
          call dolt_commit('--allow-empty', '-m', 'floor'); call dolt_branch('side'); set dolt_allow_commit_conflicts = 1""");
      String branch = "main";
      for (String step : Stream.concat(steps.stream(), Stream.of("COMMIT", "PULL")).toList()) {
        String commit = "call dolt_commit('-A', '--allow-empty', '-m', 'work')";
        String other = branch.equals("main") ? "side" : "main";
        switch (step) {
          case "COMMIT" -> source.execute(commit);
          case "AMEND" ->
              source.execute(
                  source.countRows("dolt_log") > 3
                      ? commit.replace("'-A'", "'-A', '--amend'")
                      : commit);
          case "RESET" ->
              source.execute(
                  "call dolt_reset('--hard', '%s')"
                      .formatted(source.countRows("dolt_log") > 3 ? "HEAD~1" : "HEAD"));
          case "SWITCH" -> {
            source.execute("call dolt_checkout('" + other + "')");
            branch = other;
          }
          case "MERGE" ->
              source.execute(
                  commit
                      + "; call dolt_merge('"
                      + other
                      + "'); call dolt_conflicts_resolve('--theirs', 'fx', 'heap'); "
                      + commit);
          case "PULL" -> {
            cli.runCommand("run", "--once", source.getAddress(), mirror.getAddress())
                .assertExitStatus(0);
            cli.runCommand("run", "--once", "--history", source.getAddress(), history.getAddress())
                .assertExitStatus(0);
            source.execute("call dolt_checkout('main')");
            TableAssertions.assertEqual(source, mirror);
            source.execute("call dolt_checkout('" + branch + "')");
          }
          default -> source.execute(step);
        }
      }
      assertThat(
              history.queryRows(
                  "select commit_hash, id from fx_history group by 1, 2 having count(*) > 1"))
          .isEmpty();
      cli.runCommand("verify", source.getAddress(), history.getAddress()).assertExitStatus(0);
    }
  }

  @Test
  void shouldAppendHistoryExactlyOnceAcrossKillsAndNotifyCommits() {
    try (TestDatabase source = DatabaseType.DOLT.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase();
        CliFixture cli = new CliFixture()) {
      source.execute(
          "create table fx(id int primary key); insert into fx values (0); call dolt_commit('-Am', 'base')");
      cli.writeJob(
          source.getAddress(), target.getAddress(), "history: true\nafterCommit: direct:told");
      cli.writeFile(
          "routes/told.yaml",
          "- from: { uri: 'direct:told', steps: [ { marshal: { json: {} } }, { to: 'file:%s?fileName=told&fileExist=Append' } ] }"
              .formatted(cli.directory));
      cli.runCommand("run", "--once").assertExitStatus(0);
      for (String step : List.of("insert", "tell")) {
        source.execute("update fx set id = id + 1; call dolt_commit('-am', '" + step + "')");
        CrashIT.killWhenBlocked(
            cli,
            "commits",
            CrashIT.createBlockingTemplate(
                "commits",
                "- to: \"bean:{{pull}}?method=" + step + "\"",
                step.equals("insert"),
                CrashIT.ALWAYS));
      }
      cli.runCommand("run", "--once").assertExitStatus(0);
      assertThat(
              target.queryRows(
                  "select message, action, id from fx_history order by id, action desc"))
          .containsExactly("base|i|0", "insert|d|0", "insert|i|1", "tell|d|1", "tell|i|2");
      assertThat(cli.readFile("told"))
          .contains(source.queryRows("select commit_hash from dolt_log"));
    }
  }
}
