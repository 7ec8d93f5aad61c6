package dev.spoor.source;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.spoor.io.RowSource;
import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The changed keys of one table. A key that changed many times is listed once, plus at most once
 * for each call of {@link #spillToDisk}.
 */
public final class ChangedKeys {
  private static final int INSERTED = 1;
  private static final int DELETED = 2;
  private static final int FLAG_BITS = 2;

  private final SpillManager spillManager;

  /** The keys that are not one integer: each is encoded and followed by a byte of flags. */
  private List<byte[]> encodedKeys = new ArrayList<>();

  private long[] integerKeys = new long[16];
  private int integerCount;
  private @Nullable SpillableRowBuffer spilledInserted;
  private @Nullable SpillableRowBuffer spilledOther;
  private long changeCount;
  private boolean sorted;

  public ChangedKeys(SpillManager spillManager) {
    this.spillManager = spillManager;
  }

  /** Returns the approximate number of bytes of memory that {@code key} takes. */
  public int addKey(Key key, Operation operation) {
    int flag =
        operation == Operation.INSERT ? INSERTED : operation == Operation.DELETE ? DELETED : 0;
    changeCount++;
    sorted = false;
    // Most keys are one integer, and a million of those fit in 8 MB with their flags.
    if (key.values().length == 1
        && key.get(0) instanceof Long number
        && number << FLAG_BITS >> FLAG_BITS == number) {
      if (integerCount == integerKeys.length) {
        integerKeys = Arrays.copyOf(integerKeys, integerCount * 2);
      }
      integerKeys[integerCount++] = number << FLAG_BITS | flag;
      return Long.BYTES;
    }
    byte[] encoded = RowCodec.encodeValues(key.values());
    byte[] flagged = Arrays.copyOf(encoded, encoded.length + 1);
    flagged[encoded.length] = (byte) flag;
    encodedKeys.add(flagged);
    return 24 + flagged.length;
  }

  public long getChangeCount() {
    return changeCount;
  }

  public void spillToDisk() {
    spilledInserted = requireNonNullElseGet(spilledInserted, spillManager::createBuffer);
    spilledOther = requireNonNullElseGet(spilledOther, spillManager::createBuffer);
    readBufferedKeys(true, spilledInserted);
    readBufferedKeys(false, spilledOther);
    encodedKeys = new ArrayList<>();
    integerKeys = new long[16];
    integerCount = 0;
  }

  /** Returns the keys that were inserted and never deleted, which the target probably lacks. */
  public RowSource getInsertedKeys() {
    return consumer -> {
      requireNonNullElse(spilledInserted, RowSource.EMPTY).forEachRow(consumer);
      readBufferedKeys(true, consumer);
    };
  }

  public RowSource getOtherKeys() {
    return consumer -> {
      requireNonNullElse(spilledOther, RowSource.EMPTY).forEachRow(consumer);
      readBufferedKeys(false, consumer);
    };
  }

  public RowSource getAllKeys() {
    return consumer -> {
      getInsertedKeys().forEachRow(consumer);
      getOtherKeys().forEachRow(consumer);
    };
  }

  /** Sorts dense keys, such as serial ones, with a table of flags instead of comparisons. */
  private void sortIntegerKeys() {
    long min = Long.MAX_VALUE;
    long max = Long.MIN_VALUE;
    for (int i = 0; i < integerCount; i++) {
      min = Math.min(min, integerKeys[i] >> FLAG_BITS);
      max = Math.max(max, integerKeys[i] >> FLAG_BITS);
    }
    if (integerCount == 0 || max - min > 4L * integerCount) {
      Arrays.sort(integerKeys, 0, integerCount);
      return;
    }
    int present = 1 << FLAG_BITS;
    byte[] flags = new byte[(int) (max - min + 1)];
    for (int i = 0; i < integerCount; i++) {
      flags[(int) ((integerKeys[i] >> FLAG_BITS) - min)] |=
          (byte) (present | (integerKeys[i] & (INSERTED | DELETED)));
    }
    integerCount = 0;
    for (int i = 0; i < flags.length; i++) {
      if (flags[i] != 0) {
        integerKeys[integerCount++] = (min + i) << FLAG_BITS | (flags[i] - present);
      }
    }
  }

  private void readBufferedKeys(boolean inserted, Consumer<Row> consumer) {
    if (!sorted) {
      sortIntegerKeys();
      // Encoded keys sort nearly in index order, so both databases traverse their index once.
      encodedKeys.sort(Arrays::compareUnsigned);
      sorted = true;
    }
    for (int i = 0; i < integerCount; ) {
      long number = integerKeys[i] >> FLAG_BITS;
      long flags = 0;
      for (; i < integerCount && integerKeys[i] >> FLAG_BITS == number; i++) {
        flags |= integerKeys[i] & (INSERTED | DELETED);
      }
      if ((flags == INSERTED) == inserted) {
        consumer.accept(new Key(number));
      }
    }

    for (int i = 0; i < encodedKeys.size(); ) {
      byte[] first = encodedKeys.get(i);
      int end = first.length - 1;
      int flags = 0;
      for (;
          i < encodedKeys.size()
              && Arrays.equals(first, 0, end, encodedKeys.get(i), 0, encodedKeys.get(i).length - 1);
          i++) {
        flags |= encodedKeys.get(i)[end];
      }
      if ((flags == INSERTED) == inserted) {
        consumer.accept(new Key(RowCodec.decodeValues(ByteBuffer.wrap(first))));
      }
    }
  }
}
