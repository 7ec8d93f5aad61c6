package dev.spoor.source.queue;

import static java.util.Objects.requireNonNull;

import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.HistoryLoss;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.IncompleteChanges;
import dev.spoor.source.RowEvents;
import dev.spoor.source.TableChanges;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.client.Context;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The events of one pull of a history. Each must be delivered exactly once, so those that the
 * target's offset lists are dropped unless their cleanup has finished.
 */
final class HistoryEvents implements PullEvents {
  private static final Logger LOG = LoggerFactory.getLogger(HistoryEvents.class);

  private final Context context;
  private final HistoryCapture history;
  private final TriggerSupport triggerSupport;

  /** Lists the events that the target has and the queue may still have. */
  private final QueueOffset delivered;

  private final Map<TableName, HistoryEventCollector> collectors = new HashMap<>();
  private final Set<TableName> droppedTables = new HashSet<>();

  HistoryEvents(Context context, HistoryCapture history) {
    this.context = context;
    this.history = history;
    this.triggerSupport = context.session().getDialect().getTriggerSupport();
    boolean mayHaveDelivered =
        !QueueOffset.parse(context.since()).ranges().isEmpty()
            && context.isCleanupPending().getAsBoolean();
    this.delivered = QueueOffset.parse(mayHaveDelivered ? context.since() : Offset.START);
  }

  @Override
  public Optional<Consumer<@Nullable Object[]>> createConsumer(String eventName) {
    Optional<CapturedColumns> capture = context.queue().findCapture(eventName);
    if (capture.isEmpty() && !getHeldTables().contains(eventName)) {
      LOG.warn(
          "{}: the job no longer has the table {}, so its history does not get its last changes",
          context.queue().getName(),
          ValueFormatter.toSingleLine(eventName));
      if (TableName.listPossibleNames(eventName).stream()
          .allMatch(name -> context.sourcePlan().schema().findTable(name).isEmpty())) {
        droppedTables.add(TableName.of(eventName));
      }
    }
    return capture.map(this::createConsumer);
  }

  private Consumer<@Nullable Object[]> createConsumer(CapturedColumns capture) {
    HistoryCapture.TableImages images = history.findImages(capture.table().name()).orElse(null);
    if (images == null) {
      // The table has failed, so these are events that the target already has.
      return event -> {};
    }
    var collector =
        new HistoryEventCollector(
            triggerSupport.getHistorySupport(), capture, images, context.spillManager());
    collectors.put(capture.table().name(), collector);
    return event -> {
      Optional<QueueOffset.IdRange> range = delivered.findRange((Long) requireNonNull(event[0]));
      if (range.isEmpty()) {
        collector.addEvent(event[2], event[3], event[4]);
      } else if (!range.get().isComplete()) {
        collector.markGap();
      }
    };
  }

  /** No reconcile could bring the changes of a failed table back. */
  @Override
  public Set<String> getHeldTables() {
    return context.sourcePlan().tableErrors().causes().keySet();
  }

  @Override
  public QueueOffset getDeliveredEvents() {
    return delivered;
  }

  @Override
  public Map<TableName, ChangedKeys> getChangedKeys() {
    return Map.of();
  }

  @Override
  public Map<TableName, RowEvents> resolveRowEvents() {
    Map<TableName, RowEvents> changes = new HashMap<>();
    collectors.forEach(
        (table, collector) -> {
          changes.put(table, collector.createChanges(context.session(), context.locks()));
          if (collector.hasGap()) {
            context.tablesToReconcile().add(table);
          }
        });
    // The pull that switches to another log reads a queue whose triggers were not repaired.
    context.tablesToReconcile().addAll(history.listUnloggedTables());
    droppedTables.forEach(
        table ->
            changes.put(
                table,
                new IncompleteChanges(TableChanges.UNCHANGED, HistoryLoss.ofDroppedTable(table))));
    return changes;
  }
}
