package dev.spoor.source.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.jdbc.spi.HistoryTriggerSupport;
import dev.spoor.model.Key;
import dev.spoor.model.Row;
import dev.spoor.source.RowChange;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * Turns the confirmed candidates of one table into changes. A write can reach one row in several
 * ways, so the candidates of a group that share a key are merged. See {@link
 * HistoryTriggerSupport}.
 */
final class CandidateGroups {
  /** A larger group takes no more memory: its further candidates are not merged. */
  static final int MAX_MERGED_CANDIDATES = 10_000;

  private static final long MAX_MERGED_BYTES = 8 << 20;

  private static final class Group {
    final Map<Key, RowChange> changes = new LinkedHashMap<>();
    final Set<Key> sameKeyOnly = new HashSet<>();
    long byteCount;
    @Nullable SpillableRowBuffer overflow;
  }

  private final ChangeDecoder decoder;
  private final int[] keyIndexes;
  private final SpillManager spillManager;
  private final Consumer<RowChange> consumer;
  private final Map<String, Group> groups = new HashMap<>();

  CandidateGroups(
      ChangeDecoder decoder,
      int[] keyIndexes,
      SpillManager spillManager,
      Consumer<RowChange> consumer) {
    this.decoder = decoder;
    this.keyIndexes = keyIndexes;
    this.spillManager = spillManager;
    this.consumer = consumer;
  }

  /** Whether a group that has this many candidates of this size may list a row twice. */
  static boolean exceedsLimit(long candidateCount, long byteCount) {
    return candidateCount > MAX_MERGED_CANDIDATES || byteCount > MAX_MERGED_BYTES;
  }

  /** Takes the table's events in the order of their ids. */
  void addEvent(byte[] event, String time) {
    switch (event[0]) {
      case HistoryTriggerSupport.BEGIN -> groups.remove(getGroupName(event));
      case HistoryTriggerSupport.CONFIRMATION -> confirmGroup(getGroupName(event), null);
      case HistoryTriggerSupport.CANDIDATE,
          HistoryTriggerSupport.SAME_KEY_CANDIDATE,
          HistoryTriggerSupport.WITHDRAWAL ->
          addCandidate(event, time);
      default -> {
        RowChange change = decoder.decodeChange(event, time);
        if (!groups.isEmpty()) {
          // With recursive triggers, SQLite logs a replaced row itself.
          Optional.ofNullable(change.before())
              .map(this::extractKey)
              .ifPresent(key -> groups.values().forEach(group -> group.changes.remove(key)));
          confirmGroup(Character.toString(event[0]), change.after());
        }
        consumer.accept(change);
      }
    }
  }

  /** Returns the group of a marker or a candidate. */
  static String getGroupName(byte[] event) {
    int separator = ArrayUtils.indexOf(event, (byte) ';');
    return new String(event, 1, (separator < 0 ? event.length : separator) - 1, UTF_8);
  }

  /** Returns the change event within {@code candidate}. */
  static byte[] extractChange(byte[] candidate) {
    return Arrays.copyOfRange(
        candidate, ArrayUtils.indexOf(candidate, (byte) ';') + 1, candidate.length);
  }

  private void addCandidate(byte[] event, String time) {
    Group group = groups.computeIfAbsent(getGroupName(event), name -> new Group());
    RowChange change = decoder.decodeChange(extractChange(event), time);
    // Equal rows of a table without a key are distinct.
    Key key =
        keyIndexes.length == 0
            ? new Key((long) group.changes.size())
            : extractKey(requireNonNull(change.before()));
    if (event[0] == HistoryTriggerSupport.WITHDRAWAL) {
      group.changes.remove(key);
    } else if (group.changes.containsKey(key)) {
      group.changes.merge(key, change, CandidateGroups::mergeChanges);
    } else if (exceedsLimit(group.changes.size(), group.byteCount)) {
      group.overflow = requireNonNullElseGet(group.overflow, spillManager::createBuffer);
      group.overflow.accept(new Key(extractChange(event), time));
    } else {
      group.byteCount += event.length;
      group.changes.put(key, change);
      if (event[0] == HistoryTriggerSupport.SAME_KEY_CANDIDATE) {
        group.sameKeyOnly.add(key);
      }
    }
  }

  /** Both changes start from the same row. A delete prevails, and updates add up. */
  private static RowChange mergeChanges(RowChange first, RowChange second) {
    if (first.after() == null || second.after() == null) {
      return new RowChange(first.before(), null, first.time());
    }
    @Nullable Object[] values = first.after().values().clone();
    for (int i = 0; i < values.length; i++) {
      if (!Objects.deepEquals(requireNonNull(second.before()).get(i), second.after().get(i))) {
        values[i] = second.after().get(i);
      }
    }
    return new RowChange(first.before(), Row.of(values), first.time());
  }

  private void confirmGroup(String name, @Nullable Row written) {
    Group group = groups.remove(name);
    if (group == null) {
      return;
    }
    group.changes.forEach(
        (key, change) -> {
          if (!group.sameKeyOnly.contains(key)
              || (written != null && key.equals(extractKey(written)))) {
            consumer.accept(change);
          }
        });
    if (group.overflow != null) {
      group.overflow.forEachRow(
          row ->
              consumer.accept(
                  decoder.decodeChange(
                      (byte[]) requireNonNull(row.get(0)), String.valueOf(row.get(1)))));
      group.overflow.close();
    }
  }

  private Key extractKey(Row row) {
    return Key.of(row, keyIndexes);
  }
}
