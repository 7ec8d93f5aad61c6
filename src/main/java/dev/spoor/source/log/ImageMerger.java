package dev.spoor.source.log;

import dev.spoor.io.SpillFile;
import dev.spoor.jdbc.log.LogImageCodec;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.model.RowCodec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The last change of each key of one table. What outgrows memory is written as sorted runs, which
 * are merged when they are read.
 */
final class ImageMerger {
  private static final int MAX_READ_BUFFER_BYTES = 64 << 10;
  private static final int TOTAL_READ_BUFFER_BYTES = 2 << 20;
  private static final int MAX_SMALL_COUNT = 1000;
  private static final byte[] NO_BYTES = {};

  /** What the target needs for a key. */
  enum Action {
    INSERT,
    UPDATE,
    DELETE,
    /** The log lacks a value, so the row must be read from its table. */
    LOOK_UP
  }

  private static final List<Action> ACTIONS = List.of(Action.values());

  /**
   * The change of one key.
   *
   * @param encodedKey empty for a key that is the one integer {@code number}
   * @param image empty unless {@code action} writes it. It is encoded at once, since the garbage
   *     collector would copy each value of a decoded row several times
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Entry(long number, byte[] encodedKey, Action action, byte[] image)
      implements Comparable<Entry> {
    Key decodeKey() {
      return encodedKey.length == 0
          ? new Key(number)
          : new Key(RowCodec.decodeValues(ByteBuffer.wrap(encodedKey)));
    }

    @Override
    public int compareTo(Entry other) {
      return number != other.number
          ? Long.compare(number, other.number)
          : Arrays.compareUnsigned(encodedKey, other.encodedKey);
    }

    /** A row that the pull has inserted is still new to the target after an update. */
    Entry replaceWith(Entry later) {
      return action == Action.INSERT && later.action == Action.UPDATE
          ? new Entry(number, encodedKey, Action.INSERT, later.image)
          : action == Action.DELETE && later.action == Action.INSERT
              ? new Entry(number, encodedKey, Action.UPDATE, later.image)
              : later;
    }
  }

  private final LogImageCodec codec;
  private final SpillFile file;
  private final List<SpillFile.Extent> runs = new ArrayList<>();
  private List<Entry> entries = new ArrayList<>();

  ImageMerger(LogImageCodec codec, SpillFile file) {
    this.codec = codec;
    this.file = file;
  }

  /** {@code image} is null unless {@code action} writes it. */
  void addChange(Key key, Action action, @Nullable Row image) {
    byte[] bytes = codec.encodeOptionalImage(image);
    entries.add(
        key.values().length == 1 && key.get(0) instanceof Long number
            ? new Entry(number, NO_BYTES, action, bytes)
            : new Entry(0, RowCodec.encodeValues(key.values()), action, bytes));
  }

  /** Returns null unless the entry's action writes a row. */
  @Nullable Row decodeImage(Entry entry) {
    return codec.decodeOptionalImage(entry.image());
  }

  boolean isSmall() {
    return runs.isEmpty() && entries.size() <= MAX_SMALL_COUNT;
  }

  void spillToDisk() {
    if (entries.isEmpty()) {
      return;
    }
    readMemoryEntries(
        entry -> {
          file.writeByte((byte) ACTIONS.indexOf(entry.action()));
          file.writeLong(entry.number());
          file.writeBytes(entry.encodedKey());
          file.writeBytes(entry.image());
        });
    runs.add(file.endExtent());
    entries = new ArrayList<>();
  }

  /** Passes one entry for each key, nearly in index order. */
  void readEntries(Consumer<Entry> consumer) {
    if (runs.isEmpty()) {
      readMemoryEntries(consumer);
      return;
    }
    spillToDisk();
    int bufferBytes =
        Math.max(512, Math.min(MAX_READ_BUFFER_BYTES, TOTAL_READ_BUFFER_BYTES / runs.size()));
    PriorityQueue<Run> heap = new PriorityQueue<>();
    for (int i = 0; i < runs.size(); i++) {
      heap.add(new Run(i, file.openReader(runs.get(i), bufferBytes)));
    }
    Deduplicator deduplicator = new Deduplicator(consumer);
    while (!heap.isEmpty()) {
      Run run = heap.remove();
      boolean hasMore;
      // Most runs cover a key range of their own, and need no heap operation for each row.
      do {
        deduplicator.addEntry(run.readEntry());
        hasMore = run.readNextKey();
      } while (hasMore && (heap.isEmpty() || run.compareTo(heap.element()) < 0));
      if (hasMore) {
        heap.add(run);
      }
    }
    deduplicator.flushEntry();
  }

  private void readMemoryEntries(Consumer<Entry> consumer) {
    // The sort is stable, so the changes of a key stay in log order.
    Collections.sort(entries);
    Deduplicator deduplicator = new Deduplicator(consumer);
    entries.forEach(deduplicator::addEntry);
    deduplicator.flushEntry();
  }

  /** Reduces consecutive entries of one key to one. */
  private static final class Deduplicator {
    private final Consumer<Entry> consumer;
    private @Nullable Entry pending;

    Deduplicator(Consumer<Entry> consumer) {
      this.consumer = consumer;
    }

    void addEntry(Entry entry) {
      if (pending != null && pending.compareTo(entry) == 0) {
        pending = pending.replaceWith(entry);
      } else {
        flushEntry();
        pending = entry;
      }
    }

    void flushEntry() {
      if (pending != null) {
        consumer.accept(pending);
      }
    }
  }

  /** Holds only the next key of a run, since each run may start with a large row. */
  private static final class Run implements Comparable<Run> {
    private final int index;
    private final SpillFile.Reader reader;
    private Entry head;

    Run(int index, SpillFile.Reader reader) {
      this.index = index;
      this.reader = reader;
      this.head = readKey(reader);
    }

    boolean readNextKey() {
      if (!reader.hasRemaining()) {
        return false;
      }
      head = readKey(reader);
      return true;
    }

    Entry readEntry() {
      return new Entry(head.number(), head.encodedKey(), head.action(), reader.readBytes());
    }

    @Override
    public int compareTo(Run other) {
      int order = head.compareTo(other.head);
      return order != 0 ? order : Integer.compare(index, other.index);
    }
  }

  private static Entry readKey(SpillFile.Reader reader) {
    Action action = ACTIONS.get(reader.readByte());
    return new Entry(reader.readLong(), reader.readBytes(), action, NO_BYTES);
  }
}
