package dev.spoor.production;

import static dev.spoor.production.SpoorProcess.awaitCondition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Drives the status page of a real process in Chromium, over TLS and with a token. */
class StatusPageIT {
  private static final String TOKEN = "t0ken-of-the-port";
  private static final String HOSTILE_TABLE = "<img src=x onerror=alert(1)> it's $(id),\u202e";

  private final SpoorProcess spoor = new SpoorProcess();
  private final TestDatabase source = DatabaseType.POSTGRES.createDatabase();
  private final TestDatabase target = DatabaseType.POSTGRES.createDatabase();

  @AfterEach
  void close() {
    spoor.close();
    source.close();
    target.close();
  }

  private void writeJobs() {
    source.execute(
        """
        create table "%1$s"(id text primary key, n int); insert into "%1$s" values ('private-key', 7);
        create schema crm; create table crm.card(id text primary key); insert into crm.card values ('private-value')"""
            .formatted(HOSTILE_TABLE));
    target.execute(
        "create table \"%s\"(id text primary key, n int constraint small check (n < 5))"
            .formatted(HOSTILE_TABLE));
    spoor.writeJob("shop", source.getAddress(), target.getAddress());
    spoor.cli.writeFile("routes/jobs/broken.yaml", "sorce: x\n");
    String job = "source: \"%s\"\ntables: {crm.card: {}}\n".formatted(source.getAddress());
    spoor.cli.writeFile("routes/jobs/steps.yaml", job + "target: copy.db\nsteps: direct:fail\n");
    spoor.cli.writeFile("routes/jobs/events.yaml", job + "target: direct:fail\n");
    spoor.cli.writeFile(
        "routes/fail.yaml",
        """
        - from:
            uri: direct:fail
            steps:
              - setHeader: { name: ignored, constant: x }
              - throwException: { exceptionType: java.lang.IllegalStateException, message: "cannot take ${body}" }
        """);
  }

  @Test
  void shouldShowCausesAndCommandsWithoutValues() throws IOException {
    try (Browser browser = new Browser(spoor.cli.directory.resolve("chromium"))) {
      writeJobs();
      spoor.cli.writeFile("token", TOKEN + "\n");
      ExternalPrograms.runProgram(
          spoor.cli.directory,
          (ExternalPrograms.requireProgram("openssl")
                  + " req -x509 -newkey rsa:2048 -nodes -subj /CN=spoor -keyout key.pem -out cert.pem")
              .split(" ", -1));
      spoor.start("--port=0", "--token-file=token", "--tls-cert=cert.pem", "--tls-key=key.pem");
      String url = spoor.getUrl("/").replace("http://", "https://any:" + TOKEN + "@");
      browser.openPage(url);

      awaitText(
          browser,
          "4 jobs, 3 stuck, 1 with problems",
          "Parked rows\n1\n",
          "following, with problems",
          "<img src=x onerror=alert(1)> it's $(id),\\u{202e}",
          "1 row is parked: a check constraint of the target is violated (constraint small).",
          "spoor status --parked --job shop",
          "direct:fail failed: at routes/fail.yaml:5, it throws IllegalStateException",
          "target direct:fail: at routes/fail.yaml:5, it throws IllegalStateException",
          "sorce");
      assertThat(browser.evaluate("document.documentElement.outerHTML"))
          .doesNotContain("<img", "private-", TOKEN, TestDatabase.PASSWORD);

      String readOldestPoint = "views.get('shop').points[0].timeMs";
      String oldestPoint = browser.evaluate(readOldestPoint);
      browser.evaluate("window.isPreviousPage = true; location.reload()");
      awaitCondition()
          .until(() -> browser.evaluate("!window.isPreviousPage && latestJobs.length").equals("4"));
      assertThat(browser.evaluate(readOldestPoint)).isNotEmpty().isEqualTo(oldestPoint);

      spoor.cli.runCommand("pause", "--job=shop").assertExitStatus(0);
      browser.evaluate(
          "filterInput.value = 'ONERROR'; filterInput.dispatchEvent(new Event('input'))");
      awaitText(browser, "1 paused", "spoor resume --job shop");
      assertThat(browser.readText()).doesNotContain("sorce");
      // A job logs its cause again after another, such as a conflict with a concurrent
      // installation.
      assertThat(spoor.countLogLines("cannot take")).as("retries are silent").isBetween(2L, 6L);
      assertThat(spoor.cli.readLog()).doesNotContain(TOKEN);
    }
  }

  private static void awaitText(Browser browser, String... phrases) {
    awaitCondition().untilAsserted(() -> assertThat(browser.readText()).contains(phrases));
  }
}
