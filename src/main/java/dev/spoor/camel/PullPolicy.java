package dev.spoor.camel;

import dev.spoor.error.ConfigurationException;
import dev.spoor.model.Batch;
import dev.spoor.model.Operation;
import dev.spoor.pipeline.BatchStream;
import dev.spoor.pipeline.ErrorFormatter;
import dev.spoor.runtime.JobPoller;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.NamedNode;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.spi.Policy;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.DefaultMessage;
import org.apache.camel.support.ExchangeHelper;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.UnitOfWorkHelper;
import org.jspecify.annotations.Nullable;

/** The bean {@code pull}. Templates call its public methods by name. */
public final class PullPolicy implements Policy {

  private final JobPoller poller;

  /** The range that the thread is routing. Camel keeps a transacted exchange on its thread. */
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<@Nullable BatchStream> rangeStream = new ThreadLocal<>();

  PullPolicy(JobPoller poller) {
    this.poller = poller;
  }

  /** Whether the consumer's query returned a row, or periodic tasks need a pull. */
  public boolean due(Exchange exchange) {
    return !(exchange.getMessage().getBody() instanceof List<?> rows && rows.isEmpty())
        || poller.isMaintenanceDue();
  }

  @Override
  public void beforeWrap(Route route, NamedNode definition) {}

  @Override
  public Processor wrap(Route route, Processor steps) {
    return exchange -> {
      poller.openPull(stream -> routeRange(route, steps, exchange, stream));
      runSteps(steps, exchange);
      if (exchange.getException() == null) {
        checkCompleted(exchange);
        poller.commitPull();
      }
    };
  }

  private void runSteps(Processor steps, Exchange exchange) throws Exception {
    // Stock sql: endpoints then leave the commit to the policy.
    exchange.getUnitOfWork().beginTransactedBy(this);
    try {
      steps.process(exchange);
    } finally {
      exchange.getUnitOfWork().endTransactedBy(this);
    }
  }

  /** Runs the policy's {@code steps} for one range of a load, on a copy of the poll's exchange. */
  private void routeRange(Route route, Processor steps, Exchange poll, BatchStream stream) {
    Exchange exchange;
    synchronized (this) {
      exchange = ExchangeHelper.createCorrelatedCopy(poll, false);
    }
    UnitOfWork unitOfWork =
        PluginHelper.getUnitOfWorkFactory(poll.getContext()).createUnitOfWork(exchange);
    exchange.getExchangeExtension().setUnitOfWork(unitOfWork);
    unitOfWork.pushRoute(route);
    rangeStream.set(stream);
    try {
      runSteps(steps, exchange);
    } catch (Exception e) {
      exchange.setException(e);
    } finally {
      rangeStream.remove();
      UnitOfWorkHelper.doneUow(unitOfWork, exchange);
    }
    if (exchange.getException() != null) {
      throw RuntimeCamelException.wrapRuntimeException(exchange.getException());
    }
    checkCompleted(exchange);
  }

  BatchStream getStream() {
    BatchStream stream = rangeStream.get();
    return stream == null ? poller.getPull().getStream() : stream;
  }

  /** One message for each batch, with the headers {@code job}, {@code table} and {@code action}. */
  public Iterator<Message> batches(Exchange exchange) {
    Iterator<Batch> batches = getStream().iterateBatches();
    return new Iterator<>() {
      private Message message = exchange.getMessage();
      private boolean failed;

      /** After a failure Camel would read all remaining batches, and discard them. */
      @Override
      public boolean hasNext() {
        return !failed
            && (message.getExchange() == null || RouteInvoker.hasCompleted(message.getExchange()))
            && trackFailure(batches::hasNext);
      }

      private <T> T trackFailure(Supplier<T> operation) {
        failed = true;
        T result = operation.get();
        failed = false;
        return result;
      }

      @Override
      public Message next() {
        Batch batch = trackFailure(batches::next);
        message = new DefaultMessage(exchange.getContext());
        message.setBody(batch);
        message.setHeader("job", poller.getJobName());
        message.setHeader("table", batch.getTableName().toString());
        message.setHeader("action", batch.getOperation().getCode());

        return message;
      }
    };
  }

  public void insert(Exchange exchange) {
    writeBatch(exchange, Operation.INSERT, Operation.UPDATE);
  }

  public void update(Exchange exchange) {
    writeBatch(exchange, Operation.INSERT, Operation.UPDATE);
  }

  public void delete(Exchange exchange) {
    writeBatch(exchange, Operation.DELETE);
  }

  /** Counts the batch as delivered, unless an earlier step swallowed an error. */
  public void written(Exchange exchange) {
    checkCompleted(exchange);
    getStream().markWritten();
  }

  /** Acknowledges the committed pull to a source whose template has no {@code onConsume}. */
  public void acknowledge() {
    poller.acknowledgeChanges("", List.of());
  }

  /** Starts sending the stored notifications to the job's {@code afterCommit} route. */
  public void tell() {
    poller.requestNotifications();
  }

  private void writeBatch(Exchange exchange, Operation... allowedOperations) {
    if (!(exchange.getMessage().getBody() instanceof Batch batch)) {
      throw new ConfigurationException(
          "the template changed the body before the pull's writer",
          "Transform rows in the job's steps, which verify runs too.");
    } else if (!List.of(allowedOperations).contains(batch.getOperation())) {
      throw new ConfigurationException(
          "the template sent a batch with the action "
              + batch.getOperation().getCode()
              + " to the wrong writer",
          "Check its choice.");
    }
    getStream().getTransaction().writeBatch(batch);
  }

  private static void checkCompleted(Exchange exchange) {
    if (!RouteInvoker.hasCompleted(exchange)) {
      Throwable cause = RouteInvoker.findFailure(exchange);
      throw new ConfigurationException(
          "the route "
              + (cause == null
                  ? "stopped"
                  : "swallowed an error (" + ErrorFormatter.formatRootCause(cause) + ")")
              + " before the pull was written, so nothing was committed",
          "Let errors fail the exchange.",
          cause);
    }
  }
}
