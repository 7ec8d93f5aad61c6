package dev.spoor.dialect.mysql.binlog;

import java.time.LocalDateTime;
import java.time.ZoneOffset;

/**
 * Formats the stored forms of dates and times as the server prints them, including zero dates and
 * negative times. A "packed" value has the microseconds in its low 24 bits.
 */
final class TemporalFormatter {
  private static final int MICROSECOND_BITS = 24;
  private static final int[] POWERS_OF_TEN = {1, 10, 100, 1000, 10_000, 100_000, 1_000_000};

  private TemporalFormatter() {}

  static String readDate(ByteCursor image) {
    int date = (int) image.readLittleEndian(3);
    return appendDate(new StringBuilder(10), date >> 9, date >> 5 & 15, date & 31).toString();
  }

  static String readDatetime(ByteCursor image, int scale) {
    long whole = image.readBigEndian(5) - (1L << 39);
    return formatPackedDatetime((whole << MICROSECOND_BITS) + readMicros(image, scale), scale);
  }

  static String readTimestamp(ByteCursor image, int scale) {
    return formatEpochSeconds(image.readBigEndian(4), readMicros(image, scale), scale);
  }

  /** The whole value, with its fraction, is one biased big-endian number. */
  static String readTime(ByteCursor image, int scale) {
    int fractionBytes = (scale + 1) / 2;
    int fractionBits = Byte.SIZE * fractionBytes;
    long signed = image.readBigEndian(3 + fractionBytes) - (1L << (23 + fractionBits));
    long magnitude = Math.abs(signed);
    long micros = (magnitude & ((1L << fractionBits) - 1)) * POWERS_OF_TEN[6 - 2 * fractionBytes];
    long packed = (magnitude >> fractionBits << MICROSECOND_BITS) + micros;
    return formatPackedTime(signed < 0 ? -packed : packed, scale);
  }

  /** Reads the format before MySQL 5.6: the decimal digits YYYYMMDDhhmmss. */
  static String readLegacyDatetime(ByteCursor image) {
    long digits = image.readLittleEndian(8);
    int date = (int) (digits / 1_000_000);
    StringBuilder text =
        appendDate(new StringBuilder(), date / 10_000, date / 100 % 100, date % 100);
    return appendLegacyTime(text.append(' '), (int) (digits % 1_000_000));
  }

  static String readLegacyTime(ByteCursor image) {
    int digits = (int) image.readSignedLittleEndian(3);
    return appendLegacyTime(new StringBuilder(digits < 0 ? "-" : ""), Math.abs(digits));
  }

  /** Zero stands for the zero date. */
  static String formatEpochSeconds(long seconds, int micros, int scale) {
    if (seconds == 0 && micros == 0) {
      return formatPackedDatetime(0, scale);
    }
    LocalDateTime time = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
    StringBuilder text = new StringBuilder(26);
    appendDate(text, time.getYear(), time.getMonthValue(), time.getDayOfMonth()).append(' ');
    appendTime(text, time.getHour(), time.getMinute(), time.getSecond());
    return appendFraction(text, micros, scale);
  }

  static String formatPackedDatetime(long packed, int scale) {
    long whole = packed >> MICROSECOND_BITS;
    int months = (int) (whole >> 22);
    StringBuilder text = new StringBuilder(26);
    appendDate(text, months / 13, months % 13, (int) (whole >> 17 & 31)).append(' ');
    return appendPackedTime(text, packed & ((1L << (17 + MICROSECOND_BITS)) - 1), scale);
  }

  static String formatPackedTime(long packed, int scale) {
    return appendPackedTime(new StringBuilder(packed < 0 ? "-" : ""), Math.abs(packed), scale);
  }

  private static int readMicros(ByteCursor image, int scale) {
    int byteCount = (scale + 1) / 2;
    return (int) image.readBigEndian(byteCount) * POWERS_OF_TEN[6 - 2 * byteCount];
  }

  private static String appendPackedTime(StringBuilder text, long packed, int scale) {
    int whole = (int) (packed >> MICROSECOND_BITS);
    appendTime(text, whole >> 12, whole >> 6 & 63, whole & 63);
    return appendFraction(text, (int) packed & ((1 << MICROSECOND_BITS) - 1), scale);
  }

  private static String appendLegacyTime(StringBuilder text, int digits) {
    return appendTime(text, digits / 10_000, digits / 100 % 100, digits % 100).toString();
  }

  private static StringBuilder appendDate(StringBuilder text, int year, int month, int day) {
    appendPadded(text, year, 4).append('-');
    appendPadded(text, month, 2).append('-');
    return appendPadded(text, day, 2);
  }

  private static StringBuilder appendTime(StringBuilder text, int hour, int minute, int second) {
    appendPadded(text, hour, 2).append(':');
    appendPadded(text, minute, 2).append(':');
    return appendPadded(text, second, 2);
  }

  private static String appendFraction(StringBuilder text, int micros, int scale) {
    if (scale > 0) {
      appendPadded(text.append('.'), micros / POWERS_OF_TEN[6 - scale], scale);
    }
    return text.toString();
  }

  private static StringBuilder appendPadded(StringBuilder text, int value, int width) {
    for (int i = width - 1; i > 0 && value < POWERS_OF_TEN[i]; i--) {
      text.append('0');
    }
    return text.append(value);
  }
}
