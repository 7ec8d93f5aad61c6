package dev.spoor.cli;

import dev.spoor.error.JobPausedException;
import dev.spoor.model.Secrets;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.pipeline.PullResult;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.slf4j.event.Level;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The {@code spoor} command. */
@Command(
    name = "spoor",
    description = "Keeps a copy of a database's tables exact in another database.",
    mixinStandardHelpOptions = true,
    exitCodeOnExecutionException = SpoorCli.EXIT_ERROR,
    scope = CommandLine.ScopeType.INHERIT,
    versionProvider = SpoorCli.Version.class)
public final class SpoorCli {
  static final int EXIT_OK = 0;
  static final int EXIT_DIFFERENCES = 1;
  static final int EXIT_ERROR = 2;

  private static final List<Class<?>> COMMANDS =
      List.of(
          DemoCommand.class,
          RunCommand.class,
          InitCommand.class,
          PlanCommand.class,
          StatusCommand.class,
          VerifyCommand.class,
          RetryCommand.class,
          ResyncCommand.class,
          PauseCommand.class,
          ResumeCommand.class,
          CutoverCommand.class,
          RemoveCommand.class,
          LedgerCommand.class,
          AddCommand.class,
          CompletionCommand.class);

  @Option(
      names = "--verbose",
      scope = CommandLine.ScopeType.INHERIT,
      description = "Add the stack trace to an error.")
  private boolean verbose;

  final Path directory;
  final PrintWriter out;
  final PrintWriter err;

  /** Completes when a continuous {@code run} must end. */
  final CompletableFuture<Void> stopRequest = new CompletableFuture<>();

  /** Whether the command runs until a signal, and then exits with 0. */
  volatile boolean runsContinuously;

  /** Whether errors are printed as lines of the JSON log. */
  boolean logsJson;

  private final List<Consumer<PullResult>> pullListeners = new CopyOnWriteArrayList<>();

  public SpoorCli(Path directory, PrintWriter out, PrintWriter err) {
    this.directory = directory;
    this.out = out;
    this.err = err;
  }

  /**
   * Passes {@code listener} the result of every committed pull of {@code run}, {@code retry} and
   * {@code verify --repair}, on the thread that polls the job.
   */
  public void addPullListener(Consumer<PullResult> listener) {
    pullListeners.add(listener);
  }

  void publishPull(PullResult result) {
    pullListeners.forEach(listener -> listener.accept(result));
  }

  /** Returns the exit status. */
  public int execute(String... args) {
    CommandLine commandLine = new CommandLine(this);
    COMMANDS.forEach(commandLine::addSubcommand);
    return commandLine
        .setOut(out)
        .setErr(err)
        .setExpandAtFiles(false)
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> reportError("", failure, UnaryOperator.identity()))
        .setParameterExceptionHandler(
            (failure, arguments) -> {
              String command = failure.getCommandLine().getCommandSpec().qualifiedName();
              err.println(
                  "spoor: "
                      + redactArguments(String.valueOf(failure.getMessage()), args)
                      + ". Try: "
                      + command
                      + " --help");
              return EXIT_ERROR;
            })
        .execute(args);
  }

  /** A misplaced argument may be an address with its password, or the mysql client's -pPASSWORD. */
  private static String redactArguments(String message, String[] args) {
    String redacted = message;
    for (String argument : args) {
      if (argument.startsWith("-p")) {
        redacted = redacted.replace("'" + argument + "'", "'-p'");
      } else if (StringUtils.containsAny(argument, ":=@")) {
        redacted = redacted.replace("'" + argument + "'", "an address");
      }
    }
    return redacted.replaceAll("'[^':=@]*+[:=@][^']*+'", "an address");
  }

  /** Ends a continuous {@code run} after its current pull. */
  public void stop() {
    stopRequest.complete(null);
  }

  int reportError(String prefix, Throwable failure, UnaryOperator<String> redact) {
    String text =
        prefix
            + redact.apply(ErrorFormatter.formatError(failure))
            + (verbose
                ? "\n"
                    + Secrets.redactUrls(
                        redact.apply(ExceptionUtils.getStackTrace(failure).strip()))
                : "");
    err.println(
        logsJson
            ? JsonLoggerProvider.formatEvent(Level.ERROR, SpoorCli.class.getName(), text, null)
            : "spoor: " + text);
    // The target of a paused job is behind its source, but nothing has failed.
    return failure instanceof JobPausedException ? EXIT_DIFFERENCES : EXIT_ERROR;
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"spoor " + SpoorCli.class.getPackage().getImplementationVersion()};
    }
  }
}
