package dev.spoor.jdbc.spi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.spoor.model.Row;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** Decodes images in ASCII: a header that may be empty, and then each value after a comma. */
public record DelimitedImageDecoder(int columnCount, FieldDecoder fieldDecoder)
    implements HistoryTriggerSupport.ImageDecoder {
  /** The field of a value that the trigger could not log. No other field has this character. */
  public static final String UNKNOWN_FIELD = "?";

  /** Decodes any field but {@link #UNKNOWN_FIELD}. */
  @FunctionalInterface
  public interface FieldDecoder {
    /**
     * Returns the value of the column at {@code columnIndex}, as the engine's {@link RowReader}
     * would.
     */
    @Nullable Object decodeField(String header, int columnIndex, String field);
  }

  @Override
  public List<Row> decodeImages(byte[] event, int offset, int imageCount) {
    String[] fields = new String(event, offset, event.length - offset, ISO_8859_1).split(",", -1);
    if (fields.length != imageCount * columnCount + 1) {
      throw new IllegalArgumentException("the row image does not have " + columnCount + " values");
    }
    List<Row> images = new ArrayList<>(imageCount);
    for (int index = 1; index < fields.length; ) {
      @Nullable Object[] values = new Object[columnCount];
      for (int i = 0; i < columnCount; i++) {
        String field = fields[index++];
        values[i] =
            field.equals(UNKNOWN_FIELD)
                ? HistoryTriggerSupport.UNKNOWN
                : fieldDecoder.decodeField(fields[0], i, field);
      }
      images.add(Row.of(values));
    }
    return images;
  }

  @Override
  public boolean hasUnknownValue(byte[] event) {
    return ArrayUtils.contains(event, (byte) UNKNOWN_FIELD.charAt(0));
  }
}
