package dev.spoor.source.dolt;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.LongStream;

/** A multiset of hashes, at eight bytes each. */
final class HashMultiset {
  private final long[] sorted;
  private final BitSet removed = new BitSet();

  HashMultiset(LongStream.Builder hashes) {
    this.sorted = hashes.build().toArray();
    Arrays.sort(sorted);
  }

  /** Removes one occurrence of {@code hash}. Returns false if none is left. */
  boolean removeOne(long hash) {
    int index = Arrays.binarySearch(sorted, hash);
    while (index > 0 && sorted[index - 1] == hash && !removed.get(index - 1)) {
      index--;
    }
    index = index < 0 ? sorted.length : removed.nextClearBit(index);
    if (index >= sorted.length || sorted[index] != hash) {
      return false;
    }
    removed.set(index);
    return true;
  }
}
