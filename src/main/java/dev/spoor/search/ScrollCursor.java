package dev.spoor.search;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.error.DataStoreException;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.http.HttpEntity;
import org.apache.http.HttpResponse;
import org.apache.http.entity.ContentType;
import org.apache.http.entity.InputStreamEntity;
import org.apache.http.nio.ContentDecoder;
import org.apache.http.nio.IOControl;
import org.apache.http.nio.protocol.AbstractAsyncResponseConsumer;
import org.apache.http.protocol.HttpContext;
import org.elasticsearch.client.Request;
import org.elasticsearch.client.RequestOptions;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Reads a snapshot of an index, with one document in memory at a time. */
public final class ScrollCursor implements AutoCloseable {
  public static final int PAGE_SIZE = 1000;
  private static final String KEEP_ALIVE = "30m";
  private static final String SCROLL_PATH = "/_search/scroll";

  private final SearchClient client;
  private final HitReader reader;
  private final Consumer<JsonNode> consumer;
  private String scrollId = "";
  private long totalHits = -1;
  private long readHits;

  private interface TokenHandler {
    void handleToken(JsonParser json) throws IOException;
  }

  /** Opens the snapshot, and passes the hits of the first page to {@code consumer}. */
  public ScrollCursor(
      SearchClient client,
      String index,
      Object query,
      int size,
      HitReader reader,
      Consumer<JsonNode> consumer) {
    this.client = client;
    this.reader = reader;
    this.consumer = consumer;
    client.refreshIndex(index);
    readPage(
        client.toSearchPath(index) + "&scroll=" + KEEP_ALIVE,
        Map.of("size", size, "sort", List.of("_doc"), "track_total_hits", true, "query", query));
  }

  public static void scanAll(
      SearchClient client, String index, Object query, Consumer<JsonNode> consumer) {
    scanAll(client, index, query, HitReader.WHOLE, consumer);
  }

  public static void scanAll(
      SearchClient client,
      String index,
      Object query,
      HitReader reader,
      Consumer<JsonNode> consumer) {
    try (ScrollCursor cursor =
        new ScrollCursor(client, index, query, PAGE_SIZE, reader, consumer)) {
      while (!cursor.isDone()) {
        cursor.readNextPage();
      }
    }
  }

  /** Passes each document that has one of the {@code ids} to {@code consumer}. */
  public static void fetchDocuments(
      SearchClient client, String index, List<String> ids, Consumer<JsonNode> consumer) {
    fetchDocuments(client, index, ids, HitReader.WHOLE, consumer);
  }

  public static void fetchDocuments(
      SearchClient client,
      String index,
      List<String> ids,
      HitReader reader,
      Consumer<JsonNode> consumer) {
    TokenHandler handler =
        json -> {
          if (json.isExpectedStartObjectToken() && json.getParsingContext().getParent().inArray()) {
            JsonNode document = reader.readHit(json);
            if (document.has("error")) {
              throw client.toException(ResponseStatus.parseError(503, document.path("error")));
            } else if (document.path("found").asBoolean()) {
              consumer.accept(document);
            }
          }
        };
    streamResponse(client, SearchClient.toPath(index) + "/_mget", Map.of("ids", ids), handler);
  }

  public boolean isDone() {
    return readHits >= totalHits;
  }

  /** Passes one more page to the consumer, which also renews the scroll's keep-alive. */
  public void readNextPage() {
    long previousHits = readHits;
    readPage(SCROLL_PATH, Map.of("scroll", KEEP_ALIVE, "scroll_id", scrollId));
    if (readHits == previousHits) {
      throw client.createError(503, "a shard failed while its documents were read");
    }
  }

  private void readPage(String path, Object body) {
    streamResponse(client, path, body, this::readPageToken);
    if (isDone()) {
      close();
    }
  }

  private void readPageToken(JsonParser json) throws IOException {
    if (json.hasToken(JsonToken.START_OBJECT) || json.hasToken(JsonToken.VALUE_STRING)) {
      String pointer = json.getParsingContext().pathAsPointer().toString();
      if (pointer.equals("/_scroll_id")) {
        scrollId = json.getText();
      } else if (pointer.equals("/hits/total") && totalHits < 0) {
        totalHits = json.<JsonNode>readValueAsTree().path("value").asLong();
      } else if (pointer.startsWith("/hits/hits/")) {
        readHits++;
        consumer.accept(reader.readHit(json));
      }
    }
  }

  private static void streamResponse(
      SearchClient client, String path, Object body, TokenHandler handler) {
    Request request = SearchClient.createRequest("POST", path, body);
    RequestOptions.Builder options = RequestOptions.DEFAULT.toBuilder();
    options.setHttpAsyncResponseConsumerFactory(FileResponseConsumer::new);
    request.setOptions(options);
    HttpEntity entity = client.sendWithRetry(request, status -> false).orElseThrow().getEntity();
    try (InputStream in = entity.getContent();
        JsonParser json = Json.createParser(in)) {
      while (json.nextToken() != null) {
        handler.handleToken(json);
      }
    } catch (IOException e) {
      throw client.toException(e);
    }
  }

  @Override
  public void close() {
    if (!scrollId.isEmpty()) {
      try {
        client.sendOnce(
            SearchClient.createRequest("DELETE", SCROLL_PATH, Map.of("scroll_id", scrollId)));
      } catch (DataStoreException | ResponseStatus.RequestFailedException e) {
        LoggerFactory.getLogger(ScrollCursor.class).debug("cannot clear a scroll; it expires", e);
      }
      scrollId = "";
    }
  }

  /** Writes a response to a temporary file, since the size of a page in bytes is unbounded. */
  private static final class FileResponseConsumer
      extends AbstractAsyncResponseConsumer<HttpResponse> {
    private final ByteBuffer buffer = ByteBuffer.allocate(64 << 10);
    private final FileChannel file = SpillableRowBuffer.openTemporaryFile();
    private @Nullable HttpResponse response;

    @Override
    protected void onResponseReceived(HttpResponse response) {
      this.response = response;
    }

    @Override
    protected void onEntityEnclosed(HttpEntity entity, @Nullable ContentType type) {}

    @Override
    protected void onContentReceived(ContentDecoder decoder, IOControl control) throws IOException {
      while (decoder.read(buffer.clear()) > 0) {
        for (buffer.flip(); buffer.hasRemaining(); ) {
          file.write(buffer);
        }
      }
    }

    @Override
    protected HttpResponse buildResult(HttpContext context) throws IOException {
      InputStream content = Channels.newInputStream(file.position(0));
      requireNonNull(response).setEntity(new InputStreamEntity(content));
      return response;
    }

    @Override
    protected void releaseResources() {
      // After a success, closing the entity's stream closes the file.
      if (getResult() == null) {
        try {
          file.close();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }
}
