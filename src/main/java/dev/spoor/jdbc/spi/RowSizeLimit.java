package dev.spoor.jdbc.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Row;
import dev.spoor.model.RowSizes;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the values that make a row too large for the heap with an {@link InvalidValue}, so that
 * the row is parked. One instance serves one query.
 */
public final class RowSizeLimit {

  /**
   * A query may return this text, padded to {@link RowSizes#LARGE_ROW_BYTES} + 1, for a value over
   * the limit.
   */
  public static final String FILLER_PREFIX = "spoor-oversized-7f3c9a1e5b2d4068a9c1e7d3b5f20846";

  /** A query may return this JSON string, as text or bytes, in place of a value over the limit. */
  public static final String MARKER = '"' + FILLER_PREFIX + '"';

  /** Smaller values are never replaced, so that a parked row keeps its key. */
  private static final int MIN_REPLACED_BYTES = 4096;

  private final ConnectionRole role;
  private long rowBytes;

  public RowSizeLimit(JdbcSession session) {
    this.role = session.getPool().getRole();
  }

  public void startRow() {
    rowBytes = 0;
  }

  /** Returns {@code value}, or an invalid value if it is the marker or exceeds the row's limit. */
  public @Nullable Object checkValue(@Nullable Object value) {
    int size =
        value instanceof String text
            ? text.length()
            : value instanceof byte[] bytes ? bytes.length : 0;
    if (isPlaceholder(value, size)
        || (size >= MIN_REPLACED_BYTES && rowBytes + size > RowSizes.MAX_BYTES)) {
      // The role keeps two unread values from comparing as equal.
      return new InvalidValue(
          "the row in the %s exceeds the limit of %s MB, which is 1/%s of the heap. To raise it, set a larger -Xmx in JAVA_OPTS"
              .formatted(
                  role.name().toLowerCase(Locale.ROOT),
                  RowSizes.MAX_BYTES >> 20,
                  RowSizes.HEAP_SHARE));
    }
    rowBytes += size;
    return value;
  }

  /** As JSON, the filler is two quotes longer. */
  private static boolean isPlaceholder(@Nullable Object value, int size) {
    if (size != MARKER.length()
        && size != RowSizes.LARGE_ROW_BYTES + 1
        && size != RowSizes.LARGE_ROW_BYTES + 3) {
      return false;
    }
    String start =
        value instanceof byte[] bytes
            ? new String(bytes, 0, MARKER.length(), UTF_8)
            : String.valueOf(value).substring(0, MARKER.length());
    return start.contains(FILLER_PREFIX);
  }

  /** Returns {@code row} itself unless it is over the limit. Only a large row is decoded. */
  public Row checkRow(Row row, int columnCount) {
    if (row.estimateBytes() <= RowSizes.LARGE_ROW_BYTES) {
      return row;
    }
    startRow();
    @Nullable Object[] values = new Object[columnCount];
    Arrays.setAll(values, i -> checkValue(row.get(i)));
    return Arrays.stream(values).anyMatch(InvalidValue.class::isInstance) ? Row.of(values) : row;
  }
}
