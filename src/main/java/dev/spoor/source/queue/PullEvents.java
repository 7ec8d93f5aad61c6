package dev.spoor.source.queue;

import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.TableLocks;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.RowEvents;
import dev.spoor.source.SourcePlan;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns the events that one pull reads into the changes of the job's tables. */
sealed interface PullEvents permits HistoryEvents, MirrorEvents {
  /**
   * The pull that reads the events.
   *
   * @param since the offset that the target has committed
   * @param isCleanupPending whether the queue may still have events of that offset
   * @param tablesToReconcile gets each table whose events do not list all its changes
   */
  record Context(
      JdbcSession session,
      TableLocks locks,
      SourcePlan sourcePlan,
      QueueTable queue,
      Offset since,
      BooleanSupplier isCleanupPending,
      Set<TableName> tablesToReconcile,
      SpillManager spillManager) {}

  /**
   * Returns the consumer of the events with the {@code table_name} {@code eventName}, if they are
   * the job's.
   */
  Optional<Consumer<@Nullable Object[]>> createConsumer(String eventName);

  /** Returns the tables whose events stay in the queue, unless the target already has them. */
  default Set<String> getHeldTables() {
    return Set.of();
  }

  /**
   * Returns the events that the target has and the queue may still have, if {@link #getHeldTables}
   * needs them.
   */
  default QueueOffset getDeliveredEvents() {
    return QueueOffset.parse(Offset.START);
  }

  Map<TableName, ChangedKeys> getChangedKeys();

  /** Call once all events are consumed. */
  Map<TableName, RowEvents> resolveRowEvents();
}
