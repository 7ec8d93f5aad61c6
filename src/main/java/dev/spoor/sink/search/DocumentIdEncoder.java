package dev.spoor.sink.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.spoor.model.Column;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Json;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Key;
import dev.spoor.model.RowCodec;
import dev.spoor.model.TypeCategory;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** Encodes a key as a document id: injective, never empty, and at most 512 bytes long. */
record DocumentIdEncoder(List<Column> keyColumns) {
  private static final int MAX_BYTES = 512;
  private static final String HASH_PREFIX = "sha256:";
  private static final String OPAQUE_PREFIX = "id ";
  private static final Pattern NUMBER = Pattern.compile("-?(\\d+(\\.\\d+)?(E-?\\d+)?|Infinity)");

  /** Creates the key of a document whose key fields do not encode to its {@code id}. */
  Key createOpaqueKey(String id) {
    InvalidValue value = new InvalidValue(OPAQUE_PREFIX + id);
    return new Key(Collections.nCopies(keyColumns.size(), value).toArray());
  }

  /**
   * Encodes one value as itself, several as a JSON array, and an ambiguous or long key as a hash.
   */
  String encodeKey(Key key) {
    Object first = key.get(0);
    if (first instanceof Long number
        && keyColumns.size() == 1
        && keyColumns.get(0).getCategory() == TypeCategory.INTEGER) {
      return number.toString();
    } else if (first instanceof InvalidValue value && value.reason().startsWith(OPAQUE_PREFIX)) {
      return value.reason().substring(OPAQUE_PREFIX.length());
    }
    String id = "";
    if (IntStream.range(0, keyColumns.size())
        .allMatch(i -> isUnambiguous(key.get(i), keyColumns.get(i)))) {
      String json =
          IntStream.range(0, keyColumns.size())
              .mapToObj(i -> JsonRowSerializer.serialize(key.get(i), keyColumns.get(i)))
              .collect(joining(","));
      id = keyColumns.size() > 1 ? "[" + json + "]" : json;
      id = id.startsWith("\"") ? Json.parse(id).asText() : id;
    }
    return id.isEmpty() || id.getBytes(UTF_8).length > MAX_BYTES || id.startsWith(HASH_PREFIX)
        ? HASH_PREFIX + DigestUtils.sha256Hex(RowCodec.encodeValues(key.values()))
        : id;
  }

  /** In SQLite one column can hold 1, '1' and bytes whose base64 is another row's text. */
  private static boolean isUnambiguous(@Nullable Object value, Column column) {
    TypeCategory category = column.getCategory();
    if (value == null || value instanceof InvalidValue || category == TypeCategory.JSON) {
      return false;
    } else if (category == TypeCategory.ANY && value instanceof String text) {
      return !NUMBER.matcher(text).matches();
    }
    return category.isBytes() == (value instanceof byte[]);
  }
}
