package dev.spoor.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.http.entity.ContentType;
import org.apache.http.nio.entity.NByteArrayEntity;
import org.elasticsearch.client.Request;
import org.elasticsearch.client.Response;

/** Sends bulk requests through the low-level client, which accepts any server. */
public record RestBulkTransport(SearchClient client) implements BulkTransport {
  static final String ENDPOINT = "/_bulk?require_alias=true";
  static final String RESPONSE_FILTER = "&filter_path=items.*.status,items.*.error";

  private static final ContentType NDJSON = ContentType.create("application/x-ndjson");
  private static final byte[] NEWLINE = {'\n'};
  private static final byte[] INDEX_PREFIX = "{\"index\":{\"_id\":\"".getBytes(UTF_8);
  private static final byte[] DELETE_PREFIX = "{\"delete\":{\"_id\":\"".getBytes(UTF_8);
  private static final byte[] UPDATE_PREFIX = "{\"update\":{\"_id\":\"".getBytes(UTF_8);
  private static final byte[] UNVERSIONED_SUFFIX = "\"}}\n".getBytes(UTF_8);

  @Override
  public List<ResponseStatus> sendBulk(String alias, long version, List<BulkItem> items) {
    byte[] versionSuffix =
        ("\",\"version_type\":\"external_gte\",\"version\":" + version + "}}\n").getBytes(UTF_8);
    List<byte[]> chunks = new ArrayList<>(5 * items.size());
    for (BulkItem item : items) {
      chunks.add(
          switch (item.type()) {
            case INDEX -> INDEX_PREFIX;
            case DELETE -> DELETE_PREFIX;
            case NOOP_UPDATE -> UPDATE_PREFIX;
          });
      chunks.add(JsonStringEncoder.getInstance().quoteAsUTF8(item.id()));
      chunks.add(item.type() == OperationType.NOOP_UPDATE ? UNVERSIONED_SUFFIX : versionSuffix);
      if (item.type() != OperationType.DELETE) {
        chunks.add(item.body());
        chunks.add(NEWLINE);
      }
    }
    ByteBuffer body = ByteBuffer.allocate(chunks.stream().mapToInt(chunk -> chunk.length).sum());
    chunks.forEach(body::put);
    Request request = new Request("POST", SearchClient.toPath(alias) + ENDPOINT + RESPONSE_FILTER);
    request.setEntity(new NByteArrayEntity(body.array(), NDJSON));
    return parseStatuses(client.sendOnce(request));
  }

  private List<ResponseStatus> parseStatuses(Response response) {
    List<ResponseStatus> statuses = new ArrayList<>();
    try (JsonParser json = Json.createParser(response.getEntity().getContent())) {
      int code = 0;
      JsonNode error = null;
      for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
        if (token == JsonToken.VALUE_NUMBER_INT && "status".equals(json.currentName())) {
          code = json.getIntValue();
        } else if (token != JsonToken.FIELD_NAME && "error".equals(json.currentName())) {
          error = json.readValueAsTree();
        } else if (token == JsonToken.END_OBJECT && json.getParsingContext().inArray()) {
          statuses.add(error == null ? ResponseStatus.OK : ResponseStatus.parseError(code, error));
          error = null;
        }
      }
    } catch (JsonProcessingException e) {
      throw client.createNotJsonError();
    } catch (IOException e) {
      throw client.toException(e);
    }
    return statuses;
  }
}
