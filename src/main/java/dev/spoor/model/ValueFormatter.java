package dev.spoor.model;

import com.fasterxml.jackson.databind.node.ContainerNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Formats values as text, and normalizes the values that a user's route returns. */
public final class ValueFormatter {
  private ValueFormatter() {}

  /** Formats {@code value}, which must not be a byte array, without loss. */
  public static String formatExact(Object value) {
    return value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
  }

  /** Formats {@code value} on one line of at most 80 characters. */
  public static String formatForMessage(@Nullable Object value) {
    if (value == null) {
      return "null";
    }
    String text =
        value instanceof byte[] bytes ? "0x" + HexFormat.of().formatHex(bytes) : formatExact(value);
    return toSingleLine(StringUtils.abbreviate(text, 80));
  }

  public static String toSingleLine(String text) {
    return text.chars().noneMatch(Character::isISOControl)
        ? text
        : text.replaceAll("(?:(?<! ) ++)?\\p{Cntrl}[\\p{Cntrl} ]*+", " ");
  }

  public static Map<String, @Nullable Object> toMap(List<String> columns, Row row) {
    Map<String, @Nullable Object> map = new LinkedHashMap<>();
    @Nullable Object[] values = row.values();
    for (int i = 0; i < values.length; i++) {
      map.put(columns.get(i), values[i]);
    }
    return map;
  }

  /** Whether {@code value} is a map, a collection, or an array other than a byte array. */
  public static boolean isStructured(@Nullable Object value) {
    return value instanceof Map
        || value instanceof Collection
        || value instanceof ContainerNode
        || (value != null && value.getClass().isArray() && !(value instanceof byte[]));
  }

  /** Whether {@code value} is a map, or contains one at any depth. */
  public static boolean containsMap(@Nullable Object value) {
    return value instanceof Map
        || value instanceof ObjectNode
        || (isStructured(value)
            && listElements(value).stream().anyMatch(ValueFormatter::containsMap));
  }

  private static List<@Nullable Object> listElements(@Nullable Object listOrArray) {
    List<@Nullable Object> elements = new ArrayList<>();
    if (listOrArray instanceof Iterable<?> iterable) {
      iterable.forEach(elements::add);
    } else if (listOrArray != null) {
      for (int i = 0; i < Array.getLength(listOrArray); i++) {
        elements.add(Array.get(listOrArray, i));
      }
    }
    return elements;
  }

  /** Jackson has no serializer for {@code java.time}, so nested dates and times become text. */
  private static Object convertToJsonTree(Object value) {
    if (value instanceof Map<?, ?> map) {
      Map<Object, @Nullable Object> converted = new LinkedHashMap<>();
      map.forEach(
          (key, element) ->
              converted.put(
                  String.valueOf(key), element == null ? null : convertToJsonTree(element)));
      return converted;
    } else if (isStructured(value) && !(value instanceof ContainerNode)) {
      List<@Nullable Object> converted = listElements(value);
      converted.replaceAll(element -> element == null ? null : convertToJsonTree(element));
      return converted;
    }
    return value instanceof TemporalAccessor ? value.toString() : value;
  }

  /** Converts any Java value to one of the classes that {@link TypeCategory} lists. */
  public static @Nullable Object normalizeValue(@Nullable Object value) {
    if (value == null
        || value instanceof String
        || value instanceof Long
        || value instanceof Double
        || value instanceof BigDecimal
        || value instanceof Boolean
        || value instanceof byte[]
        || value instanceof Float
        || value instanceof InvalidValue) {
      return value;
    } else if (value instanceof Integer || value instanceof Short || value instanceof Byte) {
      return ((Number) value).longValue();
    } else if (value instanceof BigInteger number) {
      return new BigDecimal(number);
    } else if (isStructured(value)) {
      return Json.write(convertToJsonTree(value));
    }
    return value.getClass() == java.util.Date.class
        ? ((java.util.Date) value).toInstant().toString()
        : value.toString();
  }
}
