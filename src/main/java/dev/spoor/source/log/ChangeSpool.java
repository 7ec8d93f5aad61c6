package dev.spoor.source.log;

import dev.spoor.io.SpillFile;
import dev.spoor.jdbc.log.LogImageCodec;
import dev.spoor.jdbc.log.PartialRow;
import dev.spoor.model.Row;
import dev.spoor.source.RowChange;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Every change of one table in log order. What outgrows memory goes to a temporary file. */
final class ChangeSpool {
  private static final int READ_BUFFER_BYTES = 64 << 10;

  @SuppressWarnings("ArrayRecordComponent")
  private record Entry(byte[] before, byte[] after, long commitMicros) {}

  private final LogImageCodec codec;
  private final SpillFile file;
  private final List<SpillFile.Extent> extents = new ArrayList<>();
  private List<Entry> entries = new ArrayList<>();
  private long formattedMicros = Long.MIN_VALUE;
  private String formattedTime = "";

  ChangeSpool(LogImageCodec codec, SpillFile file) {
    this.codec = codec;
    this.file = file;
  }

  /** Each value that an image lacks becomes {@link RowChange#UNKNOWN}. */
  void addChange(@Nullable Row before, @Nullable Row after, long commitMicros) {
    entries.add(new Entry(encodeImage(before), encodeImage(after), commitMicros));
  }

  private byte[] encodeImage(@Nullable Row image) {
    if (!(image instanceof PartialRow partial)) {
      return codec.encodeOptionalImage(image);
    }
    @Nullable Object[] values = partial.values().clone();
    partial.missingIndexes().stream().forEach(index -> values[index] = RowChange.UNKNOWN);
    return codec.encodeImage(Row.of(values));
  }

  void spillToDisk() {
    if (entries.isEmpty()) {
      return;
    }
    for (Entry entry : entries) {
      file.writeBytes(entry.before());
      file.writeBytes(entry.after());
      file.writeLong(entry.commitMicros());
    }
    extents.add(file.endExtent());
    entries = new ArrayList<>();
  }

  void readChanges(Consumer<RowChange> consumer) {
    for (SpillFile.Extent extent : extents) {
      for (SpillFile.Reader reader = file.openReader(extent, READ_BUFFER_BYTES);
          reader.hasRemaining(); ) {
        consumer.accept(
            new RowChange(
                codec.decodeOptionalImage(reader.readBytes()),
                codec.decodeOptionalImage(reader.readBytes()),
                formatTime(reader.readLong())));
      }
    }
    for (Entry entry : entries) {
      consumer.accept(
          new RowChange(
              codec.decodeOptionalImage(entry.before()),
              codec.decodeOptionalImage(entry.after()),
              formatTime(entry.commitMicros())));
    }
  }

  private String formatTime(long micros) {
    if (micros != formattedMicros) {
      formattedMicros = micros;
      formattedTime = RowChange.formatTime(Instant.EPOCH.plus(micros, ChronoUnit.MICROS));
    }
    return formattedTime;
  }
}
