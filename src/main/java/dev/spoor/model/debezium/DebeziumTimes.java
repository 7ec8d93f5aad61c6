package dev.spoor.model.debezium;

import dev.spoor.model.TemporalConverter;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.util.Locale;

/** Formats Debezium's dates and times as spoor's text. */
final class DebeziumTimes {
  static final long NANOS_PER_SECOND = 1_000_000_000;

  private static final long SECONDS_PER_DAY = 86_400;

  // The PostgreSQL connector sends infinity as a value beyond that server's range, which differs
  // between versions.
  private static final long MIN_INFINITE_AMOUNT = 9223372036825200000L;
  private static final long MAX_EPOCH_DAY = LocalDate.of(5_874_897, 12, 31).toEpochDay();
  private static final long OVERFLOWED_INFINITE_DAY = -2147472692;

  private DebeziumTimes() {}

  static String formatDate(long epochDay) {
    if (epochDay > MAX_EPOCH_DAY || epochDay < -MAX_EPOCH_DAY) {
      return epochDay > 0 || epochDay == OVERFLOWED_INFINITE_DAY ? "infinity" : "-infinity";
    }
    return formatWithDate(LocalDate.ofEpochDay(epochDay), "");
  }

  /** Formats a duration, since MySQL's time can be negative or longer than a day. */
  static String formatTime(long amount, long unitsPerSecond) {
    long magnitude = Math.absExact(amount);
    StringBuilder text = new StringBuilder(24).append(amount < 0 ? "-" : "");
    return appendTime(
            text,
            magnitude / unitsPerSecond,
            magnitude % unitsPerSecond * (NANOS_PER_SECOND / unitsPerSecond))
        .toString();
  }

  static String formatTimestamp(long amount, long unitsPerSecond) {
    if (amount >= MIN_INFINITE_AMOUNT || amount <= -MIN_INFINITE_AMOUNT) {
      return amount > 0 ? "infinity" : "-infinity";
    }
    long nanos = Math.floorMod(amount, unitsPerSecond) * (NANOS_PER_SECOND / unitsPerSecond);
    return formatEpochSecond(Math.floorDiv(amount, unitsPerSecond), nanos, "");
  }

  /** Converts an ISO timestamp with an offset to UTC, and ends it with {@code suffix}. */
  static String formatIsoTimestamp(String text, String suffix) {
    if (text.endsWith("infinity")) {
      return text;
    } else if (text.length() >= 20
        && text.charAt(10) == 'T'
        && text.endsWith("Z")
        && !text.startsWith("0000")) {
      return TemporalConverter.trimFraction(text.substring(0, text.length() - 1))
          .replace('T', ' ')
          .concat(suffix);
    }
    OffsetDateTime timestamp = OffsetDateTime.parse(text);
    return formatEpochSecond(timestamp.toEpochSecond(), timestamp.getNano(), suffix);
  }

  static String formatIsoDate(String text) {
    return text.endsWith("infinity")
        ? text
        : formatDate(LocalDate.parse(removeZone(text)).toEpochDay());
  }

  static String formatIsoTime(String text) {
    return TemporalConverter.trimFraction(removeZone(text));
  }

  private static String removeZone(String text) {
    return text.endsWith("Z") ? text.substring(0, text.length() - 1) : text;
  }

  private static String formatEpochSecond(long second, long nanos, String suffix) {
    StringBuilder time =
        appendTime(
            new StringBuilder(32).append(' '), Math.floorMod(second, SECONDS_PER_DAY), nanos);
    return formatWithDate(
        LocalDate.ofEpochDay(Math.floorDiv(second, SECONDS_PER_DAY)),
        time.append(suffix).toString());
  }

  /** Years outside 1 to 9999 have PostgreSQL's form, since no other engine has them. */
  private static String formatWithDate(LocalDate date, String time) {
    int year = date.getYear();
    return year >= 1 && year <= 9999
        ? date.toString().concat(time)
        : String.format(
            Locale.ROOT,
            "%04d-%02d-%02d%s%s",
            year < 1 ? 1 - year : year,
            date.getMonthValue(),
            date.getDayOfMonth(),
            time,
            year < 1 ? " BC" : "");
  }

  private static StringBuilder appendTime(StringBuilder text, long seconds, long nanos) {
    appendTwoDigits(text, seconds / 3600).append(':');
    appendTwoDigits(text, seconds / 60 % 60).append(':');
    appendTwoDigits(text, seconds % 60);
    if (nanos != 0) {
      int point = text.length();
      text.append(NANOS_PER_SECOND + nanos).setCharAt(point, '.');
      while (text.charAt(text.length() - 1) == '0') {
        text.setLength(text.length() - 1);
      }
    }
    return text;
  }

  private static StringBuilder appendTwoDigits(StringBuilder text, long number) {
    return text.append(number < 10 ? "0" : "").append(number);
  }
}
