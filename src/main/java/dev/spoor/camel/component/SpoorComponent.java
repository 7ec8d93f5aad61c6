package dev.spoor.camel.component;

import dev.spoor.camel.CamelRuntime;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConfigurationException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Endpoint;
import org.apache.camel.spi.annotations.Component;
import org.apache.camel.support.DefaultComponent;
import org.jspecify.annotations.Nullable;

/**
 * Creates {@code spoor:} endpoints. Their jobs are one replica, and share threads and connections.
 */
@Component("spoor")
public class SpoorComponent extends DefaultComponent {
  /** What the jobs share. */
  record Replica(JobContext context, CamelRuntime camel) {}

  private final Set<String> runningJobNames = ConcurrentHashMap.newKeySet();
  private @Nullable Replica replica;

  @Override
  protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters)
      throws Exception {
    if (!remaining.matches("[\\p{L}\\d_-][\\p{L}\\d_.-]*+")) {
      // The text may be an address with a password.
      throw new ConfigurationException(
          "a spoor: endpoint has no valid job name",
          "Write it like spoor:shop?source=shop.db, with letters, digits, _, - and . in the name.");
    }
    // Logs, JMX and health checks show an endpoint's URI, and an option may hold a password.
    SpoorEndpoint endpoint = new SpoorEndpoint("spoor://" + remaining, this);
    endpoint.setName(remaining);
    setProperties(endpoint, parameters);
    return endpoint;
  }

  /** Starts the replica for the first job. */
  synchronized Replica getReplica() {
    if (replica == null) {
      JobContext context = new JobContext();
      replica = new Replica(context, new CamelRuntime(getCamelContext(), context));
    }
    return replica;
  }

  void registerJob(String name) {
    if (!runningJobNames.add(name)) {
      throw new ConfigurationException(
          "two routes start at spoor:" + name,
          "Give each job its own name, or use one route with a multicast.");
    }
  }

  void unregisterJob(String name) {
    runningJobNames.remove(name);
  }

  @Override
  protected synchronized void doStop() throws Exception {
    Replica current = replica;
    replica = null;
    if (current != null) {
      try {
        current.camel().close();
      } finally {
        current.context().close();
      }
    }
    super.doStop();
  }
}
