package dev.spoor.production;

import static dev.spoor.production.SpoorProcess.awaitCondition;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** A headless Chromium with one page, driven through its DevTools protocol. */
final class Browser implements AutoCloseable, WebSocket.Listener {
  /** It may resolve no name, so it reaches only the loopback address. */
  private static final List<String> OPTIONS =
      List.of(
          "--headless",
          "--disable-gpu",
          "--disable-quic",
          "--no-first-run",
          "--disable-background-networking",
          "--disable-component-update",
          "--disable-sync",
          "--ignore-certificate-errors",
          "--remote-debugging-port=0",
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");

  private final Process process;
  private final WebSocket socket;
  private final StringBuilder partialMessage = new StringBuilder();
  private final Map<Integer, CompletableFuture<JsonNode>> responses = new ConcurrentHashMap<>();
  private String sessionId = "";

  /** Skips the test if Chromium is not installed. */
  Browser(Path profileDirectory) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                ExternalPrograms.requireProgram("chromium"),
                "--user-data-dir=" + profileDirectory));
    command.addAll(OPTIONS);
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox");
    }
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      List<String> address =
          awaitCondition()
              .ignoreExceptions()
              .until(
                  () -> Files.readAllLines(profileDirectory.resolve("DevToolsActivePort")),
                  lines -> lines.size() == 2);
      URI uri = URI.create("ws://127.0.0.1:" + String.join("", address));
      socket = HttpClient.newHttpClient().newWebSocketBuilder().buildAsync(uri, this).join();
      String targetId =
          sendCommand("Target.createTarget", Map.of("url", "about:blank")).get("targetId").asText();
      sessionId =
          sendCommand("Target.attachToTarget", Map.of("targetId", targetId, "flatten", true))
              .get("sessionId")
              .asText();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  void openPage(String url) {
    sendCommand("Page.navigate", Map.of("url", url));
  }

  /** Returns the value of the JavaScript {@code expression} as text, or empty if it throws. */
  String evaluate(String expression) {
    return sendCommand("Runtime.evaluate", Map.of("expression", expression))
        .at("/result/value")
        .asText();
  }

  /** Returns the visible text of the page. */
  String readText() {
    return evaluate("document.body.innerText");
  }

  private JsonNode sendCommand(String method, Map<String, Object> parameters) {
    int id = responses.size();
    CompletableFuture<JsonNode> response = new CompletableFuture<>();
    responses.put(id, response);
    Map<String, Object> message =
        Map.of("id", id, "sessionId", sessionId, "method", method, "params", parameters);
    socket.sendText(Json.write(message), true).join();
    return response.orTimeout(90, TimeUnit.SECONDS).join();
  }

  @Override
  public CompletionStage<?> onText(WebSocket webSocket, CharSequence text, boolean last) {
    partialMessage.append(text);
    if (last) {
      JsonNode message = Json.parse(partialMessage.toString());
      partialMessage.setLength(0);
      if (message.has("id")) {
        responses.get(message.get("id").asInt()).complete(message.path("result"));
      }
    }
    return WebSocket.Listener.super.onText(webSocket, text, last);
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly().onExit().join();
  }
}
