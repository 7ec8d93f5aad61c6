package dev.spoor.pipeline;

import dev.spoor.io.SpillManager;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.SourceSnapshot;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A source without rows, whose keys have the same representation as the target's. */
record StubSnapshot(boolean listsEveryChange) implements SourceSnapshot {
  @Override
  public boolean matchesPlan() {
    return true;
  }

  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    return ChangeSet.NONE;
  }

  @Override
  public void scanRows(TableMapping table, Consumer<Row> consumer) {}

  @Override
  public void scanRange(TableMapping table, ScanRange range, Consumer<Row> consumer) {}

  @Override
  public List<Key> readKeyRange(TableMapping table, @Nullable Key after, int limit) {
    return List.of();
  }

  @Override
  public void lookUpRows(TableMapping table, List<Key> keys, Consumer<Row> consumer) {}

  @Override
  public void matchRows(TableMapping table, List<Key> keys, BiConsumer<Key, Row> consumer) {}

  @Override
  public Optional<Key> toSourceKey(TableMapping table, Key key) {
    return Optional.of(key);
  }

  @Override
  public boolean hasUncapturedTruncate() {
    return false;
  }

  @Override
  public Set<TableName> findMissingRows(Map<Table, Key> rows) {
    return Set.of();
  }

  @Override
  public boolean blocksWriters() {
    return false;
  }

  @Override
  public void close() {}
}
