package dev.spoor.camel.component;

import dev.spoor.error.ConfigurationException;
import org.apache.camel.Category;
import org.apache.camel.Consumer;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.spi.Metadata;
import org.apache.camel.spi.UriEndpoint;
import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriPath;
import org.apache.camel.support.DefaultEndpoint;

/**
 * Receive the rows of SQLite, PostgreSQL, MySQL, MariaDB or Dolt tables, and then their changes.
 */
@UriEndpoint(
    firstVersion = "0.2.0",
    scheme = "spoor",
    title = "Spoor",
    syntax = "spoor:name",
    consumerOnly = true,
    category = Category.DATABASE,
    headersClass = SpoorHeaders.class)
@Metadata(excludeProperties = "bridgeErrorHandler,exceptionHandler,exchangePattern")
public class SpoorEndpoint extends DefaultEndpoint {
  @UriPath(description = "The job's name, which identifies its queue and its state.")
  @Metadata(required = true)
  private String name = "";

  @UriParam private SpoorConfiguration configuration = new SpoorConfiguration();

  SpoorEndpoint(String uri, SpoorComponent component) {
    super(uri, component);
  }

  @Override
  public Consumer createConsumer(Processor processor) throws Exception {
    SpoorConsumer consumer = new SpoorConsumer(this, processor);
    configureConsumer(consumer);
    return consumer;
  }

  @Override
  public Producer createProducer() {
    throw new ConfigurationException(
        "spoor:" + name + " cannot receive messages", "Use it in a route's from.");
  }

  public String getName() {
    return name;
  }

  public void setName(String name) {
    this.name = name;
  }

  public SpoorConfiguration getConfiguration() {
    return configuration;
  }

  public void setConfiguration(SpoorConfiguration configuration) {
    this.configuration = configuration;
  }
}
