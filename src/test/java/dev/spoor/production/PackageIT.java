package dev.spoor.production;

import static dev.spoor.production.SpoorProcess.awaitCondition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.spoor.model.Json;
import dev.spoor.testing.CliFixture;
import dev.spoor.testing.DatabaseType;
import dev.spoor.testing.TableAssertions;
import dev.spoor.testing.TestDatabase;
import java.io.IOException;
import java.net.BindException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The unpacked package, away from the checkout: from a shell, and as the Deployment starts it. */
@Execution(ExecutionMode.SAME_THREAD)
class PackageIT {
  private static final YAMLMapper YAML = new YAMLMapper();

  @TempDir static Path installed;
  private static String version;

  @TempDir Path directory;

  @BeforeAll
  static void installPackage() throws IOException {
    version =
        Pattern.compile("<version>(.*)</version>")
            .matcher(CliFixture.readProjectFile("pom.xml"))
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    ExternalPrograms.runProgram(
        CliFixture.PROJECT_DIRECTORY,
        ExternalPrograms.requireProgram("mvn"),
        "-B",
        "-q",
        "assembly:single@package");
    Path home = Files.createDirectory(installed.resolve("a folder"));
    ExternalPrograms.runProgram(
        home, "tar", "xzf", CliFixture.PROJECT_DIRECTORY + "/target/spoor-" + version + ".tar.gz");
    Files.createSymbolicLink(
        installed.resolve("spoor"), home.resolve("spoor-" + version + "/bin/spoor"));
  }

  private static ProcessBuilder runWithOnlyJava(Path in, List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command).directory(in.toFile());
    builder.environment().clear();
    builder
        .environment()
        .putAll(
            Map.of(
                "PATH",
                installed + ":/usr/bin:/bin",
                "JAVA_HOME",
                System.getProperty("java.home")));
    return builder;
  }

  private String bash(String script) {
    return ExternalPrograms.runProgram(runWithOnlyJava(directory, List.of("bash", "-ec", script)));
  }

  @Test
  void shouldRunWithOnlyJava() {
    assertThat(bash("spoor --version")).isEqualTo("spoor " + version + "\n");
    assertThat(bash("spoor demo")).contains("copy.db: (1, Ann, 15)  (20, Bo, 20)");
    assertThat(bash("JAVA_HOME=/nowhere spoor run || echo $?"))
        .contains("Install Java 17")
        .endsWith("2\n");
    assertThat(CliFixture.readProjectFile("k8s/base/deployment.yaml"))
        .contains("image: spoor:" + version);
    assertThat(CliFixture.readProjectFile("CHANGELOG.md")).contains("## " + version);
  }

  @Test
  void shouldPrintHelpForEveryCommand() {
    try (CliFixture cli = new CliFixture()) {
      assertThat(
              Pattern.compile("(?m)^  ([a-z]+) ")
                  .matcher(cli.runCommand("--help").assertExitStatus(0).out())
                  .results()
                  .map(command -> command.group(1)))
          .contains("run", "completion")
          .allSatisfy(
              command ->
                  assertThat(cli.runCommand(command, "--help").assertExitStatus(0).out())
                      .startsWith("Usage: spoor " + command));
    }
  }

  @Test
  void shouldCompleteCommandsAndOptionsInBash() {
    assertThat(
            bash(
                """
                set +e; source <(spoor completion)
                try() { COMP_LINE="$*"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _complete_spoor 2>/dev/null; echo "${COMPREPLY[@]}"; }
                try spoor ver; try spoor run --po
                """))
        .isEqualTo("verify\n--port\n");
  }

  /** A directory replaces the container's root, and the test supplies only the Secret. */
  @Test
  void shouldPassProbesWithDeploymentArgumentsAndFiles() throws IOException {
    JsonNode pod =
        YAML.readTree(CliFixture.readProjectFile("k8s/base/deployment.yaml"))
            .at("/spec/template/spec");
    JsonNode container = pod.at("/containers/0");
    int port = container.at("/ports/0/containerPort").asInt();
    try {
      new ServerSocket(port).close();
    } catch (BindException e) {
      abort("the Deployment's port " + port + " is in use");
    }
    try (TestDatabase source = DatabaseType.POSTGRES.createDatabase();
        TestDatabase target = DatabaseType.POSTGRES.createDatabase()) {
      source.execute("create table item(id int primary key); insert into item values (1)");
      Map<String, Map<String, String>> objects = readConfigMaps();
      objects.put(
          "spoor",
          Map.of("shop-source", source.getAddress() + "\n", "shop-target", target.getAddress()));
      for (JsonNode mount : container.get("volumeMounts")) {
        for (JsonNode volume : pod.get("volumes")) {
          if (volume.get("name").equals(mount.get("name"))) {
            mountVolume(
                mount,
                objects.getOrDefault(
                    volume.at("/configMap/name").asText()
                        + volume.at("/secret/secretName").asText(),
                    Map.of()));
          }
        }
      }
      List<String> command = new ArrayList<>(List.of(installed + "/spoor"));
      container.get("args").forEach(argument -> command.add(argument.asText()));
      ProcessBuilder builder =
          runWithOnlyJava(resolveInContainer(container.get("workingDir")), command);
      container
          .get("env")
          .forEach(
              each ->
                  builder.environment().put(each.get("name").asText(), each.get("value").asText()));
      Path log = directory.resolve("log");
      Process process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
      try {
        for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
          JsonNode get = container.get(probe).get("httpGet");
          assertThat(get.get("port")).isEqualTo(container.at("/ports/0/name"));
          // Not 127.0.0.1, which would answer without the Deployment's --bind too.
          awaitCondition()
              .ignoreExceptions()
              .until(
                  () ->
                      SpoorProcess.sendRequest(
                                  "GET", "http://127.0.0.2:" + port + get.get("path").asText())
                              .statusCode()
                          == 200);
        }
        source.execute("insert into item values (2)");
        TableAssertions.awaitEqual(source, target);
        process.destroy();
        assertThat(process.onExit().join().exitValue()).isZero();
        assertThat(Files.readAllLines(log))
            .isNotEmpty()
            .allMatch(line -> Json.parse(line).get("level").asText().equals("INFO"));
      } finally {
        process.destroyForcibly();
      }
    }
  }

  private static Map<String, Map<String, String>> readConfigMaps() throws IOException {
    Map<String, Map<String, String>> maps = new HashMap<>();
    for (JsonNode map :
        YAML.readTree(CliFixture.readProjectFile("k8s/base/kustomization.yaml"))
            .get("configMapGenerator")) {
      Map<String, String> files = new HashMap<>();
      map.get("files")
          .forEach(
              file ->
                  files.put(
                      Path.of(file.asText()).getFileName().toString(),
                      CliFixture.readProjectFile("k8s/base/" + file.asText())));
      maps.put(map.get("name").asText(), files);
    }
    return maps;
  }

  /** As the kubelet does it: each key is a link into a hidden directory. */
  private void mountVolume(JsonNode mount, Map<String, String> files) throws IOException {
    Path location = resolveInContainer(mount.get("mountPath"));
    if (mount.has("subPath")) {
      Files.createDirectories(location.getParent());
      Files.writeString(location, files.get(mount.get("subPath").asText()));
      return;
    }
    Path data = Files.createDirectories(location.resolve("..data"));
    for (Map.Entry<String, String> file : files.entrySet()) {
      Files.createSymbolicLink(
          location.resolve(file.getKey()),
          Files.writeString(data.resolve(file.getKey()), file.getValue()));
    }
  }

  private Path resolveInContainer(JsonNode path) {
    return Path.of(directory + path.asText());
  }
}
