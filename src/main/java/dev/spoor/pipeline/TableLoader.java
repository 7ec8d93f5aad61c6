package dev.spoor.pipeline;

import dev.spoor.error.DataStoreException;
import dev.spoor.model.TableName;
import dev.spoor.sink.SinkTransaction;
import dev.spoor.sink.TargetTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a job's loads keep from one pull to the next. */
public final class TableLoader implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TableLoader.class);

  private static final Duration CONNECTION_LIMIT_DURATION = Duration.ofMinutes(1);

  private final JobPlanner planner;
  private final LoadSettings settings;
  private final Map<TableName, ProgressReporter> reporters = new ConcurrentHashMap<>();
  private final CommitGate commitGate;
  private final KeylessLoader keylessLoader;
  private RowCounts unreportedRows = new RowCounts();
  private int connectionLimit;
  private long connectionLimitEndNanos;

  public TableLoader(JobPlanner planner, LoadSettings settings) {
    this.planner = planner;
    this.settings = settings;
    this.commitGate = new CommitGate(planner);
    this.keylessLoader = new KeylessLoader(planner.getJob(), settings);
    this.connectionLimitEndNanos = planner.getContext().getClock().nanoTime();
  }

  /**
   * Creates the load phase of the next pull.
   *
   * @param route runs the route's split over a stream; several threads call it concurrently
   */
  public LoadPhase createPhase(ReplicationPlan plan, Consumer<BatchStream> route) {
    return new LoadPhase(this, planner, plan, route);
  }

  LoadSettings getSettings() {
    return settings;
  }

  KeylessLoader getKeylessLoader() {
    return keylessLoader;
  }

  CommitGate getCommitGate() {
    return commitGate;
  }

  /** Returns the rows of the committed ranges that no committed pull has reported. */
  RowCounts getUnreportedRows() {
    return unreportedRows;
  }

  void clearUnreportedRows() {
    unreportedRows = new RowCounts();
  }

  /** Loads at most {@code count} ranges at once for a while, since the cause may be temporary. */
  void limitConnections(int count) {
    connectionLimit = count;
    connectionLimitEndNanos =
        planner.getContext().getClock().nanoTime() + CONNECTION_LIMIT_DURATION.toNanos();
  }

  private int getConnectionCount() {
    if (planner.getContext().getClock().nanoTime() - connectionLimitEndNanos < 0) {
      return connectionLimit;
    }
    return settings.limitsRate() ? 1 : settings.connectionCount();
  }

  /** Returns as many transactions as the settings and the target allow, which may be none. */
  List<SinkTransaction> openTransactions(SinkTransaction transaction, List<TargetTable> tables) {
    List<SinkTransaction> opened = new ArrayList<>();
    // Rows that refer to earlier rows of their table must commit in key order.
    int connectionCount =
        tables.stream().anyMatch(LoadPlanner::refersToItself) ? 1 : getConnectionCount();
    try {
      for (int i = 0; connectionCount > 1 && i < connectionCount && opened.size() == i; i++) {
        transaction.openLoadTransaction(tables).ifPresent(opened::add);
      }
    } catch (DataStoreException e) {
      limitConnections(Math.max(1, opened.size()));
      LOG.warn(
          "{}: the target refused another connection, so loads use {} for now. If this repeats, set spoor.load-connections to that.",
          planner.getJob().name(),
          connectionLimit);
    } catch (RuntimeException e) {
      opened.forEach(SinkTransaction::close);
      throw e;
    }
    return opened;
  }

  ProgressReporter getReporter(TableLoad load) {
    return reporters.computeIfAbsent(
        load.getTable().getSourceName(),
        name ->
            new ProgressReporter(
                planner.getContext(), "loading", load.getTable(), load.getRowCount()));
  }

  void closeReporter(TableLoad load) {
    Optional.ofNullable(reporters.remove(load.getTable().getSourceName()))
        .ifPresent(ProgressReporter::close);
  }

  @Override
  public void close() {
    keylessLoader.close();
    reporters.values().forEach(ProgressReporter::close);
    reporters.clear();
  }
}
