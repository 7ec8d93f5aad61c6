package dev.spoor.cli;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.ledger.LedgerInstaller;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "ledger",
    description =
        "Keep a ledger of changes in a SQLite file, for any reader. Run it again after a migration.")
@SuppressWarnings("NullAway.Init")
final class LedgerCommand implements Callable<Integer> {
  @ParentCommand private SpoorCli spoor;

  @Parameters(paramLabel = "FILE")
  private String file;

  @Option(names = "--remove", description = "Remove the ledger and its triggers.")
  private boolean remove;

  @Override
  public Integer call() {
    try (JobContext context = new JobContext();
        ConnectionPool pool =
            new ConnectionPool(
                context, ConnectionUri.parse(file, spoor.directory), ConnectionRole.SOURCE)) {
      List<String> lines =
          RetryPolicy.DEFAULT.runWithRetry(context.getClock(), () -> updateLedger(pool));
      lines.forEach(line -> spoor.out.println(ValueFormatter.toSingleLine(line)));
    }
    return SpoorCli.EXIT_OK;
  }

  private List<String> updateLedger(ConnectionPool pool) {
    if (!remove) {
      return LedgerInstaller.installLedger(pool);
    }
    return List.of(
        LedgerInstaller.removeLedger(pool) ? "the ledger is removed" : "there is no ledger");
  }
}
