package dev.spoor.jdbc.spi;

import dev.spoor.model.Column;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An engine's encoding of a whole row in an event's {@code pk}. A trigger writes {@link
 * CapturedColumns#buildImagePrefix} and then the values, whatever the writer's settings are.
 */
public interface RowImageCodec {
  /**
   * Starts each part but the last of an image that takes several events. The writer's id and a
   * comma follow, since the events of concurrent writers interleave.
   */
  String PART_MARKER = "+";

  /** Like {@link #PART_MARKER}, for the last part. */
  String LAST_PART_MARKER = "=";

  /** Whether a trigger can log every value of {@code column} exactly. */
  boolean canEncode(Column column);

  /**
   * Decodes the text after an image's prefix.
   *
   * @return the values that the engine's {@link RowReader} returns for the same row
   * @throws IllegalArgumentException if {@code image} is not a row of {@code columns}
   */
  @Nullable Object[] decodeImage(String image, List<Column> columns);

  /**
   * Returns a format with one {@code %s} that makes an operand behave as {@code column} does in
   * {@code expressions}, once it is in a {@code union all} with that column. Empty if there is
   * none.
   */
  Optional<String> findCastFormat(Column column, String expressions);
}
