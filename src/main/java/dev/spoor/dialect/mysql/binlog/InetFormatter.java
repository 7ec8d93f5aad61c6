package dev.spoor.dialect.mysql.binlog;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Formats MariaDB's INET4 and INET6 values as the server prints them. */
final class InetFormatter {
  private static final int GROUP_COUNT = 8;

  private InetFormatter() {}

  /** Formats the last four bytes of {@code address}. */
  static String formatInet4(byte[] address) {
    return IntStream.range(address.length - 4, address.length)
        .mapToObj(i -> String.valueOf(address[i] & 0xff))
        .collect(joining("."));
  }

  /** Omits the first of the longest runs of zeros, even if it is a single group. */
  static String formatInet6(byte[] address) {
    ByteCursor cursor = new ByteCursor(address);
    String[] groups = new String[GROUP_COUNT];
    int gapEnd = 0;
    int gapLength = 0;
    for (int i = 0, runLength = 0; i < GROUP_COUNT; i++) {
      groups[i] = Long.toHexString(cursor.readBigEndian(2));
      runLength = groups[i].equals("0") ? runLength + 1 : 0;
      if (runLength > gapLength) {
        gapLength = runLength;
        gapEnd = i + 1;
      }
    }
    if (gapLength == 0) {
      return String.join(":", groups);
    } else if (gapEnd == gapLength && (gapEnd == 6 || (gapEnd == 5 && groups[5].equals("ffff")))) {
      return (gapEnd == 6 ? "::" : "::ffff:") + formatInet4(address);
    }
    return String.join(":", Arrays.copyOf(groups, gapEnd - gapLength))
        + "::"
        + String.join(":", Arrays.copyOfRange(groups, gapEnd, GROUP_COUNT));
  }
}
