package dev.spoor.model;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The state of a load that proceeds in ranges. It is stored as the table's resume point.
 *
 * @param fingerprint the table's fingerprint when the load began
 * @param rangeSize the approximate row count of the next range
 * @param remainingRanges the ranges that are not committed
 */
public record LoadProgress(
    String fingerprint, KeyState keyState, long rangeSize, List<ScanRange> remainingRanges) {
  /** No fingerprint contains it. Earlier versions stored a space and the last key instead. */
  private static final char SEPARATOR = '|';

  private static final int HEADER_VALUE_COUNT = 3;
  private static final int RANGE_VALUE_COUNT = 4;

  /** The state of the target table's primary key. The names are stored. */
  public enum KeyState {
    PRESENT,
    /** The key is present, and may be dropped before the next range. */
    DEFERRABLE,
    /** The key must be built before any change is applied. */
    DROPPED
  }

  /** Whether {@code resumePoint} is a result of {@link #encode}. */
  public static boolean isEncoded(String resumePoint) {
    return resumePoint.indexOf(SEPARATOR) >= 0;
  }

  public static Optional<LoadProgress> decode(String resumePoint) {
    int end = resumePoint.indexOf(SEPARATOR);
    if (end < 0) {
      return Optional.empty();
    }
    Key values = Key.decode(resumePoint.substring(end + 1));
    List<ScanRange> ranges = new ArrayList<>();
    for (int i = HEADER_VALUE_COUNT; i < values.values().length; i += RANGE_VALUE_COUNT) {
      ranges.add(
          new ScanRange(
              decodeBound(values.get(i)),
              decodeBound(values.get(i + 1)),
              (Long) requireNonNull(values.get(i + 2)),
              (Long) requireNonNull(values.get(i + 3))));
    }
    return Optional.of(
        new LoadProgress(
            resumePoint.substring(0, end),
            KeyState.valueOf((String) requireNonNull(values.get(1))),
            (Long) requireNonNull(values.get(2)),
            ranges));
  }

  /** Whether the table with {@code resumePoint} lacks its primary key until its load ends. */
  public static boolean hasDroppedKey(String resumePoint) {
    return decode(resumePoint).filter(load -> load.keyState == KeyState.DROPPED).isPresent();
  }

  /** Each result has a random nonce, so that a writer can detect any other writer's commit. */
  public String encode() {
    List<@Nullable Object> values =
        new ArrayList<>(
            List.of(ThreadLocalRandom.current().nextLong(), keyState.name(), rangeSize));
    for (ScanRange range : remainingRanges) {
      values.addAll(
          Arrays.asList(
              encodeBound(range.after()),
              encodeBound(range.upTo()),
              range.firstPage(),
              range.endPage()));
    }
    return fingerprint + SEPARATOR + new Key(values.toArray()).encode();
  }

  public boolean isComplete() {
    return remainingRanges.isEmpty();
  }

  /** Whether a remaining range is known to contain {@code key}. */
  public boolean isRemaining(Row key) {
    return key.values().length == 1
        && key.get(0) instanceof Long integer
        && remainingRanges.stream().anyMatch(range -> range.containsInteger(integer));
  }

  public LoadProgress withKeyState(KeyState newKeyState) {
    return new LoadProgress(fingerprint, newKeyState, rangeSize, remainingRanges);
  }

  public LoadProgress withRangeSize(long newRangeSize) {
    return new LoadProgress(fingerprint, keyState, newRangeSize, remainingRanges);
  }

  /** Returns this progress with {@code replacements} instead of {@code range}. */
  public LoadProgress replaceRange(ScanRange range, List<ScanRange> replacements) {
    List<ScanRange> ranges = new ArrayList<>(remainingRanges);
    int index = ranges.indexOf(range);
    ranges.remove(index);
    ranges.addAll(index, replacements);
    return new LoadProgress(fingerprint, keyState, rangeSize, ranges);
  }

  private static @Nullable String encodeBound(@Nullable Key bound) {
    return bound == null ? null : bound.encode();
  }

  private static @Nullable Key decodeBound(@Nullable Object encoded) {
    return encoded == null ? null : Key.decode((String) encoded);
  }
}
