package dev.spoor.search;

import dev.spoor.context.Futures;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.ErrorCategory;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.BulkTransport.OperationType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Sends a few bulk requests of bounded size concurrently, and checks the status of every item. */
public final class BulkIndexer {
  private static final int MAX_ITEMS = 2500;
  private static final int MAX_BYTES = 2 << 20;
  private static final int MAX_RUNNING_REQUESTS = 3;
  private static final int MAX_UNREPORTED_REQUESTS = 12;

  private record InFlightRequest(
      String alias, CompletableFuture<String[]> errors, List<Consumer<String>> listeners) {}

  private final SearchClient client;
  private final BulkTransport transport;
  private final long version;
  private final Deque<InFlightRequest> requests = new ArrayDeque<>();
  private final List<BulkItem> bufferedItems = new ArrayList<>();
  private final List<Consumer<String>> listeners = new ArrayList<>();
  private final Map<String, String> tablesByAlias = new HashMap<>();
  private String bufferedAlias = "";
  private long bufferedBytes;

  public BulkIndexer(SearchClient client, BulkTransport transport, long version) {
    this.client = client;
    this.transport = transport;
    this.version = version;
  }

  /** Attributes the errors of requests to {@code alias} to {@code sourceTable}. */
  public void setSourceTable(String alias, String sourceTable) {
    tablesByAlias.put(alias, sourceTable);
  }

  /** {@code listener} gets the item's error or "", on the caller's thread and in item order. */
  public void addItem(String alias, BulkItem item, Consumer<String> listener) {
    if (!alias.equals(bufferedAlias)
        || bufferedItems.size() == MAX_ITEMS
        || bufferedBytes >= MAX_BYTES) {
      sendBuffer();
    }
    if (bufferedItems.isEmpty()) {
      // Wait before the buffer is filled, so that its documents stay in the young generation.
      awaitCapacity();
    }
    bufferedAlias = alias;
    bufferedItems.add(item);
    listeners.add(listener);
    bufferedBytes += item.estimateBytes();
    if (item.estimateBytes() > MAX_BYTES) {
      // The heap has no room for several large documents in flight.
      flush();
    }
  }

  /** Runs {@code action} on the caller's thread once all items added so far have completed. */
  public void runAfterPending(Runnable action) {
    if (listeners.isEmpty()) {
      flush();
      action.run();
    } else {
      listeners.add(listeners.remove(listeners.size() - 1).andThen(error -> action.run()));
    }
  }

  /** Blocks until all items have completed. */
  public void flush() {
    sendBuffer();
    awaitRequests(0);
  }

  private void sendBuffer() {
    if (!bufferedItems.isEmpty()) {
      String alias = bufferedAlias;
      List<BulkItem> items = List.copyOf(bufferedItems);
      Executor executor = client.getContext().getExecutor();
      var errors = CompletableFuture.supplyAsync(() -> sendWithRetry(alias, items), executor);
      requests.add(new InFlightRequest(alias, errors, List.copyOf(listeners)));
      bufferedItems.clear();
      listeners.clear();
      bufferedBytes = 0;
    }
  }

  /** Waits for any request, not the oldest: the server can stall one to flush its buffers. */
  private void awaitCapacity() {
    var running =
        requests.stream()
            .map(InFlightRequest::errors)
            .filter(future -> !future.isDone())
            .toArray(CompletableFuture<?>[]::new);
    if (running.length >= MAX_RUNNING_REQUESTS) {
      CompletableFuture.anyOf(running).exceptionally(failure -> null).join();
    }
    awaitRequests(MAX_UNREPORTED_REQUESTS - 1);
  }

  /** Calls the listeners in order, and blocks until at most {@code limit} requests remain. */
  private void awaitRequests(int limit) {
    while (!requests.isEmpty()
        && (requests.size() > limit || requests.element().errors().isDone())) {
      // A failed request stays in the queue, so that every later commit fails too.
      InFlightRequest request = requests.element();
      String[] errors;
      try {
        errors = Futures.join(request.errors());
      } catch (DataStoreException e) {
        // A busy server is no failure of one index.
        throw e.getCategory() == ErrorCategory.BUSY
            ? e
            : e.attributeTo(tablesByAlias.getOrDefault(request.alias(), ""));
      }
      for (int i = 0; i < errors.length; i++) {
        request.listeners().get(i).accept(errors[i]);
      }
      requests.remove();
    }
  }

  /** Resends items while the server is busy. Returns the error of each item, or "". */
  private String[] sendWithRetry(String alias, List<BulkItem> items) {
    String[] errors = new String[items.size()];
    List<Integer> pending = IntStream.range(0, items.size()).boxed().toList();
    for (int failureCount = 1; !pending.isEmpty(); failureCount++) {
      List<ResponseStatus> statuses = sendItems(alias, pending.stream().map(items::get).toList());
      List<Integer> retries = new ArrayList<>();
      ResponseStatus busyStatus = null;
      for (int i = 0; i < statuses.size(); i++) {
        ResponseStatus status = statuses.get(i);
        if (status.isBusy()) {
          retries.add(pending.get(i));
          busyStatus = status;
        } else if (status.equals(ResponseStatus.OK) || status.isDocumentError()) {
          errors[pending.get(i)] = status.equals(ResponseStatus.OK) ? "" : status.toString();
        } else {
          throw client.toException(status);
        }
      }
      if (busyStatus != null) {
        failureCount = retries.size() < pending.size() ? 1 : failureCount;
        client.backOff(failureCount, busyStatus);
      }
      pending = retries;
    }
    return errors;
  }

  /** Returns a status for each of {@code items}. Bisects a request that is too large. */
  private List<ResponseStatus> sendItems(String alias, List<BulkItem> items) {
    int size = items.size();
    List<BulkItem> sent = requireAlias(items);
    try {
      List<ResponseStatus> statuses = transport.sendBulk(alias, version, sent);
      if (statuses.size() != sent.size()) {
        throw client.createError(500, statuses.size() + " results for " + sent.size() + " items");
      }
      return statuses.subList(0, size);
    } catch (ResponseStatus.RequestFailedException e) {
      if (e.getStatus().isBusy()) {
        return Collections.nCopies(size, e.getStatus());
      } else if (!e.getStatus().isTooLarge()) {
        throw client.toException(e.getStatus());
      } else if (size == 1) {
        return List.of(new ResponseStatus(413, "", "the document is larger than a request may be"));
      }
      List<ResponseStatus> statuses = new ArrayList<>(sendItems(alias, items.subList(0, size / 2)));
      statuses.addAll(sendItems(alias, items.subList(size / 2, size)));
      return statuses;
    }
  }

  /** Versioned deletes alone ignore require_alias, and would create an index named as the alias. */
  public static List<BulkItem> requireAlias(List<BulkItem> items) {
    List<BulkItem> sent = new ArrayList<>(items);
    if (items.stream().allMatch(item -> item.type() == OperationType.DELETE)) {
      sent.add(BulkItem.noopUpdate(items.get(0).id()));
    }
    return sent;
  }
}
