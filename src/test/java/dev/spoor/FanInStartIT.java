package dev.spoor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Jobs that share their tables start at the same moment. */
class FanInStartIT {
  @Test
  void shouldFailNoTableWhileAnotherJobCreatesIt() {
    try (TestDatabase north = DatabaseType.SQLITE.createDatabase();
        TestDatabase south = DatabaseType.SQLITE.createDatabase();
        TestDatabase target = DatabaseType.MYSQL.createDatabase();
        CliFixture cli = new CliFixture()) {
      int tableCount = 6;
      for (TestDatabase source : List.of(north, south)) {
        IntStream.range(0, tableCount)
            .forEach(
                i ->
                    source.execute(
                        "create table t%1$s(id integer primary key, n int); insert into t%1$s values (1, 1)"
                            .formatted(i)));
        cli.writeFile(
            "routes/jobs/" + source.name + ".yaml",
            "{ source: '%s', target: '%s', discriminator: { shop: %s } }"
                .formatted(source.getAddress(), target.getAddress(), source.name));
      }

      Stream.of(north, south)
          .map(
              source ->
                  CompletableFuture.supplyAsync(
                      () -> cli.runCommand("run", "--once", "--job", source.name),
                      task -> new Thread(task).start()))
          .toList()
          .forEach(run -> run.join().assertExitStatus(0));

      IntStream.range(0, tableCount)
          .forEach(i -> assertThat(target.countRows("t" + i)).isEqualTo(2));
    }
  }
}
