package dev.spoor.jdbc;

import dev.spoor.context.Clock;
import dev.spoor.error.DataStoreException;
import dev.spoor.jdbc.spi.Backend;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes the connections of one pool that have gone silent, and terminates their backends.
 *
 * <p>No timeout can tell a silent connection from a slow statement. So while a socket is blocked,
 * the watchdog asks the server on a new connection whether that socket's backend is working.
 */
final class ConnectionWatchdog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionWatchdog.class);

  /** One probe can catch a backend between two steps, or be lost itself. */
  private static final int MIN_FAILED_PROBES = 2;

  private static final int PROBES_PER_TIMEOUT = 5;

  /** Multiplies the timeout for a backend whose state the server does not show. */
  private static final int INITIAL_UNKNOWN_MULTIPLIER = 3;

  private final ConnectionPool pool;
  private final DataSource driver;
  private final Clock clock;
  private final long timeoutNanos;
  private final long probeIntervalNanos;
  private final Map<Connection, MonitoredSocket> sockets = new ConcurrentHashMap<>();
  private final Set<Backend> abandonedBackends = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;
  private volatile boolean serverReachable = true;

  // Only checkSockets uses these, and its runs never overlap.
  private final Map<MonitoredSocket, Stall> stalls = new HashMap<>();
  private long lastSilenceNanos;
  private long unknownTimeoutNanos;

  /** One read or write that has not returned. */
  private static final class Stall {
    final long startNanos;
    long lastWorkingNanos;
    int failedProbeCount;

    Stall(long startNanos) {
      this.startNanos = startNanos;
      this.lastWorkingNanos = startNanos;
    }
  }

  private ConnectionWatchdog(ConnectionPool pool, DataSource driver, Duration timeout) {
    this.clock = pool.getContext().getClock();
    this.lastSilenceNanos = clock.nanoTime();
    this.pool = pool;
    this.driver = driver;
    this.timeoutNanos = timeout.toNanos();
    this.probeIntervalNanos = timeoutNanos / PROBES_PER_TIMEOUT;
    this.unknownTimeoutNanos = INITIAL_UNKNOWN_MULTIPLIER * timeoutNanos;
  }

  /**
   * Starts a watchdog on the context's executor.
   *
   * @param driver opens connections outside the pool
   * @param timeout how long a socket may be blocked while its backend is not working
   */
  static ConnectionWatchdog start(ConnectionPool pool, DataSource driver, Duration timeout) {
    ConnectionWatchdog watchdog = new ConnectionWatchdog(pool, driver, timeout);
    pool.getContext().getExecutor().execute(watchdog::checkSockets);
    return watchdog;
  }

  /** Opens a connection whose socket this watchdog monitors. */
  Connection openConnection() throws SQLException {
    return MonitoredSocketFactory.openConnection(driver, clock, sockets::put);
  }

  @Nullable MonitoredSocket findSocket(Connection driverConnection) {
    return sockets.get(driverConnection);
  }

  /** Closes {@code socket}. The next probe terminates its backend, which may not see the close. */
  void abortSocket(MonitoredSocket socket, @Nullable SilentConnectionException cause) {
    Optional.ofNullable(socket.getBackend()).ifPresent(abandonedBackends::add);
    socket.abort(cause);
  }

  private void checkSockets() {
    if (!closed) {
      updateStalls();
      if (!stalls.isEmpty() || !abandonedBackends.isEmpty()) {
        probeServer();
      }
      pool.getContext().runLater(Duration.ofNanos(probeIntervalNanos), this::checkSockets);
    }
  }

  private void updateStalls() {
    sockets.values().removeIf(MonitoredSocket::isClosed);
    stalls.entrySet().removeIf(entry -> !isBlocked(entry.getKey(), entry.getValue()));
    for (MonitoredSocket socket : sockets.values()) {
      long blockedSinceNanos = socket.getBlockedSinceNanos();
      if (blockedSinceNanos != MonitoredSocket.NOT_BLOCKED
          && clock.nanoTime() - blockedSinceNanos >= probeIntervalNanos) {
        stalls.putIfAbsent(socket, new Stall(blockedSinceNanos));
      }
    }
  }

  private static boolean isBlocked(MonitoredSocket socket, Stall stall) {
    return socket.getBlockedSinceNanos() == stall.startNanos;
  }

  private void probeServer() {
    try (JdbcSession probe = openProbe()) {
      Map<MonitoredSocket, Backend.State> states = new HashMap<>();
      stalls.keySet().forEach(socket -> states.put(socket, queryState(socket, probe)));
      serverReachable = true;
      states.forEach(this::recordState);
      terminateAbandonedBackends(probe);
    } catch (RuntimeException e) {
      LOG.debug("cannot probe the {}", pool, e);
      // A server that rejects the probe, as at its connection limit, may still be working.
      serverReachable = !isUnreachable(e);
      Backend.State state = serverReachable ? Backend.State.UNKNOWN : Backend.State.NOT_WORKING;
      stalls.keySet().forEach(socket -> recordState(socket, state));
    }
  }

  private JdbcSession openProbe() {
    try {
      Connection connection =
          MonitoredSocketFactory.openConnection(driver, clock, (unused, socket) -> {});
      connection.setNetworkTimeout(Runnable::run, HikariConnector.VALIDATION_TIMEOUT_MILLIS);
      return new JdbcSession(pool, connection, null);
    } catch (SQLException e) {
      throw pool.translateError(e);
    }
  }

  private static Backend.State queryState(MonitoredSocket socket, JdbcSession probe) {
    Backend backend = socket.getBackend();
    // The statements that precede a connection's identification are never slow.
    Backend.State state = backend == null ? Backend.State.NOT_WORKING : backend.queryState(probe);
    if (state == Backend.State.WORKING_OR_SENDING) {
      return socket.hasResponseStarted() ? Backend.State.UNKNOWN : Backend.State.WORKING;
    }
    return state;
  }

  private void recordState(MonitoredSocket socket, Backend.State state) {
    Stall stall = stalls.get(socket);
    long nowNanos = clock.nanoTime();
    if (stall == null || !isBlocked(socket, stall)) {
      return;
    } else if (state == Backend.State.WORKING) {
      stall.lastWorkingNanos = nowNanos;
      stall.failedProbeCount = 0;
      return;
    }
    stall.failedProbeCount++;
    long silentNanos = nowNanos - stall.lastWorkingNanos;
    if (state == Backend.State.UNKNOWN) {
      if (silentNanos >= unknownTimeoutNanos) {
        // If this was a slow statement, a later attempt has the time to complete it.
        unknownTimeoutNanos *= 2;
        abortSilentSocket(socket);
      }
    } else if (stall.failedProbeCount >= MIN_FAILED_PROBES
        && (silentNanos >= timeoutNanos || predatesLastSilence(socket, stall))) {
      abortSilentSocket(socket);
    }
  }

  /** Connections go silent together, and a job that uses several must not await each timeout. */
  private boolean predatesLastSilence(MonitoredSocket socket, Stall stall) {
    return socket.getLastReadNanos() - lastSilenceNanos < 0
        && stall.lastWorkingNanos == stall.startNanos;
  }

  private void abortSilentSocket(MonitoredSocket socket) {
    SilentConnectionException cause = new SilentConnectionException(serverReachable);
    LOG.warn("{}: {}.", pool, cause.getMessage());
    lastSilenceNanos = clock.nanoTime();
    pool.evictConnections();
    abortSocket(socket, cause);
  }

  private void terminateAbandonedBackends(JdbcSession probe) {
    for (Backend backend : List.copyOf(abandonedBackends)) {
      try {
        backend.terminate(probe);
      } catch (DataStoreException e) {
        if (isUnreachable(e)) {
          throw e;
        }
        LOG.debug("cannot terminate a backend of the {}", pool, e);
      }
      abandonedBackends.remove(backend);
    }
  }

  private static boolean isUnreachable(RuntimeException failure) {
    return failure instanceof DataStoreException cause && cause.getCategory().isOutage();
  }

  /** Makes a last attempt to terminate abandoned backends, which would outlive the process. */
  @Override
  public void close() {
    if (!closed && serverReachable && !abandonedBackends.isEmpty()) {
      CompletableFuture.runAsync(
              this::tryTerminateAbandonedBackends, pool.getContext().getExecutor())
          .completeOnTimeout(null, 2, TimeUnit.SECONDS)
          .join();
    }
    closed = true;
  }

  private void tryTerminateAbandonedBackends() {
    try (JdbcSession probe = openProbe()) {
      terminateAbandonedBackends(probe);
    } catch (DataStoreException e) {
      LOG.debug("cannot terminate the backends of the {}", pool, e);
    }
  }
}
