package dev.spoor.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.camel.ConfigDirectory;
import dev.spoor.config.ConfigFiles;
import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.config.TableSelector;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.spi.Dialect;
import dev.spoor.model.Json;
import dev.spoor.model.TableMapping;
import dev.spoor.sink.SinkProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "init",
    description = "Write a job file and application.properties. Overwrites nothing.")
@SuppressWarnings("NullAway.Init")
final class InitCommand implements Callable<Integer> {
  private static final String SCHEMA_FILE = "job.schema.json";
  private static final int MAX_LISTED_TABLES = 40;

  @ParentCommand private SpoorCli spoor;

  @Parameters(index = "0", paramLabel = "SOURCE")
  private String source;

  @Parameters(index = "1", paramLabel = "TARGET")
  private String target;

  @Option(names = "--job", paramLabel = "NAME", description = "The job's name; by default main.")
  private String name = "main";

  @Option(
      names = "--routes",
      description = "Write the route templates too. They then replace the built-in ones.")
  private boolean writeTemplates;

  @Override
  public Integer call() throws IOException {
    if (!name.matches("[\\p{L}\\d_-]{1,100}")) {
      throw new ConfigurationException(
          "\"" + name + "\" is not a valid job name", "Use letters, digits, - and _.");
    }
    JobConfig job =
        JobConfig.forAddresses(
            ConnectionUri.parse(source, spoor.directory),
            ConnectionUri.parseTarget(target, spoor.directory));
    Path file = spoor.directory.resolve("routes/jobs/" + name + ".yaml");
    ConfigDirectory configDirectory = new ConfigDirectory(spoor.directory);
    boolean jobExists =
        configDirectory.listJobFiles().stream().map(ConfigFiles::getBaseName).anyMatch(name::equals)
            || configDirectory.hasProperty(name + ".source")
            || configDirectory.hasProperty(name + ".target");
    if (jobExists && !writeTemplates) {
      throw new ConfigurationException(
          "there is a job \"" + name + "\" already, in routes/jobs or application.properties",
          "Edit it, or choose another name with --job.");
    }
    if (!jobExists && job.source().isKafka()) {
      // Topics appear with their first rows, so the file lists no tables.
      writeIfAbsent(file, formatJobFile(List.of()));
      addProperties();
    } else if (!jobExists) {
      try (JobContext context = new JobContext();
          JdbcSession session =
              ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE)
                  .beginTransaction(Dialect.TransactionMode.READ, List.of())) {
        SinkProvider.findProvider(job.target());
        writeIfAbsent(
            file,
            formatJobFile(
                TableSelector.selectTables(
                    job,
                    session.getDialect().getCatalogReader().readSchema(session, Set.of()),
                    Set.of())));
      } catch (RuntimeException e) {
        return spoor.reportError("", e, job::redact);
      }
      addProperties();
      writeIfAbsent(
          spoor.directory.resolve("routes/" + SCHEMA_FILE),
          CamelRuntime.readBuiltInFile(SCHEMA_FILE));
    }
    for (String template : writeTemplates ? CamelRuntime.TEMPLATE_IDS : List.<String>of()) {
      writeIfAbsent(
          spoor.directory.resolve("routes/" + template + ".yaml"),
          CamelRuntime.readBuiltInFile(template + ".yaml"));
    }
    spoor.out.println("Next: spoor plan, then spoor run");
    return SpoorCli.EXIT_OK;
  }

  private String formatJobFile(List<TableMapping> tables) {
    String tableLines =
        tables.stream()
            .limit(MAX_LISTED_TABLES)
            .map(
                table -> {
                  String tableName = table.getTableName().toString();
                  return "#  "
                      + (tableName.matches("[A-Za-z_][\\w.]*") ? tableName : Json.write(tableName))
                      + ": {}"
                      + (table.table().key().isEmpty()
                          ? "  # no key: each change compares the whole table"
                          : "")
                      + "\n";
                })
            .collect(joining());
    return """
        # yaml-language-server: $schema=../%1$s
        source: "{{%2$s.source}}"
        target: "{{%2$s.target}}"

        # Every table is replicated, new ones too, unless you list some here.
        # Each takes skip, or any of: as, columns, exclude, rename, where, deletes.
        #tables:
        %3$s"""
        .formatted(
            SCHEMA_FILE,
            name,
            tableLines
                + (tables.size() > MAX_LISTED_TABLES
                    ? "#  # and " + (tables.size() - MAX_LISTED_TABLES) + " more\n"
                    : ""));
  }

  /** Only its owner may read a new file, since the addresses may hold passwords. */
  private void addProperties() throws IOException {
    Path file = spoor.directory.resolve("application.properties");
    boolean exists = Files.exists(file);
    if (!exists) {
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    }
    Files.writeString(
        file,
        """
        %s# A password can come from {{env:NAME}} or {{file:PATH}} instead.
        %s.source = %s
        %2$s.target = %s
        """
            .formatted(
                exists ? "\n" : "",
                name,
                source.strip().replace("\\", "\\\\"),
                target.strip().replace("\\", "\\\\")),
        StandardOpenOption.APPEND);
    spoor.out.println((exists ? "added to" : "wrote") + " application.properties");
  }

  private void writeIfAbsent(Path file, String text) throws IOException {
    boolean exists = Files.exists(file);
    if (!exists) {
      Files.createDirectories(requireNonNull(file.getParent()));
      Files.writeString(file, text, StandardOpenOption.CREATE_NEW);
    }
    spoor.out.println((exists ? "kept " : "wrote ") + spoor.directory.relativize(file));
  }
}
