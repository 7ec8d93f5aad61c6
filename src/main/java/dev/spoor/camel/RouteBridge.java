package dev.spoor.camel;

import org.apache.camel.Consumer;
import org.apache.camel.Exchange;

/**
 * Passes the exchanges of a job's {@code direct:} target to a route in the application's context.
 */
public final class RouteBridge implements AutoCloseable {
  private final Consumer routeConsumer;
  private final Consumer directConsumer;

  /** Consumes {@code directUri} in the context of {@code runtime}, once that has started. */
  public RouteBridge(CamelRuntime runtime, String directUri, Consumer routeConsumer)
      throws Exception {
    this.routeConsumer = routeConsumer;
    this.directConsumer =
        runtime.getContext().getEndpoint(directUri).createConsumer(this::forwardExchange);
    directConsumer.start();
  }

  private void forwardExchange(Exchange exchange) throws Exception {
    Exchange forwarded = routeConsumer.createExchange(false);
    try {
      forwarded.getMessage().setBody(exchange.getMessage().getBody());
      forwarded.getMessage().getHeaders().putAll(exchange.getMessage().getHeaders());
      routeConsumer.getProcessor().process(forwarded);
      if (!RouteInvoker.hasCompleted(forwarded)) {
        exchange.setException(RouteInvoker.findFailure(forwarded));
        exchange.setRouteStop(true);
      }
    } finally {
      routeConsumer.releaseExchange(forwarded, false);
    }
  }

  /** Later exchanges fail, which rolls their pull back. */
  @Override
  public void close() {
    directConsumer.stop();
  }
}
