package dev.spoor.cli;

import dev.spoor.error.ConfigurationException;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "add", description = "Download Camel components with their dependencies into lib/.")
@SuppressWarnings("NullAway.Init")
final class AddCommand implements Callable<Integer> {
  @ParentCommand private SpoorCli spoor;

  @Parameters(
      arity = "1..*",
      paramLabel = "COMPONENT",
      description = "An endpoint's scheme, such as paho-mqtt5, or any GROUP:ARTIFACT:VERSION.")
  private List<String> names;

  @Option(
      names = "--settings",
      paramLabel = "FILE",
      description = "Maven's settings. By default ~/.m2/settings.xml.")
  private @Nullable Path settings;

  @Override
  public Integer call() {
    Path libDirectory = spoor.directory.resolve("lib");
    try (MavenResolver maven =
        new MavenResolver(settings == null ? null : spoor.directory.resolve(settings))) {
      List<Path> newJars = filterNewJars(maven.resolveComponents(names), libDirectory);
      for (Path jar : newJars) {
        Files.createDirectories(libDirectory);
        // A partial copy must not be on the class path.
        Path partial = libDirectory.resolve(jar.getFileName() + ".part");
        Files.copy(jar, partial, StandardCopyOption.REPLACE_EXISTING);
        Files.move(
            partial, libDirectory.resolve(jar.getFileName()), StandardCopyOption.ATOMIC_MOVE);
        spoor.out.println("added lib/" + jar.getFileName());
      }
      spoor.out.println(
          newJars.isEmpty()
              ? "Nothing to add: spoor has all of that already."
              : "A running spoor loads them when it is restarted.");
      return SpoorCli.EXIT_OK;
    } catch (IOException e) {
      throw new ConfigurationException(
          "cannot add jars to " + libDirectory + ": " + e,
          "Check its permissions and the free space.",
          e);
    }
  }

  private static List<Path> filterNewJars(List<Path> jars, Path libDirectory) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (Path jar : MavenResolver.listJars(libDirectory)) {
      urls.add(jar.toUri().toURL());
    }
    List<Path> newJars = new ArrayList<>();
    try (var classPath =
        new URLClassLoader(urls.toArray(URL[]::new), AddCommand.class.getClassLoader())) {
      for (Path jar : jars) {
        if (!Files.exists(libDirectory.resolve(jar.getFileName())) && !isProvided(jar, classPath)) {
          newJars.add(jar);
        }
      }
    }
    return newJars;
  }

  /**
   * Compares contents, since a file name has no group id, and two artifacts can hold one library.
   */
  private static boolean isProvided(Path jar, ClassLoader classPath) throws IOException {
    try (JarFile file = new JarFile(jar.toFile())) {
      List<String> entries =
          file.stream()
              .map(JarEntry::getName)
              .filter(
                  name ->
                      name.endsWith(".class")
                          && !name.startsWith("META-INF/")
                          && !name.endsWith("-info.class"))
              .toList();
      return 2 * entries.stream().filter(name -> classPath.getResource(name) != null).count()
          > entries.size();
    }
  }
}
