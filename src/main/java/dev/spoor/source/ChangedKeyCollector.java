package dev.spoor.source;

import dev.spoor.io.SpillManager;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.TableName;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** Collects the changed keys of all tables of a pull, under one memory limit. */
public final class ChangedKeyCollector {
  private static final long MAX_BUFFERED_BYTES = 16 << 20;

  private final SpillManager spillManager;
  private final Map<TableName, ChangedKeys> keysByTable = new HashMap<>();
  private long bufferedBytes;

  public ChangedKeyCollector(SpillManager spillManager) {
    this.spillManager = spillManager;
  }

  public BiConsumer<Key, Operation> createConsumer(TableName table) {
    ChangedKeys tableKeys =
        keysByTable.computeIfAbsent(table, unused -> new ChangedKeys(spillManager));
    return (key, operation) -> {
      bufferedBytes += tableKeys.addKey(key, operation);
      if (bufferedBytes >= MAX_BUFFERED_BYTES) {
        keysByTable.values().forEach(ChangedKeys::spillToDisk);
        bufferedBytes = 0;
      }
    };
  }

  public Map<TableName, ChangedKeys> getChangedKeys() {
    return keysByTable;
  }
}
