package dev.spoor.pipeline;

import java.util.Arrays;

/** Sums row hashes in buckets selected by the hash, so that the row order does not matter. */
final class BucketChecksums {
  private static final int MIN_BUCKETS = 1 << 12;
  private static final int MAX_BUCKETS = 1 << 18;

  private final long[] sums;

  /** Most additions miss the cache, and many in a row wait for memory together. */
  private final long[] waiting = new long[1024];

  private int next;
  private long rowCount;

  BucketChecksums(long estimatedRowCount) {
    long bucketCount = Long.highestOneBit(Math.max(MIN_BUCKETS, estimatedRowCount));
    this.sums = new long[(int) Math.min(MAX_BUCKETS, bucketCount)];
  }

  void addHash(long hash) {
    waiting[next++] = hash;
    if (next == waiting.length) {
      flushBuffer();
    }
  }

  /** To be called after the last hash. */
  void flushBuffer() {
    for (int i = 0; i < next; i++) {
      sums[getBucketIndex(waiting[i])] += waiting[i];
    }
    rowCount += next;
    next = 0;
  }

  long getRowCount() {
    return rowCount;
  }

  boolean matchesAll(BucketChecksums other) {
    return Arrays.equals(sums, other.sums);
  }

  boolean matchesBucket(long hash, BucketChecksums other) {
    return sums[getBucketIndex(hash)] == other.sums[getBucketIndex(hash)];
  }

  private int getBucketIndex(long hash) {
    return (int) (hash >>> 46) & (sums.length - 1);
  }
}
