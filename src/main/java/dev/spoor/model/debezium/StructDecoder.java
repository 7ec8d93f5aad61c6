package dev.spoor.model.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.ValueFormatter;
import dev.spoor.model.partition.RecordSchema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the struct of a row or a key. */
public final class StructDecoder {
  private final RecordSchema schema;
  private final FieldDecoder[] decoders;
  private final SerializedString[] names;
  private final Map<String, Integer> indexes = new HashMap<>();

  StructDecoder(JsonNode struct, DecodedTypes types, boolean isKey) {
    JsonNode fields = struct.path("fields");
    if (!struct.path("type").asText().equals("struct") || !fields.isArray() || fields.isEmpty()) {
      throw new ValueConversionException(
          "the schema of the " + (isKey ? "key" : "row") + " is not a struct with fields");
    }
    decoders = new FieldDecoder[fields.size()];
    names = new SerializedString[fields.size()];
    List<RecordSchema.Field> columns = new ArrayList<>();
    for (int i = 0; i < decoders.length; i++) {
      String name = fields.get(i).path("field").asText();
      if (indexes.put(name, i) != null) {
        throw new ValueConversionException(
            "the schema repeats the field " + ValueFormatter.formatForMessage(name));
      }
      decoders[i] = FieldDecoder.forSchema(fields.get(i), types);
      names[i] = new SerializedString(name);
      columns.add(RecordSchema.Field.of(name, decoders[i].type()));
    }
    schema =
        new RecordSchema(
            List.copyOf(columns),
            isKey ? columns.stream().map(RecordSchema.Field::name).toList() : List.of());
  }

  /** Throws {@link ValueConversionException} unless {@code schema} is that of a struct. */
  public static StructDecoder forKey(JsonNode schema) {
    return new StructDecoder(schema, new DecodedTypes(""), true);
  }

  public RecordSchema getSchema() {
    return schema;
  }

  /** Reads the object at the parser's current token. A field that it lacks is null. */
  public @Nullable Object[] readValues(JsonParser parser) throws IOException {
    if (!parser.isExpectedStartObjectToken()) {
      throw new ValueConversionException("a row or a key is not a JSON object");
    }
    @Nullable Object[] values = new Object[decoders.length];
    for (int index = 0; ; index++) {
      // Fields nearly always have the schema's order, in which a name needs no lookup.
      if (!parser.nextFieldName(names[index % names.length])) {
        if (parser.hasToken(JsonToken.END_OBJECT)) {
          return values;
        }
        index = findIndex(parser.currentName());
      }
      index %= names.length;
      parser.nextToken();
      values[index] = decoders[index].decodeValue(parser);
    }
  }

  private int findIndex(String name) {
    Integer index = indexes.get(name);
    if (index == null) {
      throw new ValueConversionException(
          "the schema lacks the field " + ValueFormatter.formatForMessage(name));
    }
    return index;
  }
}
