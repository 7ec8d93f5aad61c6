package dev.spoor.camel;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.kafka.KafkaClients;
import dev.spoor.source.kafka.KafkaSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.camel.component.kafka.KafkaComponent;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.camel.component.kafka.KafkaEndpoint;
import org.apache.camel.component.kafka.KafkaEndpointConfigurer;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.util.URISupport;
import org.apache.commons.lang3.StringUtils;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/** The options of a {@code kafka:} source, which camel-kafka turns into a consumer's properties. */
final class KafkaSourceOptions {
  /**
   * The options that spoor sets itself, each with the value that says what it does, if one does.
   */
  private static final Map<String, String> FIXED_OPTIONS =
      Map.ofEntries(
          Map.entry("autooffsetreset", "earliest"),
          Map.entry("isolationlevel", "read_committed"),
          Map.entry("autocommitenable", "false"),
          Map.entry("consumerscount", "1"),
          Map.entry("topicispattern", "false"),
          Map.entry("topic", ""),
          Map.entry("seekto", ""),
          Map.entry("offsetrepository", ""),
          Map.entry("keydeserializer", ""),
          Map.entry("valuedeserializer", ""));

  private final ConnectionUri address;
  private final Map<String, String> componentOptions;

  KafkaSourceOptions(ConnectionUri address) {
    this.address = address;
    this.componentOptions =
        new ConfigDirectory(address.endpoint().orElseThrow().directory())
            .getComponentOptions("kafka");
  }

  ChangeSource createSource(JobConfig job, SourceBinding binding, JobContext context) {
    KafkaClients clients =
        context.getResource(
            List.of(address, componentOptions), KafkaClients.class, this::createClients);
    return new KafkaSource(job, binding, clients, context);
  }

  /** {@code plan} and {@code status} have no running context, and the options need none. */
  private KafkaClients createClients() {
    KafkaEndpoint endpoint =
        new KafkaEndpoint("kafka:topics", new KafkaComponent(new DefaultCamelContext()));
    return new KafkaClients(address, buildProperties(endpoint));
  }

  /**
   * Sets the component's options and then the URI's on {@code endpoint}, and returns its
   * properties.
   */
  Properties buildProperties(KafkaEndpoint endpoint) {
    componentOptions.forEach((name, value) -> setOption(endpoint, name, value));
    parseUriOptions()
        .forEach(
            (name, value) -> {
              String fixedValue = FIXED_OPTIONS.get(name.toLowerCase(Locale.ROOT));
              if (fixedValue != null && !fixedValue.equalsIgnoreCase(value.toString())) {
                throw createError(
                    "cannot have the option "
                        + name
                        + ", since spoor reads every committed record from the target's offsets");
              } else if (!setOption(endpoint, name, value.toString())) {
                throw createError(
                    "has the option "
                        + StringUtils.abbreviate(name.replaceFirst("(?s)\\W.*", ""), 60)
                        + ", which camel-kafka does not know");
              }
            });
    KafkaConfiguration configuration = endpoint.getConfiguration();
    if (StringUtils.isBlank(configuration.getBrokers())) {
      throw createError("lacks the option brokers=HOST:PORT");
    }
    Properties properties = configuration.createConsumerProperties();
    properties.put(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, configuration.getBrokers());
    Optional.ofNullable(configuration.getGroupId())
        .ifPresent(id -> properties.put(ConsumerConfig.GROUP_ID_CONFIG, id));
    Optional.ofNullable(configuration.getGroupInstanceId())
        .ifPresent(id -> properties.put(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, id));
    return properties;
  }

  private Map<String, Object> parseUriOptions() {
    try {
      Map<String, Object> options =
          new LinkedHashMap<>(
              URISupport.parseQuery(
                  StringUtils.substringAfter(address.endpoint().orElseThrow().uri(), '?')));
      URISupport.resolveRawParameterValues(options);
      return options;
    } catch (java.net.URISyntaxException | IllegalArgumentException e) {
      throw createError(
          "has options that are not valid in a URI. Wrap a value that has & or % in RAW()");
    }
  }

  /** Returns false if camel-kafka has no option {@code name}. */
  private boolean setOption(KafkaEndpoint endpoint, String name, String value) {
    String additionalName =
        name.replaceFirst("^additional-?[pP]roperties(?:\\.(.*)|\\[(.*)])$", "$1$2");
    if (!additionalName.equals(name)) {
      endpoint.getConfiguration().getAdditionalProperties().put(additionalName, value);
      return true;
    }
    try {
      return new KafkaEndpointConfigurer()
          .configure(
              endpoint.getCamelContext(), endpoint, name.replaceAll("[-_]", ""), value, true);
    } catch (RuntimeException e) {
      throw createError("has a value for " + name + " that is not valid, or refers to a bean");
    }
  }

  /** The exception has no cause, since Camel's messages repeat the option's value. */
  private ConfigurationException createError(String reason) {
    return new ConfigurationException(
        "the source " + address + " " + address.redact(reason), "Fix its URI; nothing is lost.");
  }
}
