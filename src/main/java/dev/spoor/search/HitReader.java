package dev.spoor.search;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spoor.model.JsonDigest;
import java.io.IOException;
import java.util.Collection;

/** Reads one document of a response, with its {@code _id} and {@code _source}. */
@FunctionalInterface
public interface HitReader {
  HitReader WHOLE = JsonParser::readValueAsTree;

  /** Reads from the current token, which starts the hit's object, to the end of that object. */
  JsonNode readHit(JsonParser json) throws IOException;

  /**
   * Returns a reader that replaces each field of {@code _source} with its {@link JsonDigest}, apart
   * from {@code keptFields}. A tree would take many times the size of a document.
   */
  static HitReader hashingFields(Collection<String> keptFields) {
    return json -> {
      ObjectNode hit = JsonNodeFactory.instance.objectNode();
      for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
        boolean isSource = json.nextToken() == JsonToken.START_OBJECT && name.equals("_source");
        hit.set(name, isSource ? readSource(json, keptFields) : json.readValueAsTree());
      }
      return hit;
    };
  }

  private static JsonNode readSource(JsonParser json, Collection<String> keptFields)
      throws IOException {
    ObjectNode source = JsonNodeFactory.instance.objectNode();
    for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
      json.nextToken();
      if (keptFields.contains(name)) {
        source.set(name, json.readValueAsTree());
      } else {
        source.put(name, JsonDigest.hashValue(json));
      }
    }
    return source;
  }
}
