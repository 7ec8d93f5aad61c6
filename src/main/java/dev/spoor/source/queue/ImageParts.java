package dev.spoor.source.queue;

import dev.spoor.jdbc.spi.RowImageCodec;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Joins the images that take several events. See {@link RowImageCodec#PART_MARKER}. */
final class ImageParts {
  private final Map<String, StringBuilder> partsByWriter = new HashMap<>();

  /** Returns the image that {@code text} is or completes, or null if more parts follow. */
  @Nullable String joinPart(String text) {
    if (!text.startsWith(RowImageCodec.PART_MARKER)
        && !text.startsWith(RowImageCodec.LAST_PART_MARKER)) {
      return text;
    }
    String writer = StringUtils.substringBefore(text, ',').substring(1);
    StringBuilder parts = partsByWriter.computeIfAbsent(writer, unused -> new StringBuilder());
    parts.append(StringUtils.substringAfter(text, ','));
    if (text.startsWith(RowImageCodec.PART_MARKER)) {
      return null;
    }
    partsByWriter.remove(writer);
    return parts.toString();
  }

  boolean hasUnfinishedImage() {
    return !partsByWriter.isEmpty();
  }
}
