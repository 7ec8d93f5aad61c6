package dev.spoor.cli;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.JobContext;
import dev.spoor.model.Json;
import dev.spoor.search.SearchClient;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;

/**
 * Loads the classes for the launcher's class data sharing archive. No server is available, so it
 * runs the demo, and loads further classes by name from the jars in its arguments.
 */
public final class CdsTrainingRun {
  /** Kept small, since the whole archive counts as the process's memory. */
  private static final Pattern PRELOADED_CLASSES =
      Pattern.compile(
          "(dev/spoor|org/postgresql/(core|jdbc|copy)|org/elasticsearch/client)/.*\\.class");

  private CdsTrainingRun() {}

  public static void main(String[] jars) throws IOException {
    TextLoggerProvider.installProvider();
    Path directory = Path.of("").toAbsolutePath();
    PrintWriter nullWriter = new PrintWriter(Writer.nullWriter());
    new SpoorCli(directory, nullWriter, nullWriter).execute("demo");
    // Creating a client loads the TLS classes, and opens no connection.
    new SearchClient(new JobContext(), ConnectionUri.parse("https://localhost/", directory))
        .close();
    Json.parse(Json.write(Map.of("documents", List.of(1, 1.5, ""))));
    for (String path : jars) {
      try (JarFile jar = new JarFile(path)) {
        jar.stream()
            .map(JarEntry::getName)
            .filter(PRELOADED_CLASSES.asMatchPredicate())
            .forEach(CdsTrainingRun::loadClass);
      }
    }
    System.exit(SpoorCli.EXIT_OK);
  }

  private static void loadClass(String entryName) {
    try {
      String className = entryName.replace(".class", "").replace('/', '.');
      Class.forName(className, false, CdsTrainingRun.class.getClassLoader());
    } catch (ClassNotFoundException | LinkageError e) {
      // The class needs an optional library, so no run loads it either.
    }
  }
}
