package dev.spoor.source.queue;

import static java.util.Objects.requireNonNull;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Column;
import dev.spoor.model.DeletePolicy;
import dev.spoor.model.Key;
import dev.spoor.model.Operation;
import dev.spoor.model.TableName;
import dev.spoor.model.ValueFormatter;
import dev.spoor.source.ChangedKeyCollector;
import dev.spoor.source.ChangedKeys;
import dev.spoor.source.RowEvents;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.client.Context;

/** The events of one pull of a mirror: keys, and the row images of the tables without a key. */
final class MirrorEvents implements PullEvents {
  private final Context context;
  private final TriggerSupport triggerSupport;
  private final boolean userManaged;
  private final ChangedKeyCollector keys;
  private final Map<TableName, RowImageCollector> imageCollectors = new HashMap<>();

  MirrorEvents(Context context) {
    this.context = context;
    this.triggerSupport = context.session().getDialect().getTriggerSupport();
    this.userManaged = context.queue().isUserManaged();
    this.keys = new ChangedKeyCollector(context.spillManager());
  }

  @Override
  public Optional<Consumer<@Nullable Object[]>> createConsumer(String eventName) {
    return context.queue().findCapture(eventName).map(this::createConsumer);
  }

  private Consumer<@Nullable Object[]> createConsumer(CapturedColumns capture) {
    TableName name = capture.getEventName();
    if (!capture.logsImages()) {
      List<Column> keyColumns = capture.toKeyedTable().listKeyColumns();
      BiConsumer<Key, Operation> consumer = keys.createConsumer(name);
      return event -> collectKey(event, name, keyColumns, consumer);
    }
    RowImageCollector images =
        new RowImageCollector(
            context.session(),
            context.locks(),
            capture,
            QueueOffset.parse(context.since()),
            context.spillManager());
    imageCollectors.put(name, images);
    return event -> {
      Operation operation = parseOperation(event);
      if (operation == null
          || !(event[2] instanceof String image)
          || !images.addEvent((Long) requireNonNull(event[0]), operation, image)) {
        context.tablesToReconcile().add(name);
      }
    };
  }

  @Override
  public Map<TableName, ChangedKeys> getChangedKeys() {
    return keys.getChangedKeys();
  }

  @Override
  public Map<TableName, RowEvents> resolveRowEvents() {
    Map<TableName, RowEvents> rowEvents = new HashMap<>();
    imageCollectors.forEach(
        (table, images) -> {
          if (!context.tablesToReconcile().contains(table)
              && !context.sourcePlan().tableErrors().hasFailed(table)
              && images.resolveImages(context.isCleanupPending())
              && !(needsTruncateCheck(table) && images.mayBeTruncated())) {
            rowEvents.put(table, images);
          } else {
            context.tablesToReconcile().add(table);
          }
        });
    return rowEvents;
  }

  private boolean needsTruncateCheck(TableName table) {
    return triggerSupport.hasUncapturedTruncate()
        && context.sourcePlan().mappings().stream()
            .anyMatch(
                m ->
                    m.getTableName().equals(table)
                        && m.deletePolicy() instanceof DeletePolicy.Apply);
  }

  private void collectKey(
      @Nullable Object[] event,
      TableName name,
      List<Column> keyColumns,
      BiConsumer<Key, Operation> consumer) {
    Operation operation = parseOperation(event);
    Object keyValue = event[2];
    Key key =
        operation == null
                || keyColumns.isEmpty()
                || !(keyValue instanceof String || keyValue instanceof Long)
            ? null
            : triggerSupport.parseEventKey(keyValue.toString(), keyColumns, userManaged);
    if (key == null) {
      context.tablesToReconcile().add(name);
    } else {
      consumer.accept(key, requireNonNull(operation));
    }
  }

  /** Returns null for an event that requests a reconcile. */
  private @Nullable Operation parseOperation(@Nullable Object[] event) {
    if (!userManaged && HistoryEventCollector.isHistoryAction(event[3])) {
      // The job had a history until its triggers were replaced.
      return null;
    }
    String code = String.valueOf(event[3]).strip();
    return switch (code) {
      case "i", "I" -> Operation.INSERT;
      case "u", "U" -> Operation.UPDATE;
      case "d", "D" -> Operation.DELETE;
      case "r", "R" -> null;
      default ->
          throw new ConfigurationException(
              "event %s of %s has the unknown action \"%s\""
                  .formatted(
                      event[0], context.queue().getName(), ValueFormatter.formatForMessage(code)),
              "Change it to i, u, d or r.");
    };
  }
}
