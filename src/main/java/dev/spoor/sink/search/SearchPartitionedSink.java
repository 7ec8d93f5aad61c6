package dev.spoor.sink.search;

import static java.util.stream.Collectors.toSet;

import dev.spoor.model.TableName;
import dev.spoor.search.BulkTransport;
import dev.spoor.search.IndexMetadata;
import dev.spoor.search.SearchClient;
import dev.spoor.sink.PartitionTransaction;
import dev.spoor.sink.PartitionedSink;
import dev.spoor.sink.SinkPlan;
import dev.spoor.sink.TargetTable;
import dev.spoor.state.JobLock;
import dev.spoor.state.PartitionStore;
import dev.spoor.state.TableState;
import dev.spoor.state.search.JobStateDocument;
import dev.spoor.state.search.SearchJobLock;
import dev.spoor.state.search.SearchPartitionStore;
import dev.spoor.state.search.SearchStateStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** A job's indexes, written by all its replicas at once. */
final class SearchPartitionedSink implements PartitionedSink {
  private final SearchStateStore stateStore;
  private final SearchPartitionStore store;
  private final SearchClient client;
  private final Supplier<BulkTransport> transport;

  SearchPartitionedSink(
      String jobName, SearchStateStore stateStore, Supplier<BulkTransport> transport) {
    this.stateStore = stateStore;
    this.client = stateStore.getClient();
    this.store = new SearchPartitionStore(client, jobName);
    this.transport = transport;
  }

  @Override
  public PartitionStore getStore() {
    return store;
  }

  @Override
  public boolean prefersLargePulls() {
    return true;
  }

  @Override
  public boolean hasTable(SinkPlan plan, TargetTable table) {
    return getAliasPlan(table).findLatestIndex().isPresent();
  }

  /**
   * A topic may no longer have the records to fill a new index, so new fields join the current one.
   */
  @Override
  public Set<TableName> extendTables(SinkPlan plan) {
    return plan.listTables().stream()
        .filter(table -> !table.exists() && !getAliasPlan(table).extendLatestIndex(client))
        .map(TargetTable::getSourceName)
        .collect(toSet());
  }

  @Override
  public void saveFingerprints(SinkPlan plan, Function<TargetTable, String> fingerprints) {
    JobStateDocument stored = stateStore.loadJobDocument();
    List<TargetTable> outdated =
        plan.listTables().stream()
            .filter(
                table ->
                    !stored
                        .getEntry(SearchSinkReader.getStateKey(table))
                        .state()
                        .fingerprint()
                        .equals(fingerprints.apply(table)))
            .toList();
    if (!outdated.isEmpty()) {
      store.updateJobDocument(
          document ->
              outdated.forEach(
                  table ->
                      document.updateEntry(
                          SearchSinkReader.getStateKey(table),
                          entry ->
                              entry.withProgress(
                                  table.getSchemaVersion(),
                                  new TableState(fingerprints.apply(table), "", 0, 0)))));
    }
  }

  @Override
  public boolean publishTable(SinkPlan plan, TargetTable table, boolean hasCaughtUp) {
    AliasPlan aliasPlan = getAliasPlan(table);
    if (aliasPlan.isPublished() || (aliasPlan.replacesIndex() && !hasCaughtUp)) {
      return false;
    }
    try (SearchJobLock lock = stateStore.acquireLock()) {
      if (aliasPlan.matchesServer(IndexMetadata.listIndexes(client))) {
        aliasPlan.publishIndex(client);
        lock.updateDocument(
            document ->
                document.updateEntry(
                    SearchSinkReader.getStateKey(table), entry -> entry.withAdopting(false)));
      }
    }
    return true;
  }

  @Override
  public void refreshTables(SinkPlan plan) {
    ((SearchSinkPlan) plan).getTables().forEach(table -> client.refreshIndex(table.getIndexName()));
  }

  @Override
  public PartitionTransaction beginTransaction(
      SinkPlan plan, Map<String, Set<Integer>> partitions, boolean exclusive) {
    JobLock lock = exclusive ? stateStore.acquireLock() : () -> {};
    try {
      var claims = new PartitionClaims(store, client.getContext(), partitions, exclusive);
      return new SearchPartitionTransaction(
          stateStore, store, (SearchSinkPlan) plan, transport.get(), claims, lock);
    } catch (RuntimeException e) {
      lock.close();
      throw e;
    }
  }

  private static AliasPlan getAliasPlan(TargetTable table) {
    return ((SearchTargetTable) table).getAliasPlan();
  }
}
