package dev.spoor.production;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarFile;
import javax.tools.ToolProvider;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.util.FileSystemUtils;

/** Builds and runs applications that have spoor as a Maven dependency, outside the source tree. */
class ApplicationsIT {
  @TempDir static Path workDirectory;

  @BeforeAll
  static void resolveDependencies() throws IOException {
    FileSystemUtils.copyRecursively(
        CliFixture.PROJECT_DIRECTORY.resolve("src/test/resources/applications"), workDirectory);
    // In target/, the jar's manifest would add the command line's libraries.
    Files.copy(
        CliFixture.PROJECT_DIRECTORY.resolve("target/spoor.jar"),
        workDirectory.resolve("spoor.jar"));
    String pom = CliFixture.readProjectFile("pom.xml");
    Files.writeString(
        Files.createDirectory(workDirectory.resolve("spoor")).resolve("pom.xml"),
        pom.replaceFirst("</version>", "</version><packaging>pom</packaging>"));
    ExternalPrograms.runProgram(
        workDirectory,
        ExternalPrograms.requireProgram("mvn"),
        "-B",
        "-q",
        "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
        "-Dspoor.version=" + StringUtils.substringBetween(pom, "<version>", "</version>"),
        "-Dmdep.outputFile=classpath.txt",
        "-DincludeScope=runtime",
        "-DincludeTypes=jar");
  }

  @Test
  void shouldBringNoCommandLineOrLoggingBackend() throws IOException {
    assertThat(Files.readString(workDirectory.resolve("camel-main/classpath.txt")))
        .contains("sqlite-jdbc")
        .doesNotContain(
            "picocli",
            "progressbar",
            "slf4j-simple",
            "logback",
            "log4j",
            "prometheus",
            "elasticsearch",
            "kafka");
    try (JarFile jar = new JarFile(workDirectory.resolve("spoor.jar").toFile())) {
      assertThat(jar.getEntry("simplelogger.properties")).isNull();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "camel-main, POSTGRES",
    "spring-boot, POSTGRES",
    "spring-boot, MYSQL",
    "spring-boot, SQLITE"
  })
  void shouldDeliverChangesAndStopWithApplication(String name, DatabaseType sourceType)
      throws Exception {
    Path directory = workDirectory.resolve(name + "-" + sourceType);
    FileSystemUtils.copyRecursively(workDirectory.resolve(name), directory);
    String classPath =
        String.join(
            ":",
            directory.toString(),
            workDirectory + "/spoor.jar",
            Files.readString(directory.resolve("classpath.txt")));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-proc:none",
                    "-cp",
                    classPath,
                    "-d",
                    directory.toString(),
                    directory + "/Application.java"))
        .isZero();
    try (TestDatabase source = sourceType.createDatabase()) {
      source.execute("create table item(id int primary key); insert into item values (7)");
      Path log = directory.resolve("application.log");
      ProcessBuilder builder =
          new ProcessBuilder(
                  System.getProperty("java.home") + "/bin/java",
                  "-XX:TieredStopAtLevel=1",
                  "-cp",
                  classPath,
                  "example.Application")
              .directory(directory.toFile())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile());
      builder
          .environment()
          .putAll(
              Map.of(
                  "SHOP_SOURCE",
                  source.getAddress(),
                  "SPRING_DATASOURCE_URL",
                  toJdbcUrl(source),
                  "SPRING_DATASOURCE_USERNAME",
                  "owner",
                  "SPRING_DATASOURCE_PASSWORD",
                  TestDatabase.PASSWORD));
      Process process = builder.start();
      try {
        awaitLine(process, log, "i item 7");
        source.execute("delete from item");
        awaitLine(process, log, "d item 7");
        process.destroy();
        assertThat(process.waitFor(60, TimeUnit.SECONDS)).isTrue();
        assertThat(Files.readAllLines(log))
            .filteredOn(
                line ->
                    StringUtils.containsAny(
                        line, TestDatabase.PASSWORD, "\tat ", " WARN ", " ERROR "))
            .isEmpty();
      } finally {
        process.destroyForcibly();
      }
    }
  }

  private static String toJdbcUrl(TestDatabase source) {
    return switch (source.databaseType) {
      case SQLITE -> "jdbc:sqlite:" + source.getAddress();
      case POSTGRES -> source.getAddress().replaceFirst(".*@", "jdbc:postgresql://");
      default ->
          source.getAddress().replaceFirst(".*@", "jdbc:mariadb://")
              + "?allowPublicKeyRetrieval=true";
    };
  }

  private static void awaitLine(Process process, Path log, String line) {
    SpoorProcess.awaitCondition()
        .failFast(() -> assertThat(process.isAlive()).as(Files.readString(log)).isTrue())
        .untilAsserted(() -> assertThat(Files.readString(log)).contains(line + "\n"));
  }
}
