package dev.spoor.camel;

import dev.spoor.pipeline.JobPlanner;
import dev.spoor.source.PartitionReader;
import dev.spoor.source.kafka.KafkaSource;
import java.util.Map;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.component.kafka.KafkaComponent;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.camel.component.kafka.KafkaEndpointConfigurer;
import org.apache.camel.spi.PropertyConfigurer;
import org.apache.camel.spi.ScheduledPollConsumerScheduler;
import org.apache.camel.support.ScheduledPollConsumer;

/**
 * A job's camel-kafka component, whose consumer makes one exchange of each pull. The stock consumer
 * makes one of each record on a thread of its own, and cannot go back to the target's offsets.
 */
final class KafkaPullComponent extends KafkaComponent {
  private final KafkaSource source;
  private final KafkaSourceOptions options;

  private KafkaPullComponent(KafkaSource source, KafkaSourceOptions options) {
    this.source = source;
    this.options = options;
  }

  /** Creates the component of a job whose source is Kafka. */
  static org.apache.camel.Component createComponent(JobPlanner planner) {
    return new KafkaPullComponent(
        (KafkaSource) planner.getSource(), new KafkaSourceOptions(planner.getJob().source()));
  }

  /**
   * With the annotation {@code Component}, the generated files would register this class as {@code
   * kafka:}.
   */
  @Override
  public PropertyConfigurer getEndpointPropertyConfigurer() {
    return new KafkaEndpointConfigurer();
  }

  @Override
  protected KafkaEndpoint createEndpoint(
      String uri, String remaining, Map<String, Object> parameters) throws Exception {
    var scheduler =
        resolveAndRemoveReferenceParameter(
            parameters, "scheduler", ScheduledPollConsumerScheduler.class);
    long delayMillis = getAndRemoveParameter(parameters, "delay", Long.class, 0L);
    KafkaEndpoint configured = super.createEndpoint(uri, remaining, parameters);
    // The job's options are in no URI, so Camel cannot print its secrets.
    source.configureReader(options.buildProperties(configured));
    return new KafkaEndpoint(uri, this) {
      @Override
      public Consumer createConsumer(Processor processor) {
        PullConsumer consumer = new PullConsumer(this, processor, source.getReader());
        consumer.setScheduler(scheduler);
        consumer.setDelay(delayMillis);
        return consumer;
      }
    };
  }

  /** The body of its exchange lists the partitions that have records. */
  private static final class PullConsumer extends ScheduledPollConsumer {
    private final PartitionReader reader;

    PullConsumer(Endpoint endpoint, Processor processor, PartitionReader reader) {
      super(endpoint, processor);
      this.reader = reader;
    }

    @Override
    protected int poll() throws Exception {
      Exchange exchange = getEndpoint().createExchange();
      exchange.getMessage().setBody(reader.awaitRecords());
      getProcessor().process(exchange);
      if (exchange.getException() != null) {
        throw exchange.getException();
      }
      return 1;
    }

    /** The other replicas take the partitions of a stopped route at once. */
    @Override
    protected void doStop() throws Exception {
      super.doStop();
      reader.close();
    }
  }
}
