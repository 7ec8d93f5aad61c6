package dev.spoor.camel;

import dev.spoor.source.ChangeSource;
import dev.spoor.source.LogFeed;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.support.CamelContextHelper;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.camel.support.ScheduledPollEndpoint;

/**
 * The endpoint {@code server-log:BEAN}, at which the templates wal and binlog start. Like the
 * result of a {@code sql:} poll, the body is an empty list unless the log has changes.
 */
final class LogEndpoint extends ScheduledPollEndpoint {
  private static final String SCHEME = "server-log";

  private final LogFeed feed;

  private LogEndpoint(String uri, DefaultComponent component, LogFeed feed) {
    super(uri, component);
    this.feed = feed;
  }

  static void addComponent(CamelContext context) {
    context.addComponent(
        SCHEME,
        new DefaultComponent() {
          @Override
          protected Endpoint createEndpoint(
              String uri, String beanName, Map<String, Object> parameters) throws Exception {
            ChangeSource source =
                CamelContextHelper.mandatoryLookup(context, beanName, ChangeSource.class);
            LogEndpoint endpoint = new LogEndpoint(uri, this, source.getLogFeed().orElseThrow());
            setProperties(endpoint, parameters);
            return endpoint;
          }
        });
  }

  @Override
  public Producer createProducer() {
    throw new UnsupportedOperationException(SCHEME + ": can only start a route");
  }

  @Override
  public Consumer createConsumer(Processor processor) throws Exception {
    LogConsumer consumer = new LogConsumer(processor);
    configureConsumer(consumer);
    return consumer;
  }

  private final class LogConsumer extends ScheduledPollConsumer {
    LogConsumer(Processor processor) {
      super(LogEndpoint.this, processor);
    }

    @Override
    protected void doStart() throws Exception {
      if (getScheduler() instanceof JobPollScheduler scheduler) {
        feed.setChangeListener(scheduler::wakeUp);
      }
      super.doStart();
    }

    @Override
    protected int poll() throws Exception {
      Exchange exchange = createExchange(true);
      exchange.getMessage().setBody(feed.hasPendingChanges() ? List.of(true) : List.of());
      getProcessor().process(exchange);
      if (exchange.getException() != null) {
        throw exchange.getException();
      }
      return 1;
    }

    @Override
    protected void doStop() throws Exception {
      super.doStop();
      feed.stopReading();
    }
  }
}
