package dev.spoor.search;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spoor.config.ConnectionUri;
import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.search.BulkTransport.BulkItem;
import dev.spoor.search.BulkTransport.OperationType;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BulkIndexerTest {
  private static final ResponseStatus BUSY = new ResponseStatus(429, "busy", "");

  private final List<Duration> retryDelays = new CopyOnWriteArrayList<>();
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final List<String> results = new ArrayList<>();
  private final JobContext context =
      new JobContext(new RetryClock(), Executors.newCachedThreadPool());

  /** Records retry delays without sleeping. The request monitor has a longer interval. */
  private final class RetryClock implements Clock {
    @Override
    public Instant now() {
      return Instant.EPOCH;
    }

    @Override
    public long nanoTime() {
      return 0;
    }

    @Override
    public void sleep(Duration duration) {
      if (duration.toSeconds() < 60) {
        retryDelays.add(duration);
      } else {
        Clock.SYSTEM.sleep(duration);
      }
    }
  }

  @AfterEach
  void closeContext() {
    context.close();
  }

  /** The client sends no request: {@code responder} replaces the server. */
  private BulkIndexer createIndexer(Function<List<BulkItem>, List<ResponseStatus>> responder) {
    ConnectionUri uri = ConnectionUri.parse("http://search.invalid/?timeout=9999", Path.of(""));
    BulkTransport transport =
        (alias, version, items) -> {
          requests.add(items.stream().map(BulkItem::id).collect(joining()));
          return responder.apply(items);
        };
    return new BulkIndexer(SearchClient.getShared(context, uri), transport, 1);
  }

  private void addItems(BulkIndexer indexer, String alias, String... ids) {
    for (String id : ids) {
      indexer.addItem(alias, BulkItem.index(id, new byte[1]), error -> results.add(id + error));
    }
  }

  private static List<ResponseStatus> acceptAll(List<BulkItem> items) {
    return Collections.nCopies(items.size(), ResponseStatus.OK);
  }

  @Test
  void shouldResendOnlyBusyItems() {
    BulkIndexer indexer =
        createIndexer(
            items -> items.size() == 3 ? List.of(BUSY, ResponseStatus.OK, BUSY) : acceptAll(items));
    addItems(indexer, "alias", "a", "b", "c");
    indexer.flush();
    assertThat(requests).containsExactly("abc", "ac");
    assertThat(results).containsExactly("a", "b", "c");
    assertThat(retryDelays).hasSize(1);
  }

  @Test
  void shouldFailEveryFlushAfterRetryTimeout() {
    BulkIndexer indexer = createIndexer(items -> List.of(BUSY));
    addItems(indexer, "alias", "a");
    assertThatThrownBy(indexer::flush).hasMessageContaining("overloaded");
    assertThatThrownBy(indexer::flush).hasMessageContaining("overloaded");
    assertThat(retryDelays).hasSize(8);
    assertThat(retryDelays.get(7)).isBetween(Duration.ofMillis(3200), Duration.ofMillis(9600));
    assertThat(results).isEmpty();
  }

  @Test
  void shouldBisectOversizedRequest() {
    BulkIndexer indexer =
        createIndexer(
            items -> {
              if (items.stream().anyMatch(item -> item.id().equals("c"))) {
                throw new ResponseStatus.RequestFailedException(new ResponseStatus(413, "", ""));
              }
              return acceptAll(items);
            });
    addItems(indexer, "alias", "a", "b", "c", "d");
    indexer.flush();
    assertThat(requests).containsExactly("abcd", "ab", "cd", "c", "d");
    assertThat(results)
        .containsExactly("a", "b", "cHTTP 413: the document is larger than a request may be", "d");
  }

  @ParameterizedTest
  @CsvSource({
    "400, mapper_parsing_exception, '', true",
    "429, rejected, 'primary_operation_bytes=9, max_primary_bytes=8', true",
    "400, index_closed_exception, '', false",
    "400, illegal_argument_exception, no write index is defined, false",
    "409, version_conflict_engine_exception, '', false"
  })
  void shouldRejectItemOnlyForDocumentError(
      int code, String type, String reason, boolean isDocumentError) {
    ResponseStatus status = new ResponseStatus(code, type, reason);
    BulkIndexer indexer = createIndexer(items -> List.of(status));
    addItems(indexer, "alias", "a");
    if (isDocumentError) {
      indexer.flush();
      assertThat(results).containsExactly("a" + status);
    } else {
      assertThatThrownBy(indexer::flush).hasMessageContaining(type);
    }
  }

  @Test
  void shouldCallListenersInOrderWhenRequestsCompleteOutOfOrder() {
    CompletableFuture<Boolean> secondRequestSent = new CompletableFuture<>();
    BulkIndexer indexer =
        createIndexer(
            items -> {
              if (items.get(0).id().equals("a")) {
                secondRequestSent.join();
              }
              secondRequestSent.complete(true);
              return acceptAll(items);
            });
    addItems(indexer, "first", "a");
    indexer.runAfterPending(() -> results.add("checkpoint"));
    addItems(indexer, "second", "b");
    indexer.flush();
    assertThat(results).containsExactly("a", "checkpoint", "b");
  }

  @Test
  void shouldAppendNoopUpdateToDeleteOnlyRequest() {
    BulkIndexer indexer =
        createIndexer(
            items -> {
              assertThat(items)
                  .map(BulkItem::type)
                  .containsExactly(OperationType.DELETE, OperationType.NOOP_UPDATE);
              return List.of(ResponseStatus.OK, new ResponseStatus(404, "document_missing", ""));
            });
    indexer.addItem("alias", BulkItem.delete("a"), results::add);
    indexer.flush();
    assertThat(results).containsExactly("");
  }
}
