package dev.spoor.camel;

import java.util.Map;
import org.apache.camel.AsyncCallback;
import org.apache.camel.AsyncProducer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Producer;
import org.apache.camel.component.es.ElasticsearchComponent;
import org.apache.camel.component.es.ElasticsearchEndpoint;
import org.apache.camel.component.es.ElasticsearchEndpointConfigurer;
import org.apache.camel.spi.PropertyConfigurer;
import org.apache.camel.support.DefaultAsyncProducer;
import org.elasticsearch.client.RestClient;

/**
 * The Elasticsearch component on a client that outlives the routes. Camel's producer closes its
 * client when it stops, so it is wrapped in a producer that never stops it.
 */
final class SharedClientComponent extends ElasticsearchComponent {
  SharedClientComponent(RestClient client) {
    setClient(client);
  }

  /**
   * With the annotation {@code Component}, the generated files would register this class as {@code
   * elasticsearch:}.
   */
  @Override
  public PropertyConfigurer getEndpointPropertyConfigurer() {
    return new ElasticsearchEndpointConfigurer();
  }

  @Override
  protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters)
      throws Exception {
    var endpoint = (ElasticsearchEndpoint) super.createEndpoint(uri, remaining, parameters);
    return new ElasticsearchEndpoint(uri, this, endpoint.getConfiguration(), getClient()) {
      @Override
      public Producer createProducer() {
        AsyncProducer delegate = (AsyncProducer) super.createProducer();
        delegate.start();
        return new DefaultAsyncProducer(this) {
          @Override
          public boolean process(Exchange exchange, AsyncCallback callback) {
            return delegate.process(exchange, callback);
          }
        };
      }
    };
  }
}
