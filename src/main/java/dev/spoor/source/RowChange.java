package dev.spoor.source;

import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.model.InvalidValue;
import dev.spoor.model.Row;
import dev.spoor.model.TemporalConverter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * One committed change of one row. One with neither image stands for a change that is lost.
 *
 * @param before the row before the change; null for an insert
 * @param after the row after the change; null for a delete
 * @param time when it happened, as a value of {@code TypeCategory.INSTANT}
 */
public record RowChange(@Nullable Row before, @Nullable Row after, String time) {
  /** Replaces a value that the log lacks. Compare it with {@code equals}. */
  public static final InvalidValue UNKNOWN = HistoryTriggerSupport.UNKNOWN;

  /** Formats {@code instant} for {@link #time}. */
  public static String formatTime(Instant instant) {
    String text = instant.truncatedTo(ChronoUnit.MICROS).toString();
    return TemporalConverter.trimFraction(text.substring(0, text.length() - 1).replace('T', ' '))
        + TemporalConverter.UTC;
  }
}
