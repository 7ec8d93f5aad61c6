package dev.spoor.cli;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.camel.ConfigDirectory;
import dev.spoor.config.ConfigFiles;
import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.config.TableFilter;
import dev.spoor.context.JobContext;
import dev.spoor.context.RetryPolicy;
import dev.spoor.error.ConfigurationException;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.ReplicationPlan;
import dev.spoor.pipeline.RowTransform;
import dev.spoor.runtime.JobControl;
import dev.spoor.runtime.JobSession;
import dev.spoor.runtime.OneShotRunner;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** A command that works on {@code JOBS}: every job file, one by name, or two addresses. */
@SuppressWarnings("NullAway.Init")
abstract class AbstractJobCommand implements Callable<Integer> {
  @ParentCommand SpoorCli spoor;

  @Parameters(
      arity = "0..2",
      paramLabel = "SOURCE TARGET",
      hideParamSyntax = true,
      description =
          "Two addresses, for a job with no file: a JDBC URL, a postgres:// or mysql:// URL, or the path of a SQLite file.")
  private List<String> addresses = List.of();

  @Option(
      names = "--job",
      paramLabel = "NAME",
      description = "Only routes/jobs/NAME.yaml. By default, every job there.")
  private @Nullable String name;

  ConfigDirectory configDirectory;
  JobContext context;

  @Override
  public final Integer call() {
    configDirectory = new ConfigDirectory(spoor.directory);
    try (JobContext jobContext = new JobContext()) {
      context = jobContext;
      TerminalProgressBar.registerDisplay(context);
      return runCommand();
    }
  }

  abstract int runCommand();

  /** Returns the command line's settings for a job with no file. */
  JobOverrides getOverrides() {
    return JobOverrides.NONE;
  }

  /** Whether the command needs only a job's stored state, so that {@code --job} takes addresses. */
  boolean findsStoredJobs() {
    return false;
  }

  final JobControl findStoredJob(JobConfig job) {
    return runWithRetry(() -> JobControl.findJob(job, hasAddresses() ? name : null, context));
  }

  final <T> T runWithRetry(Supplier<T> operation) {
    return RetryPolicy.DEFAULT.runWithRetry(context.getClock(), operation);
  }

  /** Lists the job's source tables with their other names, for a {@link TableFilter}. */
  final Map<String, List<String>> listTableAliases(JobConfig job) {
    ReplicationPlan plan =
        runWithRetry(() -> createPlanner(job).planJob(createVersionOnlyTransform(job), false));
    Map<String, List<String>> aliases = plan.getTableAliases();
    if (aliases.isEmpty()) {
      plan.checkNoErrors();
    }
    return aliases;
  }

  final JobPlanner createPlanner(JobConfig job) {
    return new JobPlanner(job, getOverrides(), context);
  }

  /** Returns a transform with only the steps version, so that fingerprints need no Camel. */
  final RowTransform createVersionOnlyTransform(JobConfig job) {
    return RowTransform.withVersion(configDirectory.computeStepsVersion(job));
  }

  final JobSession createSession(
      CamelRuntime camel, JobConfig job, Supplier<JobPlanner> plannerFactory, boolean adopt) {
    return new JobSession(
        job,
        plannerFactory,
        camel::createJobRoute,
        configDirectory.parseSettings(),
        adopt,
        spoor::publishPull);
  }

  /** Runs the job until it has caught up, and returns the exit status. */
  final int runOnce(
      JobSession session, boolean retryRejectedRows, Set<TableName> tablesToReconcile) {
    long rejectedRowCount =
        new OneShotRunner(session, context.getClock()).runJob(retryRejectedRows, tablesToReconcile);
    return rejectedRowCount > 0 ? SpoorCli.EXIT_DIFFERENCES : SpoorCli.EXIT_OK;
  }

  final boolean selectsAllJobs() {
    return addresses.isEmpty() && name == null;
  }

  /** Returns a reader for each selected job, so that an invalid file fails only its own job. */
  final List<Supplier<JobConfig>> listJobs() {
    if (addresses.size() == 2 && (name == null || findsStoredJobs())) {
      return List.of(
          () ->
              JobConfig.forAddresses(
                  ConnectionUri.parse(addresses.get(0), spoor.directory),
                  ConnectionUri.parseTarget(addresses.get(1), spoor.directory)));
    } else if (!addresses.isEmpty()) {
      throw new ConfigurationException(
          name != null && !findsStoredJobs()
              ? "--job and addresses exclude each other"
              : addresses.size() == 1
                  ? "there is a SOURCE but no TARGET"
                  : "there are more than two addresses",
          "Try: spoor run shop.db copy.db");
    } else if (!getOverrides().equals(JobOverrides.NONE)) {
      throw new ConfigurationException(
          "those options are for a job with no file", "Set their keys in the job file instead.");
    }
    List<Path> files = configDirectory.listJobFiles();
    List<String> names = files.stream().map(ConfigFiles::getBaseName).toList();
    checkUniqueNames(files);
    if (files.isEmpty()) {
      throw new ConfigurationException(
          "there is no job in " + spoor.directory.resolve("routes/jobs"),
          "Give a SOURCE and a TARGET, or try: spoor init SOURCE TARGET");
    } else if (name != null && !names.contains(name)) {
      throw new ConfigurationException(
          "there is no job \"" + name + "\" in routes/jobs",
          ConfigurationException.suggestName(name, names));
    }
    return files.stream()
        .filter(this::isSelected)
        .<Supplier<JobConfig>>map(file -> () -> configDirectory.readJob(file))
        .toList();
  }

  static void checkUniqueNames(List<Path> jobFiles) {
    Set<String> names = new HashSet<>();
    for (Path file : jobFiles) {
      if (!names.add(ConfigFiles.getBaseName(file))) {
        throw new ConfigurationException(
            "two files in routes/jobs are named " + ConfigFiles.getBaseName(file), "Rename one.");
      }
    }
  }

  final boolean hasAddresses() {
    return !addresses.isEmpty();
  }

  /** Whether the command line selects the job in {@code jobFile}. */
  final boolean isSelected(Path jobFile) {
    return addresses.isEmpty() && (name == null || ConfigFiles.getBaseName(jobFile).equals(name));
  }

  /** Runs every job even if one fails, and returns the highest exit status. */
  final int runEachJob(ToIntFunction<JobConfig> action) {
    return listJobs().stream()
        .mapToInt(job -> runReportingErrors(job, action))
        .max()
        .orElse(SpoorCli.EXIT_OK);
  }

  /**
   * Runs {@code action} for each job that has a table of {@code patterns}, with the source names of
   * those tables. If a pattern matches none, it runs for no job.
   */
  final int runEachJob(
      List<String> patterns,
      Function<JobConfig, Map<String, List<String>>> aliasReader,
      ToIntBiFunction<JobConfig, Set<String>> action) {
    TableFilter filter = new TableFilter(patterns);
    List<IntSupplier> runs = new ArrayList<>();
    int exitStatus =
        runEachJob(
            job -> {
              Set<String> tables = filter.selectTables(aliasReader.apply(job));
              if (!tables.isEmpty()) {
                runs.add(
                    () -> runReportingErrors(() -> job, unused -> action.applyAsInt(job, tables)));
              }
              return SpoorCli.EXIT_OK;
            });
    // An unmatched pattern may name a table of a job that has failed.
    if (exitStatus == SpoorCli.EXIT_OK) {
      filter.checkAllMatched();
    }
    return runs.stream().mapToInt(IntSupplier::getAsInt).reduce(exitStatus, Math::max);
  }

  final int runReportingErrors(Supplier<JobConfig> reader, ToIntFunction<JobConfig> action) {
    JobConfig job = null;
    try {
      job = reader.get();
      return action.applyAsInt(job);
    } catch (RuntimeException | StackOverflowError | LinkageError e) {
      return reportError(job, e);
    }
  }

  final int reportError(@Nullable JobConfig job, Throwable failure) {
    if (job == null) {
      return spoor.reportError("", failure, UnaryOperator.identity());
    }
    return spoor.reportError(
        job.fileless() ? "" : ValueFormatter.toSingleLine(job.name()) + ": ", failure, job::redact);
  }

  final void printLine(String format, Object... values) {
    Object[] sanitized =
        Stream.of(values)
            .map(
                value ->
                    value instanceof Number ? value : ValueFormatter.toSingleLine(value.toString()))
            .toArray();
    spoor.out.println(format.formatted(sanitized).stripTrailing());
  }
}
