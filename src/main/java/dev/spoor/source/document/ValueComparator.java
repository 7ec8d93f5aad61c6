package dev.spoor.source.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The order of values in an array, which is the same on every engine and under every collation. */
final class ValueComparator {
  private ValueComparator() {}

  /** Numbers, then text by code point, then bytes. Null comes last in either direction. */
  static int compare(@Nullable Object left, @Nullable Object right, boolean descending) {
    if (left == null || right == null) {
      return Boolean.compare(left == null, right == null);
    }
    return descending ? compare(right, left) : compare(left, right);
  }

  private static int compare(Object left, Object right) {
    if (left instanceof Long leftNumber && right instanceof Long rightNumber) {
      return Long.compare(leftNumber, rightNumber);
    } else if (left instanceof Number leftNumber && right instanceof Number rightNumber) {
      return isFinite(leftNumber) && isFinite(rightNumber)
          ? new BigDecimal(leftNumber.toString()).compareTo(new BigDecimal(rightNumber.toString()))
          : Double.compare(
              isFinite(leftNumber) ? 0 : leftNumber.doubleValue(),
              isFinite(rightNumber) ? 0 : rightNumber.doubleValue());
    }
    int rankOrder = Integer.compare(getTypeRank(left), getTypeRank(right));
    return rankOrder != 0 ? rankOrder : Arrays.compareUnsigned(toBytes(left), toBytes(right));
  }

  private static boolean isFinite(Number number) {
    return number instanceof BigDecimal || Double.isFinite(number.doubleValue());
  }

  private static int getTypeRank(Object value) {
    return value instanceof Number ? 0 : value instanceof byte[] ? 2 : 1;
  }

  private static byte[] toBytes(Object value) {
    return value instanceof byte[] bytes ? bytes : value.toString().getBytes(UTF_8);
  }
}
