package dev.spoor.source;

import dev.spoor.context.IsolationBudget;
import dev.spoor.io.SpillManager;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A snapshot that leaves each method to another one, unless a subclass overrides it. */
public abstract class ForwardingSnapshot implements SourceSnapshot {
  protected abstract SourceSnapshot getDelegate();

  @Override
  public boolean matchesPlan() {
    return getDelegate().matchesPlan();
  }

  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    return getDelegate().readChanges(since, forceCleanup, spillManager);
  }

  @Override
  public boolean hasMoreChanges() {
    return getDelegate().hasMoreChanges();
  }

  @Override
  public void scanRows(TableMapping table, Consumer<Row> consumer) {
    getDelegate().scanRows(table, consumer);
  }

  @Override
  public void scanRange(TableMapping table, ScanRange range, Consumer<Row> consumer) {
    getDelegate().scanRange(table, range, consumer);
  }

  @Override
  public List<ScanRange> splitRange(TableMapping table, ScanRange range, long rowCount) {
    return getDelegate().splitRange(table, range, rowCount);
  }

  @Override
  public boolean supportsPhysicalRanges(TableMapping table) {
    return getDelegate().supportsPhysicalRanges(table);
  }

  @Override
  public void setIsolationBudget(TableMapping table, IsolationBudget budget) {
    getDelegate().setIsolationBudget(table, budget);
  }

  @Override
  public void checkNoLockWaiter() {
    getDelegate().checkNoLockWaiter();
  }

  @Override
  public void releaseLocks() {
    getDelegate().releaseLocks();
  }

  @Override
  public List<Key> readKeyRange(TableMapping table, @Nullable Key after, int limit) {
    return getDelegate().readKeyRange(table, after, limit);
  }

  @Override
  public void lookUpRows(TableMapping table, List<Key> keys, Consumer<Row> consumer) {
    getDelegate().lookUpRows(table, keys, consumer);
  }

  @Override
  public void matchRows(TableMapping table, List<Key> keys, BiConsumer<Key, Row> consumer) {
    getDelegate().matchRows(table, keys, consumer);
  }

  @Override
  public Optional<Key> toSourceKey(TableMapping table, Key key) {
    return getDelegate().toSourceKey(table, key);
  }

  @Override
  public boolean hasUncapturedTruncate() {
    return getDelegate().hasUncapturedTruncate();
  }

  @Override
  public Set<TableName> findMissingRows(Map<Table, Key> rows) {
    return getDelegate().findMissingRows(rows);
  }

  @Override
  public boolean blocksWriters() {
    return getDelegate().blocksWriters();
  }

  @Override
  public void close() {
    getDelegate().close();
  }

  @Override
  public Optional<Map<TableName, String>> findNextCaptureVersions() {
    return getDelegate().findNextCaptureVersions();
  }
}
