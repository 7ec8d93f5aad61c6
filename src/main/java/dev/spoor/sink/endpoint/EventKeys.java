package dev.spoor.sink.endpoint;

import dev.spoor.model.Column;
import dev.spoor.model.Key;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Gives equal keys one form. */
final class EventKeys {
  private EventKeys() {}

  /** Gives equal numbers one form, so that 1.0 and 1.00 reach the same Kafka partition. */
  static Key toEventKey(Key key) {
    return mapValues(
        key,
        (index, value) -> {
          if (value instanceof BigDecimal decimal) {
            BigDecimal stripped = decimal.stripTrailingZeros();
            boolean isLong =
                stripped.scale() <= 0 && stripped.toBigInteger().bitLength() < Long.SIZE;
            return isLong ? (Object) stripped.longValue() : stripped;
          }
          return value instanceof Double number && number == 0 ? (Object) 0.0 : value;
        });
  }

  /** Also strips padding, since a log may give a key without the padding that its row has. */
  static Key normalizeKey(Key key, List<Column> keyFields) {
    return mapValues(
        toEventKey(key),
        (index, value) ->
            value instanceof String text && keyFields.get(index).type().padded()
                ? StringUtils.stripEnd(text, " ")
                : value);
  }

  /** Returns {@code key} itself if all its values are integers, as most are. */
  private static Key mapValues(Key key, BiFunction<Integer, Object, Object> mapper) {
    @Nullable Object[] values = key.values();
    for (int i = 0; i < values.length; i++) {
      Object value = values[i];
      if (value != null && !(value instanceof Long)) {
        values = values.clone();
        values[i] = mapper.apply(i, value);
      }
    }
    return values == key.values() ? key : new Key(values);
  }
}
