package dev.spoor.model;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Dates and times as text: {@code 2024-03-31 02:30:00.5}, with +00:00 after an instant. */
public final class TemporalConverter {
  public static final String UTC = "+00:00";

  private static final String CANONICAL_TEMPLATE = "0000-00-00 00:00:00.000000";
  private static final Pattern TIME_PATTERN =
      Pattern.compile("(\\d\\d:\\d\\d)(:\\d\\d)?(?:\\.(\\d+))?");
  private static final Pattern TIMESTAMP_PATTERN =
      Pattern.compile(
          "(\\d{4}-\\d\\d-\\d\\d)(?:[ T]" + TIME_PATTERN + " ?(Z|[+-]\\d\\d(?::?\\d\\d)?)?)?");

  private TemporalConverter() {}

  /** Removes the trailing zeros of a fraction of a second. */
  public static String trimFraction(String text) {
    if (text.indexOf('.') < 0) {
      return text;
    }
    int end = text.length();
    while (text.charAt(end - 1) == '0') {
      end--;
    }
    return text.substring(0, text.charAt(end - 1) == '.' ? end - 1 : end);
  }

  /** Parses a timestamp, as UTC if it has no offset. */
  public static Instant parseInstant(String text) {
    ColumnType type = ColumnType.of(TypeCategory.INSTANT, 0, 9);
    return OffsetDateTime.parse(
            convert(text, ColumnType.of(TypeCategory.TEXT), type).replace(' ', 'T'))
        .toInstant();
  }

  /** Formats {@code instant}, truncated to seconds, for a column of {@code type}. */
  public static String formatInstant(Instant instant, ColumnType type) {
    LocalDateTime timestamp = LocalDateTime.ofInstant(instant, ZoneOffset.UTC).withNano(0);
    String date = timestamp.toLocalDate().toString();
    String time = formatTime(timestamp.toLocalTime());
    return type.category() == TypeCategory.DATE
        ? date
        : type.category() == TypeCategory.TIME ? time : date + " " + time;
  }

  static String convert(String text, ColumnType from, ColumnType to) {
    try {
      return to.category() == TypeCategory.TIME
          ? convertTime(text, to)
          : convertTimestamp(text, to);
    } catch (DateTimeException e) {
      // Infinity, zero dates and the like mean something only in their own engine.
      ValueConverter.checkFits(
          from.dialectName().equals(to.dialectName())
              && from.category() == to.category()
              && from.scale() <= to.scale(),
          to);
      return text;
    }
  }

  private static String convertTime(String text, ColumnType to) {
    Matcher parts = matchFully(TIME_PATTERN, text);
    return formatTime(LocalTime.parse(parts.group(1) + requireNonNullElse(parts.group(2), "")))
        + convertFraction(parts.group(3), to);
  }

  private static String convertTimestamp(String text, ColumnType to) {
    int end = text.endsWith(UTC) ? text.length() - UTC.length() : text.length();
    if (isCanonical(text, end, to)) {
      return text.substring(0, end).concat(to.category() == TypeCategory.INSTANT ? UTC : "");
    }
    Matcher parts = matchFully(TIMESTAMP_PATTERN, text);
    LocalDateTime timestamp =
        LocalDateTime.of(
            parseDigits(text, 0, 4),
            parseDigits(text, 5, 7),
            parseDigits(text, 8, 10),
            parts.start(2) < 0 ? 0 : parseDigits(text, 11, 13),
            parts.start(2) < 0 ? 0 : parseDigits(text, 14, 16),
            parts.start(3) < 0 ? 0 : parseDigits(text, 17, 19));
    int offset = parts.start(5) < 0 ? 0 : ZoneOffset.of(parts.group(5)).getTotalSeconds();
    ValueConverter.checkFits(offset == 0 || to.category() == TypeCategory.INSTANT, to);
    timestamp = timestamp.minusSeconds(offset);
    if (timestamp.getYear() < 1 || timestamp.getYear() > 9999) {
      throw new DateTimeException("year out of range");
    }
    String fraction = convertFraction(parts.group(4), to);
    if (to.category() == TypeCategory.DATE) {
      ValueConverter.checkFits(
          timestamp.toLocalTime().equals(LocalTime.MIDNIGHT) && fraction.isEmpty(), to);
      return timestamp.toLocalDate().toString();
    }
    return timestamp.toLocalDate()
        + " "
        + formatTime(timestamp.toLocalTime())
        + fraction
        + (to.category() == TypeCategory.INSTANT ? UTC : "");
  }

  /** Whether {@code text} up to {@code end} is valid and already in canonical form. */
  private static boolean isCanonical(String text, int end, ColumnType to) {
    boolean date = to.category() == TypeCategory.DATE;
    boolean canonical =
        date
            ? end == 10 && text.length() == 10
            : end == 19
                || (end > 20 && end <= 20 + Math.min(6, to.scale()) && text.charAt(end - 1) != '0');
    for (int i = 0; canonical && i < end; i++) {
      char c = text.charAt(i);
      canonical =
          CANONICAL_TEMPLATE.charAt(i) == '0'
              ? c >= '0' && c <= '9'
              : c == CANONICAL_TEMPLATE.charAt(i);
    }
    return canonical
        && LocalDate.of(parseDigits(text, 0, 4), parseDigits(text, 5, 7), parseDigits(text, 8, 10))
                .getYear()
            > 0
        && (date
            || (parseDigits(text, 11, 13) < 24 && text.charAt(14) < '6' && text.charAt(17) < '6'));
  }

  private static int parseDigits(String text, int start, int end) {
    return Integer.parseInt(text, start, end, 10);
  }

  private static String formatTime(LocalTime time) {
    return time.getSecond() == 0 ? time + ":00" : time.toString();
  }

  private static String convertFraction(@Nullable String digits, ColumnType to) {
    String fraction = digits == null ? "" : trimFraction("0." + digits).substring(1);
    ValueConverter.checkFits(fraction.length() <= to.scale() + 1, to);
    return fraction;
  }

  private static Matcher matchFully(Pattern pattern, String text) {
    Matcher matcher = pattern.matcher(text);
    if (!matcher.matches()) {
      throw new DateTimeException("not an ISO date or time");
    }
    return matcher;
  }
}
