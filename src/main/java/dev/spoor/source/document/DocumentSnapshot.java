package dev.spoor.source.document;

import dev.spoor.io.SpillManager;
import dev.spoor.io.SpillableRowBuffer;
import dev.spoor.model.Key;
import dev.spoor.model.Offset;
import dev.spoor.model.Row;
import dev.spoor.model.ScanRange;
import dev.spoor.model.Table;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.ForwardingSnapshot;
import dev.spoor.source.SourceSnapshot;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Wraps a snapshot so that each document type can be read like a table. */
final class DocumentSnapshot extends ForwardingSnapshot {
  private final SourceSnapshot delegate;
  private final Map<TableName, DocumentType> documents;

  DocumentSnapshot(SourceSnapshot delegate, Map<TableName, DocumentType> documents) {
    this.delegate = delegate;
    this.documents = documents;
  }

  @Override
  protected SourceSnapshot getDelegate() {
    return delegate;
  }

  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    ChangeSet changes = delegate.readChanges(since, forceCleanup, spillManager);
    RootKeyResolver resolver = new RootKeyResolver(delegate, changes, spillManager);
    Map<TableName, ChangedKeys> keys = new HashMap<>(changes.changedKeys());
    Set<TableName> tablesToReconcile = new HashSet<>(changes.tablesToReconcile());
    for (DocumentType document : documents.values()) {
      TableName name = document.getName();
      keys.remove(name);
      tablesToReconcile.remove(name);
      ChangedKeys rootKeys = resolver.resolveKeys(document.root());
      if (rootKeys.getChangeCount() > 0) {
        keys.put(name, rootKeys);
      }
      if (resolver.requiresReconcile(document.root())) {
        tablesToReconcile.add(name);
      }
    }
    return new ChangeSet(
        keys,
        changes.rowEvents(),
        tablesToReconcile,
        changes.nextOffset(),
        changes.consumedCommits(),
        changes.acknowledgement());
  }

  @Override
  public void scanRows(TableMapping table, Consumer<Row> consumer) {
    readRows(table, delegate::scanRows, consumer);
  }

  @Override
  public void scanRange(TableMapping table, ScanRange range, Consumer<Row> consumer) {
    readRows(table, (rows, rowConsumer) -> delegate.scanRange(rows, range, rowConsumer), consumer);
  }

  @Override
  public List<ScanRange> splitRange(TableMapping table, ScanRange range, long rowCount) {
    DocumentType document = documents.get(table.getTableName());
    return delegate.splitRange(
        document == null ? table : document.root().mapping(), range, rowCount);
  }

  @Override
  public List<String> listUnrecordedCommits(
      ChangeSet changes, Supplier<Set<String>> recordedCommits) {
    return delegate.listUnrecordedCommits(changes, recordedCommits);
  }

  @Override
  public List<Key> readKeyRange(TableMapping table, @Nullable Key after, int limit) {
    DocumentType document = documents.get(table.getTableName());
    return delegate.readKeyRange(
        document == null ? table : document.root().mapping(), after, limit);
  }

  @Override
  public void lookUpRows(TableMapping table, List<Key> keys, Consumer<Row> consumer) {
    readRows(table, (rows, rowConsumer) -> delegate.lookUpRows(rows, keys, rowConsumer), consumer);
  }

  private void readRows(
      TableMapping table, BiConsumer<TableMapping, Consumer<Row>> query, Consumer<Row> consumer) {
    DocumentType document = documents.get(table.getTableName());
    if (document == null) {
      query.accept(table, consumer);
      return;
    }
    // A connection streams one result at a time, so root rows are buffered before nested reads.
    try (SpillableRowBuffer rootRows = new SpillableRowBuffer()) {
      query.accept(document.root().mapping(), rootRows);
      DocumentAssembler assembler = new DocumentAssembler(delegate, document);
      rootRows.forEachBatch(batch -> assembler.assembleDocuments(batch, consumer));
    }
  }

  @Override
  public Set<TableName> findMissingRows(Map<Table, Key> rows) {
    Map<Table, Key> tables = new LinkedHashMap<>();
    Set<TableName> missing = new HashSet<>();
    rows.forEach(
        (table, key) -> {
          DocumentType document = documents.get(table.name());
          if (document == null) {
            tables.put(table, key);
          } else if (!delegate
              .findMissingRows(Map.of(document.root().mapping().table(), key))
              .isEmpty()) {
            missing.add(table.name());
          }
        });
    missing.addAll(delegate.findMissingRows(tables));
    return missing;
  }

  @Override
  public boolean listsEveryChange() {
    return delegate.listsEveryChange();
  }

  @Override
  public boolean rewindTo(Offset offset) {
    return delegate.rewindTo(offset);
  }

  /** A document has no storage pages of its own. */
  @Override
  public boolean supportsPhysicalRanges(TableMapping table) {
    return false;
  }
}
