package dev.spoor.sink.search;

import dev.spoor.config.JobConfig;
import dev.spoor.error.DataStoreException;
import dev.spoor.model.Column;
import dev.spoor.model.TableMapping;
import dev.spoor.model.TypeCategory;
import dev.spoor.model.ValueFormatter;
import dev.spoor.search.BulkTransport;
import dev.spoor.search.IndexMetadata;
import dev.spoor.search.RestBulkTransport;
import dev.spoor.search.SearchClient;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.SchemaChangeRequiredException;
import dev.spoor.sink.Sink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.SinkReader;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.state.JobStateStore;
import dev.spoor.state.search.JobStateDocument.TableEntry;
import dev.spoor.state.search.SearchJobLock;
import dev.spoor.state.search.SearchStateStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A job's indexes on an Elasticsearch or OpenSearch server. */
public final class SearchSink implements Sink, PartitionedSink.Factory {
  private static final Logger LOG = LoggerFactory.getLogger(SearchSink.class);

  private final JobConfig job;
  private final SearchClient client;
  private final SearchStateStore stateStore;
  private BulkTransport transport;

  SearchSink(JobConfig job, SearchClient client) {
    this.job = job;
    this.client = client;
    this.stateStore = new SearchStateStore(client, job.name());
    this.transport = new RestBulkTransport(client);
  }

  @Override
  public JobStateStore getStateStore() {
    return stateStore;
  }

  @Override
  public boolean storesDocuments() {
    return true;
  }

  public SearchClient getClient() {
    return client;
  }

  /** Sets the transport for the documents of later pulls. */
  public void setTransport(BulkTransport transport) {
    this.transport = transport;
  }

  @Override
  public SinkPlan planSchema(List<TableMapping> mappings, boolean adopt) {
    SearchSinkPlan plan = new SearchSinkPlan(job, stateStore, mappings, adopt);
    if (plan.indexes.stream().anyMatch(IndexMetadata::usesSegmentReplication)) {
      client.preferPrimaryShards();
    }
    return plan;
  }

  @Override
  public void applySchema(SinkPlan sinkPlan) {
    SearchSinkPlan plan = castPlan(sinkPlan);
    try (SearchJobLock lock = stateStore.acquireLock()) {
      if (!plan.matchesServer(client)) {
        // Another process changed the indexes first, and the caller plans again.
        return;
      }
      for (String table : plan.removedTables) {
        stateStore.getRejectedRows().deleteRowsBefore(table, lock.getAttempt());
        LOG.warn(
            "{}: the index of {} has left the job: it keeps its documents, and no longer follows",
            job.name(),
            ValueFormatter.toSingleLine(table));
      }
      lock.updateDocument(plan::updateJobDocument);
      for (SearchTargetTable table : plan.getTables()) {
        AliasPlan aliasPlan = table.getAliasPlan();
        if (!aliasPlan.isApplied()) {
          DataStoreException.runForTable(
              table.getSourceName().toString(),
              () -> aliasPlan.applyChanges(client, lock.getAttempt()));
        }
      }
    }
  }

  @Override
  public void widenSchema(SchemaChangeRequiredException change) {
    String table = change.getTable().getSourceName().toString();
    stateStore.updateJobDocument(
        document -> document.updateEntry(table, entry -> widenEntry(entry, change.getColumns())));
  }

  /** An empty {@code columns} means that the steps generate keys. */
  private static TableEntry widenEntry(TableEntry entry, List<Column> columns) {
    Map<String, TypeCategory> fields = new HashMap<>(entry.addedFields());
    columns.forEach(column -> fields.put(column.name(), column.getCategory()));
    boolean compareAll = entry.requiresFullComparison() || columns.isEmpty();
    return new TableEntry(
            entry.schemaVersion(), entry.state(), fields, compareAll, entry.adopting())
        .withoutFingerprint();
  }

  @Override
  public SinkTransaction beginTransaction(SinkPlan plan) {
    SearchJobLock lock = stateStore.acquireWriteLock();
    try {
      return new SearchTransaction(stateStore, lock, transport, castPlan(plan));
    } catch (RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  @Override
  public PartitionedSink createPartitionedSink() {
    return new SearchPartitionedSink(job.name(), stateStore, () -> transport);
  }

  @Override
  public SinkReader openReader(SinkPlan plan) {
    return new SpooledSearchReader(stateStore, castPlan(plan));
  }

  @Override
  public SinkReader openLiveReader(SinkPlan plan) {
    return new SearchSinkReader(stateStore, stateStore.loadJobDocument(), castPlan(plan));
  }

  private static SearchSinkPlan castPlan(SinkPlan plan) {
    return (SearchSinkPlan) plan;
  }
}
