package dev.spoor.jdbc.spi;

import dev.spoor.model.Key;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * Ascending integers with few gaps, as the keys of new rows usually are. A range condition scans an
 * index once, whereas a list of keys descends it for each key.
 *
 * @param gaps the missing integers, separated by commas
 */
record DenseKeyRange(long first, long last, String gaps) {
  private static final int MIN_KEYS = 16;

  /** Returns empty unless the single-column {@code keys} are such a range. */
  static Optional<DenseKeyRange> of(List<Key> keys) {
    if (keys.size() < MIN_KEYS || !(keys.get(0).get(0) instanceof Long first)) {
      return Optional.empty();
    }
    StringJoiner gaps = new StringJoiner(",");
    long last = first;
    long remainingGapCount = keys.size() / 2;
    for (Key key : keys.subList(1, keys.size())) {
      if (!(key.get(0) instanceof Long next)
          || next <= last
          || Long.compareUnsigned(next - last - 1, remainingGapCount) > 0) {
        return Optional.empty();
      }
      for (last++; last < next; last++, remainingGapCount--) {
        gaps.add(Long.toString(last));
      }
    }
    return Optional.of(new DenseKeyRange(first, last, gaps.toString()));
  }
}
