package dev.spoor.sink.search;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.error.JobPausedException;
import dev.spoor.error.SpoorException;
import dev.spoor.model.Batch;
import dev.spoor.model.Column;
import dev.spoor.model.Json;
import dev.spoor.model.JsonBuffer;
import dev.spoor.model.JsonRowSerializer;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.Row;
import dev.spoor.model.TableName;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueConversionException;
import dev.spoor.model.partition.ParkedRecord;
import dev.spoor.model.partition.PartitionProgress;
import dev.spoor.model.partition.TopicProgress;
import dev.spoor.search.BulkIndexer;
import dev.spoor.search.BulkTransport;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.IndexMetadata;
import dev.spoor.search.ResponseStatus;
import dev.spoor.search.RestBulkTransport;
import dev.spoor.search.ScrollCursor;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.JobLock;
import dev.spoor.state.search.SearchParkedRecordStore;
import dev.spoor.state.search.SearchPartitionStore;
import dev.spoor.state.search.SearchStateStore;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One attempt to write some partitions. Documents take effect as they are written. */
final class SearchPartitionTransaction extends SearchSinkReader implements PartitionTransaction {
  private static final Logger LOG = LoggerFactory.getLogger(SearchPartitionTransaction.class);
  private static final int RETRACTIONS_PER_REQUEST = 2000;

  private final SearchStateStore stateStore;
  private final SearchPartitionStore store;
  private final PartitionClaims claims;
  private final JobLock lock;
  private final BulkIndexer indexer;
  private final List<Rejection> rejections = new ArrayList<>();
  private final Set<String> clearedTopics = new HashSet<>();
  private final Set<String> tablesToRecount = new HashSet<>();
  private final Map<String, Map<Integer, PartitionProgress>> initialPartitions = new HashMap<>();

  /** The ids of the documents that this attempt has sent, by source table and then by alias. */
  private final Map<TableName, Map<String, List<String>>> indexedIds = new HashMap<>();

  private boolean hasWrites;
  private boolean committed;

  SearchPartitionTransaction(
      SearchStateStore stateStore,
      SearchPartitionStore store,
      SearchSinkPlan plan,
      BulkTransport transport,
      PartitionClaims claims,
      JobLock lock) {
    super(stateStore, stateStore.loadJobDocument(), plan);
    this.stateStore = stateStore;
    this.store = store;
    this.claims = claims;
    this.lock = lock;
    this.indexer = new BulkIndexer(client, transport, claims.getVersion());
    claims
        .listTopics()
        .forEach(topic -> initialPartitions.put(topic, Map.copyOf(getProgress(topic).partitions)));
    if (getJobState().paused()) {
      claims.releasePartitions();
      throw new JobPausedException();
    }
  }

  @Override
  public TopicProgress getProgress(String topic) {
    return claims.getProgress(topic);
  }

  @Override
  public void completeClear(String topic) {
    clearedTopics.add(topic);
  }

  @Override
  public void writeBatch(Batch batch) {
    SearchTargetTable table = plan.getTable(batch.getTableName());
    String alias = IndexMetadata.getWriteAlias(table.getIndexName());
    List<String> ids = listIndexedIds(table, alias);
    JsonBuffer buffer = new JsonBuffer();
    indexer.setSourceTable(alias, getStateKey(table));
    hasWrites = true;
    for (Row row : batch.getRows()) {
      Consumer<String> listener =
          error -> {
            if (!error.isEmpty()) {
              rejections.add(new Rejection(batch.getTableName(), batch.getOperation(), row, error));
            }
          };
      try {
        if (batch.getOperation() == Operation.DELETE) {
          indexer.addItem(alias, BulkItem.delete(table.encodeId(Key.of(row))), listener);
        } else {
          BulkItem item =
              BulkItem.index(
                  table.encodeId(Key.of(row, table.keyIndexes())), table.serializeRow(row, buffer));
          ids.add(item.id());
          indexer.addItem(alias, item, listener);
        }
      } catch (ValueConversionException e) {
        listener.accept(String.valueOf(e.getMessage()));
      }
    }
  }

  private List<String> listIndexedIds(TargetTable table, String alias) {
    return indexedIds
        .computeIfAbsent(table.getSourceName(), name -> new HashMap<>())
        .computeIfAbsent(alias, name -> new ArrayList<>());
  }

  @Override
  public void deleteAllRows(TargetTable table) {
    throw new IllegalStateException("an index is cleared by the keys of its documents");
  }

  @Override
  public void clearRejectedRows(TargetTable table) {
    getParkedRecords(table).deleteAllRecords(claims.getVersion());
    tablesToRecount.add(getStateKey(table));
  }

  /** An unfinished attempt may have parked records without counting them. */
  @Override
  public boolean hasParkedRecords(TargetTable table) {
    return getTableState(table).rejectedRowCount() > 0 || claims.followsUnfinishedAttempt();
  }

  @Override
  public void updateParkedRecords(
      TargetTable table, String topic, List<ParkedRecord> saved, Collection<Long> deletedIds) {
    SearchParkedRecordStore parked = getParkedRecords(table);
    if (!saved.isEmpty() || !deletedIds.isEmpty() || claims.followsUnfinishedAttempt()) {
      hasWrites = true;
      saved.forEach(
          record ->
              listIndexedIds(table, parked.getAlias()).add(parked.getDocumentId(record.id())));
      parked.updateRecords(topic, saved, deletedIds, claims.getVersion());
      tablesToRecount.add(getStateKey(table));
    }
  }

  @Override
  public SearchParkedRecordStore getParkedRecords(TargetTable table) {
    return store.getParkedRecords(getStateKey(table));
  }

  @Override
  public Map<Long, String> readKeyEntries(String topic, Collection<Long> ids) {
    return store.readKeyEntries(topic, ids);
  }

  @Override
  public void saveKeyEntries(String topic, Map<Long, String> entries) {
    store.saveKeyEntries(topic, entries, claims.getVersion());
  }

  @Override
  public void deleteKeyEntries(String topic) {
    store.deleteKeyEntries(topic, claims.getVersion());
  }

  /** A row has its key's values, and a JSON node for each other field. */
  @Override
  public void lookUpValues(TargetTable targetTable, List<Key> keys, Consumer<Row> consumer) {
    SearchTargetTable table = plan.getTable(targetTable.getSourceName());
    List<Column> fields =
        table.columns().stream().map(name -> Column.of(name, SearchTargetTable.JSON_TYPE)).toList();
    List<String> fieldNames = new JsonRowSerializer(fields, true).getFieldNames();
    ScrollCursor.fetchDocuments(
        client,
        table.getIndexName(),
        keys.stream().map(table::encodeId).toList(),
        hit -> {
          @Nullable Object[] values = fieldNames.stream().map(hit.path("_source")::path).toArray();
          Key key = table.parseKey(hit);
          for (int i = 0; i < table.keyIndexes().length; i++) {
            values[table.keyIndexes()[i]] = key.get(i);
          }
          consumer.accept(Row.of(values));
        });
  }

  @Override
  public @Nullable Object toSourceValue(
      TargetTable table, Row storedRow, int index, Column sourceColumn) {
    JsonNode value = (JsonNode) requireNonNull(storedRow.get(index));
    if (value.isMissingNode()) {
      throw new ValueConversionException("the document lacks the field");
    }
    return sourceColumn.getCategory() == TypeCategory.JSON && !value.isNull()
        ? Json.write(value)
        : JsonRowSerializer.parseKeyValue(value, sourceColumn);
  }

  @Override
  public List<Rejection> finishWrites() {
    indexer.flush();
    return rejections;
  }

  @Override
  public void commitProgress(String notification) {
    if (!tablesToRecount.isEmpty()) {
      // The count is repeated if another replica has stored one in between.
      store.updateJobDocument(
          document -> {
            tablesToRecount.forEach(
                name ->
                    document.updateEntry(
                        name, entry -> entry.withRejectedRowCount(rejectedRows.countRows(name))));
            document.renewStateVersion();
          });
    }
    if (!notification.isEmpty()) {
      indexedIds.keySet().forEach(name -> client.refreshIndex(plan.getTable(name).getIndexName()));
      stateStore.addNotification(claims.getVersion(), notification);
    }
    claims.commitProgress(clearedTopics);
    committed = true;
  }

  @Override
  public Connection getConnection() {
    throw SearchTransaction.createNoConnectionError();
  }

  @Override
  public void close() {
    try (lock) {
      if (!committed && hasWrites) {
        claims.listTopics().forEach(this::retractWrites);
      } else if (!committed) {
        claims.releasePartitions();
      }
    } catch (SpoorException | ResponseStatus.RequestFailedException e) {
      LOG.debug("cannot end an attempt; the next one writes its records again", e);
    }
  }

  /**
   * The server forgets the version of a deleted document, so a replica that was frozen for long can
   * have brought one back. If later attempts have written all its records, a document that still
   * has its version is such a one, and these deletes affect no other.
   */
  private void retractWrites(String topic) {
    TopicProgress progress = getProgress(topic);
    if (!claims.isSuperseded(topic, !progress.partitions.equals(initialPartitions.get(topic)))) {
      return;
    }
    BulkTransport transport = new RestBulkTransport(client);
    indexedIds
        .getOrDefault(progress.toTableName(), Map.of())
        .forEach(
            (alias, ids) -> {
              for (int start = 0; start < ids.size(); start += RETRACTIONS_PER_REQUEST) {
                List<String> part =
                    ids.subList(start, Math.min(ids.size(), start + RETRACTIONS_PER_REQUEST));
                transport.sendBulk(
                    alias,
                    claims.getRetractionVersion(),
                    BulkIndexer.requireAlias(part.stream().map(BulkItem::delete).toList()));
              }
            });
  }
}
