package dev.spoor.camel;

import static java.util.Objects.requireNonNullElse;

import co.elastic.clients.elasticsearch._types.ElasticsearchException;
import co.elastic.clients.elasticsearch._types.ErrorCause;
import co.elastic.clients.elasticsearch._types.VersionType;
import co.elastic.clients.elasticsearch.core.BulkRequest;
import co.elastic.clients.elasticsearch.core.bulk.BulkOperation;
import co.elastic.clients.elasticsearch.core.bulk.BulkResponseItem;
import co.elastic.clients.elasticsearch.core.bulk.DeleteOperation;
import co.elastic.clients.elasticsearch.core.bulk.IndexOperation;
import co.elastic.clients.elasticsearch.core.bulk.UpdateOperation;
import co.elastic.clients.transport.TransportException;
import co.elastic.clients.util.BinaryData;
import co.elastic.clients.util.ContentType;
import dev.spoor.error.ConfigurationException;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.search.BulkTransport;
import dev.spoor.search.ResponseStatus;
import dev.spoor.search.SearchClient;
import java.io.IOException;
import java.util.List;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;

/** Sends a job's bulk requests through the route template {@code elasticsearch}. */
record CamelBulkTransport(ProducerTemplate producer, String uri, SearchClient client)
    implements BulkTransport {
  static final String TEMPLATE_ID = "elasticsearch";

  @Override
  public List<ResponseStatus> sendBulk(String alias, long version, List<BulkItem> items) {
    BulkRequest.Builder request =
        new BulkRequest.Builder()
            .index(alias)
            .requireAlias(true)
            .operations(items.stream().map(item -> createOperation(item, version)).toList());
    Exchange exchange = producer.send(uri, input -> input.getMessage().setBody(request));
    Throwable failure = RouteInvoker.findFailure(exchange);
    if (failure != null) {
      throw translateFailure(failure);
    }
    if (!(exchange.getMessage().getBody() instanceof List<?> responses
        && responses.stream().allMatch(BulkResponseItem.class::isInstance))) {
      throw new ConfigurationException(
          "the route template elasticsearch did not end with the response to its bulk request",
          "End it with the elasticsearch endpoint.");
    }
    return responses.stream()
        .map(BulkResponseItem.class::cast)
        .map(
            item ->
                item.error() == null ? ResponseStatus.OK : toStatus(item.status(), item.error()))
        .toList();
  }

  private static BulkOperation createOperation(BulkItem item, long version) {
    return new BulkOperation(
        switch (item.type()) {
          case INDEX ->
              new IndexOperation.Builder<>()
                  .id(item.id())
                  .version(version)
                  .versionType(VersionType.ExternalGte)
                  .document(wrapBody(item))
                  .build();
          case DELETE ->
              new DeleteOperation.Builder()
                  .id(item.id())
                  .version(version)
                  .versionType(VersionType.ExternalGte)
                  .build();
          case NOOP_UPDATE ->
              new UpdateOperation.Builder<>().id(item.id()).binaryAction(wrapBody(item)).build();
        });
  }

  private static BinaryData wrapBody(BulkItem item) {
    return BinaryData.of(item.body(), ContentType.APPLICATION_JSON);
  }

  private static ResponseStatus toStatus(int status, ErrorCause error) {
    return new ResponseStatus(
        status, requireNonNullElse(error.type(), ""), requireNonNullElse(error.reason(), ""));
  }

  private RuntimeException translateFailure(Throwable failure) {
    return ErrorFormatter.findCause(failure, ElasticsearchException.class)
        .map(e -> toStatus(e.status(), e.error()))
        .or(
            () ->
                ErrorFormatter.findCause(failure, TransportException.class)
                    .map(e -> new ResponseStatus(e.statusCode(), "", "")))
        .<RuntimeException>map(ResponseStatus.RequestFailedException::new)
        .or(() -> ErrorFormatter.findCause(failure, IOException.class).map(client::toException))
        .orElseGet(
            () ->
                new ConfigurationException(
                    "the route template elasticsearch failed: "
                        + ErrorFormatter.formatRootCause(failure),
                    "Nothing is lost.",
                    failure));
  }
}
