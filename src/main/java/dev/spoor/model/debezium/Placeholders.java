package dev.spoor.model.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.model.partition.ArrayValue;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Recognizes what Debezium sends in place of an unavailable value, in each type. */
final class Placeholders {
  static final String TEXT = "__debezium_unavailable_value";

  private static final byte[] BYTES = TEXT.getBytes(UTF_8);

  /** The forms for text, an hstore, a UUID, and bytes under each {@code binary.handling.mode}. */
  private static final List<String> TEXT_FORMS =
      List.of(
          TEXT,
          "{\"" + TEXT + "\":\"" + TEXT + "\"}",
          UUID.nameUUIDFromBytes(BYTES).toString(),
          Base64.getEncoder().encodeToString(BYTES),
          HexFormat.of().formatHex(BYTES));

  private Placeholders() {}

  static boolean isPlaceholder(@Nullable Object value) {
    if (value instanceof String text) {
      return text.length() >= TEXT.length() && TEXT_FORMS.contains(text);
    } else if (value instanceof ArrayValue array) {
      List<@Nullable Object> elements = array.elements();
      return elements.size() == 1
          ? isPlaceholder(elements.get(0))
          : elements.size() == BYTES.length
              && IntStream.range(0, BYTES.length).allMatch(i -> encodesByte(array, i));
    }
    return value instanceof byte[] bytes && Arrays.equals(bytes, BYTES);
  }

  /** An array of numbers, dates or times has one element for each byte of the placeholder. */
  private static boolean encodesByte(ArrayValue array, int index) {
    Object element = array.elements().get(index);
    byte expected = BYTES[index];
    if (element instanceof Number number) {
      return number.doubleValue() == expected;
    }
    return array.elementType().category().isTemporal()
        && (DebeziumTimes.formatDate(expected).equals(element)
            || LongStream.of(1000, 1_000_000)
                .anyMatch(
                    unit ->
                        DebeziumTimes.formatTime(expected, unit).equals(element)
                            || DebeziumTimes.formatTimestamp(expected, unit).equals(element)));
  }
}
