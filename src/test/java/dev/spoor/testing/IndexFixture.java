package dev.spoor.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** The indexes under one prefix of a search server, read without any of spoor's code. */
public final class IndexFixture implements AutoCloseable {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
          .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES)
          .build();

  public final String prefix = "t" + UUID.randomUUID().toString().substring(0, 8) + "_";
  public final int port;

  IndexFixture(int port) {
    this.port = port;
  }

  /** Parses JSON, which may have single quotes. */
  public static JsonNode parseJson(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(text, e);
    }
  }

  public String getAddress() {
    return getAddress(port);
  }

  /** Returns the address with another port, such as a proxy's. */
  public String getAddress(int proxyPort) {
    return "http://127.0.0.1:" + proxyPort + "/" + prefix;
  }

  /**
   * Sends a request and asserts success. {@code ~} in {@code path} and {@code body} is the prefix.
   */
  public JsonNode sendRequest(String method, String path, String body) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path.replace("~", prefix)))
            .header("Content-Type", "application/json")
            .method(
                method,
                HttpRequest.BodyPublishers.ofString(
                    body.isEmpty() ? "" : parseJson(body.replace("~", prefix)).toString()))
            .build();
    HttpResponse<String> response =
        SearchServer.HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    assertThat(response.statusCode()).as(response.body()).isLessThan(300);
    return parseJson(response.body());
  }

  /** Returns the documents that a search of {@code alias} finds, by id. */
  public Map<String, JsonNode> readDocuments(String alias) {
    return searchDocuments(alias, "{'match_all': {}}");
  }

  public Map<String, JsonNode> searchDocuments(String alias, String query) {
    sendRequest("POST", "/~" + alias + "/_refresh", "");
    return sendRequest("POST", "/~" + alias + "/_search", "{'size': 10000, 'query': " + query + "}")
        .at("/hits/hits")
        .valueStream()
        .collect(
            toMap(
                hit -> hit.path("_id").asText(),
                hit -> hit.path("_source"),
                (a, b) -> a,
                TreeMap::new));
  }

  public long countDocuments(String alias) {
    sendRequest("POST", "/~" + alias + "/_refresh", "");
    return sendRequest("GET", "/~" + alias + "/_count", "").path("count").asLong();
  }

  /** Lists the indexes whose names start with {@code namePrefix}, without {@link #prefix}. */
  public List<String> listIndexNames(String namePrefix) {
    return sendRequest("GET", "/~" + namePrefix + "*/_settings?expand_wildcards=all", "")
        .propertyStream()
        .map(index -> index.getKey().substring(prefix.length()))
        .sorted()
        .toList();
  }

  @Override
  public void close() {
    listIndexNames("")
        .forEach(index -> sendRequest("DELETE", "/~" + URLEncoder.encode(index, UTF_8), ""));
  }
}
