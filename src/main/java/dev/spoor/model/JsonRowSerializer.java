package dev.spoor.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** Writes rows as JSON objects on one line, with every value exact. */
public final class JsonRowSerializer {
  /** The field names that search servers reserve at the root of a document. */
  private static final Pattern RESERVED_NAMES =
      Pattern.compile(
          "_(id|index|type|source|routing|version|seq_no|primary_term|field_names|ignored|ignored_source"
              + "|nested_path|data_stream_timestamp|doc_count|tier|feature|size|tsid|ts_routing_hash"
              + "|index_mode|inference_fields|recovery_source|recovery_source_size|tombstone)");

  private final List<Column> columns;
  private final List<String> fieldNames;
  private final byte[][] fieldPrefixes;

  /** If {@code isRoot} is true, the objects are whole documents, not nested objects. */
  public JsonRowSerializer(List<Column> columns, boolean isRoot) {
    this(columns, resolveFieldNames(Column.listNames(columns), isRoot));
  }

  /** Creates a serializer whose fields have exactly the names of {@code columns}. */
  public JsonRowSerializer(List<Column> columns) {
    this(columns, Column.listNames(columns));
  }

  private JsonRowSerializer(List<Column> columns, List<String> fieldNames) {
    this.columns = columns;
    this.fieldNames = fieldNames;
    this.fieldPrefixes =
        IntStream.range(0, fieldNames.size())
            .mapToObj(i -> (i == 0 ? "" : ",") + Json.write(fieldNames.get(i)) + ":")
            .map(Utf8::encodeText)
            .toArray(byte[][]::new);
  }

  /** Returns each column's field name, which differs only if a search server requires it. */
  public List<String> getFieldNames() {
    return fieldNames;
  }

  /**
   * Serializes one row, with {@code buffer} as scratch space.
   *
   * @throws ValueConversionException with the column's name, if a value has no exact JSON form
   */
  public byte[] serializeRow(Row row, JsonBuffer buffer) {
    return writeRow(row, buffer).toByteArray();
  }

  /** Like {@link #serializeRow}, for JSON that becomes a value of another row. */
  public String serialize(@Nullable Object[] values, JsonBuffer buffer) {
    return writeRow(Row.of(values), buffer).toString();
  }

  public static String serialize(@Nullable Object value, Column column) {
    JsonBuffer out = new JsonBuffer();
    appendValue(out, value, column);
    return out.toString();
  }

  /** Returns the {@link JsonDigest} of the serialized {@code value}, without a copy of a text. */
  public static long hashValue(@Nullable Object value, Column column) {
    if (value instanceof byte[] bytes) {
      return JsonDigest.hashString(Base64.getEncoder().encodeToString(bytes));
    } else if (value instanceof String text && column.getCategory() == TypeCategory.JSON) {
      JsonScanner.validate(text);
      return JsonDigest.hashJson(text);
    }
    return value instanceof String text && !isIsoTimestamp(column)
        ? JsonDigest.hashString(text)
        : JsonDigest.hashJson(serialize(value, column));
  }

  /** Ignores the values after the last column. */
  private JsonBuffer writeRow(Row row, JsonBuffer out) {
    out.clear();
    out.append('{');
    row.visitValues(
        new Row.Visitor() {
          @Override
          public void visitValue(int index, @Nullable Object value) {
            if (index < fieldPrefixes.length) {
              out.append(fieldPrefixes[index]);
              try {
                appendValue(out, value, columns.get(index));
              } catch (ValueConversionException e) {
                throw e.withColumn(columns.get(index).name());
              }
            }
          }

          @Override
          public void visitText(int index, byte[] bytes, int start, int end) {
            if (index < fieldPrefixes.length
                && columns.get(index).getCategory() == TypeCategory.TEXT) {
              out.append(fieldPrefixes[index]);
              out.appendQuoted(bytes, start, end);
            } else {
              visitValue(index, new String(bytes, start, end - start, UTF_8));
            }
          }
        });
    out.append('}');
    return out;
  }

  /** Converts {@code node} to a value of the key {@code column}, as far as JSON allows. */
  public static @Nullable Object parseKeyValue(JsonNode node, Column column) {
    TypeCategory category = column.getCategory();
    try {
      if (node.isTextual()) {
        String text = node.textValue();
        return category.isBytes()
            ? Base64.getDecoder().decode(text)
            : isIsoTimestamp(column) ? text.replace('T', ' ') : text;
      } else if (!node.isNumber()) {
        return node.isBoolean() ? node.booleanValue() : null;
      }
      return switch (category) {
        case DECIMAL -> node.decimalValue();
        case FLOAT -> Float.valueOf(node.asText());
        case DOUBLE -> node.doubleValue();
        default ->
            node.isIntegralNumber() && node.canConvertToLong()
                ? (Object) node.longValue()
                : (Object) node.doubleValue();
      };
    } catch (IllegalArgumentException notBase64) {
      return node.asText();
    }
  }

  private static void appendValue(JsonBuffer out, @Nullable Object value, Column column) {
    if (value instanceof String text) {
      if (column.getCategory() == TypeCategory.JSON) {
        boolean isAssembled =
            !column.nestedColumns().isEmpty() && !column.type().declared().isEmpty();
        out.append(isAssembled ? text : validateJson(text));
      } else {
        byte[] bytes = Utf8.encodeText(text);
        if (isIsoTimestamp(column) && text.indexOf(' ') == 10 && text.charAt(4) == '-') {
          bytes[ArrayUtils.indexOf(bytes, (byte) ' ')] = 'T';
        }
        out.appendQuoted(bytes, 0, bytes.length);
      }
    } else if (value instanceof Long number) {
      if (column.getCategory() == TypeCategory.BOOLEAN && (number == 0 || number == 1)) {
        out.append(Boolean.toString(number == 1));
      } else {
        out.append(number.longValue());
      }
    } else if (value instanceof Double || value instanceof Float) {
      String text = ValueConverter.formatShortest((Number) value);
      out.append(Double.isFinite(((Number) value).doubleValue()) ? text : '"' + text + '"');
    } else if (value instanceof byte[] bytes) {
      byte[] encoded = Base64.getEncoder().encode(bytes);
      out.appendQuoted(encoded, 0, encoded.length);
    } else if (value instanceof InvalidValue invalid) {
      throw new ValueConversionException(invalid.reason());
    } else {
      out.append(value == null ? "null" : ValueFormatter.formatExact(value));
    }
  }

  /** SQLite has no timestamp type: its values are the application's text, and stay unchanged. */
  private static boolean isIsoTimestamp(Column column) {
    return (column.getCategory() == TypeCategory.TIMESTAMP
            || column.getCategory() == TypeCategory.INSTANT)
        && !column.type().dialectName().equals("sqlite");
  }

  /** Returns {@code json} on one line. In valid JSON, a line break occurs only between tokens. */
  private static String validateJson(String json) {
    JsonScanner.validate(json);
    return json.replace('\n', ' ').replace('\r', ' ');
  }

  /** A dotted name is a path: no segment may be blank, and no prefix may be another field. */
  private static List<String> resolveFieldNames(List<String> columns, boolean isRoot) {
    Set<String> usedNames = new HashSet<>(columns);
    List<String> fieldNames = new ArrayList<>();
    for (String column : columns) {
      String[] segments = column.split("\\.", -1);
      boolean isInvalid =
          Stream.of(segments).anyMatch(String::isBlank)
              || (isRoot && RESERVED_NAMES.matcher(segments[0]).matches())
              || (segments.length > 1
                  && columns.stream().anyMatch(other -> column.startsWith(other + ".")));
      String name = isInvalid ? column.replace('.', '_') : column;
      while (isInvalid
          && (name.isBlank() || RESERVED_NAMES.matcher(name).matches() || !usedNames.add(name))) {
        name += "_";
      }
      fieldNames.add(name);
    }
    return fieldNames;
  }
}
