package dev.spoor.source.log;

import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.log.LogHandler;
import dev.spoor.jdbc.log.LogImageCodec;
import dev.spoor.jdbc.log.PartialRow;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangedKeyCollector;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.RowEvents;
import dev.spoor.source.TableChanges.Coverage;
import dev.spoor.source.log.ImageMerger.Action;
import dev.spoor.source.log.TableCapture.Delivery;
import dev.spoor.source.log.TableCapture.KeyCapture;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Collects one pull's changes of one table, in the forms that its {@link TableCapture} names. */
final class TableCollector {
  private final TableCapture capture;
  private final ChangedKeyCollector keys;
  private final List<BiConsumer<Key, Operation>> keyConsumers;
  private final SpillManager spillManager;
  private final ImageMerger merger;
  private final ChangeSpool spool;
  private final boolean hasInexactKey;
  private final boolean hasDeferrableKey;
  private boolean hasRowChanges;
  private boolean hasLookUps;
  private boolean looksUpAllKeys;
  private boolean needsReconcile;
  private Coverage coverage = Coverage.COMPLETE;

  TableCollector(
      TableCapture capture,
      boolean hasDeferrableKey,
      LogImageCodec codec,
      ChangedKeyCollector keys,
      SpillManager spillManager) {
    this.capture = capture;
    this.hasDeferrableKey = hasDeferrableKey;
    this.keys = keys;
    this.spillManager = spillManager;
    this.keyConsumers =
        capture.keyCaptures().stream().map(key -> keys.createConsumer(key.eventName())).toList();
    this.merger = new ImageMerger(codec, spillManager.getFile());
    this.spool = new ChangeSpool(codec, spillManager.getFile());
    this.hasInexactKey =
        capture.delivery() == Delivery.LAST_IMAGES && capture.logTable().table().hasInexactKey();
  }

  /** Whether the pull must read tables, in a snapshot that ends where the changes do. */
  boolean needsSnapshot() {
    return needsReconcile
        || hasLookUps
        || looksUpAllKeys
        || coverage != Coverage.COMPLETE
        || capture.isBaseTable()
        || !keyConsumers.isEmpty();
  }

  /** Whether a repeat of a change would be applied twice. */
  boolean appliesEachChange() {
    return capture.delivery() == Delivery.ALL_IMAGES || capture.delivery() == Delivery.HISTORY;
  }

  /** Whether the pull will compare the whole table, whatever its fingerprint. */
  boolean isCompared() {
    return needsReconcile || coverage != Coverage.COMPLETE;
  }

  void addRowChange(@Nullable Row before, @Nullable Row after, long commitMicros) {
    boolean isPartial = before instanceof PartialRow || after instanceof PartialRow;
    switch (capture.delivery()) {
      case HISTORY -> {
        // A key's old row may be deleted after its new one was written.
        boolean mayBeOutOfOrder =
            hasDeferrableKey
                && before != null
                && (after == null
                    || !Key.of(before, capture.keyIndexes())
                        .equals(Key.of(after, capture.keyIndexes())));
        raiseCoverage(isPartial || mayBeOutOfOrder ? Coverage.UNCERTAIN : Coverage.COMPLETE);
        spool.addChange(before, after, commitMicros);
      }
      case ALL_IMAGES -> {
        needsReconcile |= isPartial;
        if (!needsReconcile) {
          spool.addChange(before, after, commitMicros);
        }
      }
      default -> {}
    }
    addKeys(before, after, !(after instanceof PartialRow));
    hasRowChanges = true;
  }

  /** Has the rows of a change read from the table, whether or not its snapshot sees the change. */
  void addUncertainChange(@Nullable Row before, @Nullable Row after) {
    addKeys(before, after, false);
    hasLookUps |= capture.delivery() == Delivery.LAST_IMAGES;
  }

  @SuppressWarnings("ReferenceEquality")
  private void addKeys(@Nullable Row before, @Nullable Row after, boolean usesImage) {
    needsReconcile |= capture.delivery() == Delivery.RECONCILE;
    if (capture.delivery() == Delivery.LAST_IMAGES) {
      Key newKey = extractKey(after, capture.keyIndexes(), true);
      Key oldKey = before == after ? newKey : extractKey(before, capture.keyIndexes(), true);
      boolean keepsKey = oldKey != null && (oldKey == newKey || oldKey.equals(newKey));
      if (oldKey != null && !keepsKey) {
        // The target may take another spelling of the key for the same one, such as 1.0 for 1.00.
        looksUpAllKeys |= hasInexactKey;
        merger.addChange(oldKey, usesImage ? Action.DELETE : Action.LOOK_UP, null);
      }
      if (newKey != null) {
        merger.addChange(
            newKey,
            !usesImage ? Action.LOOK_UP : keepsKey ? Action.UPDATE : Action.INSERT,
            usesImage ? after : null);
      }
      hasLookUps |= !usesImage;
    }
    for (int i = 0; i < keyConsumers.size(); i++) {
      addCapturedKeys(capture.keyCaptures().get(i), keyConsumers.get(i), before, after);
    }
  }

  private void addCapturedKeys(
      KeyCapture key,
      BiConsumer<Key, Operation> consumer,
      @Nullable Row before,
      @Nullable Row after) {
    Key oldKey = extractKey(before, key.indexes(), key.isKey());
    Key newKey = extractKey(after, key.indexes(), key.isKey());
    boolean keepsKey = Objects.equals(oldKey, newKey);
    if (oldKey != null && !keepsKey) {
      consumer.accept(oldKey, key.isKey() ? Operation.DELETE : Operation.UPDATE);
    }
    if (newKey != null) {
      consumer.accept(newKey, keepsKey || !key.isKey() ? Operation.UPDATE : Operation.INSERT);
    }
  }

  /** Returns null for no image, for join values with a null, and for a key that finds no row. */
  private @Nullable Key extractKey(@Nullable Row image, int[] indexes, boolean isKey) {
    if (image == null) {
      return null;
    }
    Key key = Key.of(image, indexes);
    boolean isLogged = indexes.length > 0 && PartialRow.hasValues(image, indexes);
    if (isLogged && key.isComplete()) {
      return key;
    }
    needsReconcile |= !isLogged || isKey || !Arrays.asList(key.values()).contains(null);
    return null;
  }

  void addTableChange(LogHandler.TableEvent event) {
    if (capture.delivery() != Delivery.HISTORY || event == LogHandler.TableEvent.CHANGED) {
      needsReconcile = true;
    } else {
      raiseCoverage(
          event == LogHandler.TableEvent.ALTERED ? Coverage.UNCERTAIN : Coverage.TRUNCATED);
    }
  }

  /** Has the table compared, without a gap in its history. */
  void requestComparison() {
    addTableChange(LogHandler.TableEvent.ALTERED);
  }

  private void raiseCoverage(Coverage other) {
    coverage = other.compareTo(coverage) > 0 ? other : coverage;
  }

  void spillToDisk() {
    merger.spillToDisk();
    spool.spillToDisk();
  }

  /** Adds the table's changes to the parts of a {@link ChangeSet}. Call it once. */
  void exportChanges(
      Map<TableName, RowEvents> rowEvents,
      Set<TableName> tablesToReconcile,
      Supplier<TableSnapshot> snapshot) {
    TableName name = capture.getName();
    if (needsReconcile) {
      tablesToReconcile.add(name);
    }
    if (capture.isBaseTable() && capture.delivery() == Delivery.NONE) {
      // An entry without keys shows the table's views that it has changed.
      keys.getChangedKeys().computeIfAbsent(name, unused -> new ChangedKeys(spillManager));
    }
    SpooledChanges changes = new SpooledChanges(capture, spool, coverage, snapshot);
    if (capture.delivery() == Delivery.HISTORY) {
      rowEvents.put(name, changes);
    } else if (capture.delivery() == Delivery.ALL_IMAGES && hasRowChanges && !needsReconcile) {
      rowEvents.put(name, changes.toRowEvents());
    } else if (capture.delivery() == Delivery.LAST_IMAGES) {
      boolean listsAllKeys = needsReconcile || looksUpAllKeys;
      if (listsAllKeys || hasLookUps) {
        BiConsumer<Key, Operation> consumer = keys.createConsumer(name);
        merger.readEntries(
            entry -> {
              if (listsAllKeys || entry.action() == Action.LOOK_UP) {
                consumer.accept(
                    entry.decodeKey(),
                    entry.action() == Action.INSERT ? Operation.INSERT : Operation.UPDATE);
              }
            });
      }
      if (!listsAllKeys) {
        rowEvents.put(name, new LastImages(capture.logTable().columns(), merger));
      }
    }
  }
}
