package dev.spoor.context;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the jobs of one replica share: a clock, threads, an identity and connections. Two contexts
 * in one JVM are independent replicas.
 */
public final class JobContext implements AutoCloseable {

  /** Connections that the context closes. */
  public interface Resource {
    void close();
  }

  private final Clock clock;
  private final ExecutorService executor;
  private final String instanceId;
  private final Map<Object, Resource> resources;

  /** The context that this one is a scope of, or null. */
  private final @Nullable JobContext parent;

  private final Set<JobContext> openScopes;
  private final Set<Object> usedKeys = ConcurrentHashMap.newKeySet();

  /** Creates a context with the system's clock and daemon threads. */
  public JobContext() {
    this(Clock.SYSTEM, Executors.newCachedThreadPool(createThreadFactory()));
  }

  private static ThreadFactory createThreadFactory() {
    AtomicInteger threadCount = new AtomicInteger();
    return task -> {
      Thread thread = new Thread(task, "spoor-" + threadCount.incrementAndGet());
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Creates a context that shuts {@code executor} down when it is closed.
   *
   * @param executor must start each task at once, since tasks block and wait for each other
   */
  public JobContext(Clock clock, ExecutorService executor) {
    this.clock = clock;
    this.executor = executor;
    this.instanceId =
        "%012x%08x".formatted(clock.now().toEpochMilli(), ThreadLocalRandom.current().nextInt());
    this.resources = new ConcurrentHashMap<>();
    this.parent = null;
    this.openScopes = ConcurrentHashMap.newKeySet();
    openScopes.add(this);
  }

  private JobContext(JobContext parent) {
    this.clock = parent.clock;
    this.executor = parent.executor;
    this.instanceId = parent.instanceId;
    this.resources = parent.resources;
    this.parent = parent;
    this.openScopes = parent.openScopes;
    openScopes.add(this);
  }

  /**
   * Returns a view of this context for a job that may end before it. Closing the view closes the
   * resources that no other job uses, except those whose key is a class.
   */
  public JobContext openScope() {
    return new JobContext(this);
  }

  public Clock getClock() {
    return clock;
  }

  public ExecutorService getExecutor() {
    return executor;
  }

  /** Runs {@code task} on the executor after {@code delay}, and holds no thread until then. */
  public void runLater(Duration delay, Runnable task) {
    CompletableFuture.delayedExecutor(delay.toNanos(), TimeUnit.NANOSECONDS, executor)
        .execute(task);
  }

  /** Returns hex digits that identify this replica. The id of an older replica sorts first. */
  public String getInstanceId() {
    return instanceId;
  }

  /** Returns the resource with this {@code key}, which {@code factory} creates on first use. */
  public <T extends Resource> T getResource(Object key, Class<T> type, Supplier<T> factory) {
    if (!usedKeys.contains(key)) {
      synchronized (openScopes) {
        usedKeys.add(key);
      }
    }
    return type.cast(resources.computeIfAbsent(key, unused -> factory.get()));
  }

  @Override
  public void close() {
    if (parent == null) {
      resources.values().forEach(Resource::close);
      executor.shutdownNow();
    } else {
      removeUnusedResources().forEach(Resource::close);
    }
  }

  private List<Resource> removeUnusedResources() {
    synchronized (openScopes) {
      openScopes.remove(this);
      Set<Object> keys = new HashSet<>(usedKeys);
      keys.removeIf(Class.class::isInstance);
      openScopes.forEach(scope -> keys.removeAll(scope.usedKeys));
      return keys.stream().map(resources::remove).filter(Objects::nonNull).toList();
    }
  }
}
