package dev.spoor.source.queue;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.Clock;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.jdbc.JdbcSession;
import dev.spoor.jdbc.SqlFragment;
import dev.spoor.jdbc.spi.TriggerSupport;
import dev.spoor.model.CapturedColumns;
import dev.spoor.model.Offset;
import dev.spoor.model.TableName;
import dev.spoor.source.AbstractJdbcSnapshot;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.BaseTableChanges;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.SourcePlan;
import dev.spoor.source.queue.CleanupScheduler.DeferredEvents;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Reads a queue's events in the same snapshot as the rows that they refer to. */
final class QueueSnapshot extends AbstractJdbcSnapshot {
  /**
   * How many delivered events may wait for a database file to become idle before their deletion.
   */
  private static final long MAX_RETAINED_EVENTS = 50_000;

  private final QueuePlanner.State state;
  private final QueueTable queue;
  private final ConnectionPool pool;
  private final TriggerSupport triggerSupport;
  private final Clock clock;
  private final boolean userManaged;
  private final String pairingId;
  private final Consumer<LongSupplier> deliveredIdConsumer;

  /** By the events' {@code table_name}; empty for a table that is not the job's. */
  private final Map<String, Optional<Consumer<@Nullable Object[]>>> collectors = new HashMap<>();

  /** The ids of the events that earlier pulls have delivered, and left to this pull's cleanup. */
  private IdGapTracker.IdRange deferredIds = new IdGapTracker.IdRange(0, 0);

  private long deferredEventCount;
  private boolean schemaChecked;
  private @Nullable String lastEventName;
  private @Nullable Consumer<@Nullable Object[]> lastCollector;

  QueueSnapshot(
      JdbcSession session,
      SourcePlan sourcePlan,
      String pairingId,
      Consumer<LongSupplier> deliveredIdConsumer) {
    super(session, sourcePlan);
    this.state = sourcePlan.getState(QueuePlanner.State.class);
    this.queue = state.queue();
    this.pool = session.getPool();
    this.clock = pool.getContext().getClock();
    this.triggerSupport = session.getDialect().getTriggerSupport();
    this.userManaged = queue.isUserManaged();
    this.pairingId = pairingId;
    this.deliveredIdConsumer = deliveredIdConsumer;
  }

  @Override
  public ChangeSet readChanges(Offset since, boolean forceCleanup, SpillManager spillManager) {
    Offset acknowledged = userManaged ? since : readAcknowledgedOffset(since);
    Offset base = since;
    Set<TableName> tablesToReconcile = new HashSet<>();
    if (acknowledged.pullNumber() >= since.pullNumber()
        && !userManaged
        && !acknowledged.equals(QueueOffset.stripRanges(since))) {
      // Events were deleted that this target never had: it was restored from a backup.
      tablesToReconcile.addAll(queue.listCapturedTables());
      base = acknowledged;
    }
    // An offset with ranges has left events out, even if they commit in order.
    boolean isDeliveredInOrder =
        triggerSupport.commitsInOrder() && QueueOffset.stripRanges(base).equals(base);
    long deliveredId = isDeliveredInOrder ? queue.findRetainedEventId(session, base) : 0;
    boolean cleanUp =
        forceCleanup
            || pool.getDatabaseFile()
                .map(file -> file.isIdle() || queue.readIdSpan(session) > MAX_RETAINED_EVENTS)
                .orElse(true);
    ConsumedIdRanges consumedIds =
        new ConsumedIdRanges(
            spillManager.createBuffer(),
            triggerSupport.allocatesIdsInSteps(),
            state.history() == null ? QueueOffset.MAX_RANGES : QueueOffset.MAX_HISTORY_RANGES);
    PullEvents events = createEvents(since, acknowledged, tablesToReconcile, spillManager);
    IdGapTracker gapTracker = state.gapTracker();
    IdGapTracker.ScanPlan scanPlan = gapTracker.planScan(clock.nanoTime(), this::listWriters);
    boolean holdsEvents = !events.getHeldTables().isEmpty();
    for (IdGapTracker.IdRange range :
        cleanUp || holdsEvents
            ? scanPlan.ranges()
            : List.of(IdGapTracker.IdRange.after(deliveredId))) {
      readEvents(range, deliveredId, events, consumedIds);
    }
    if (deferredEventCount < deferredIds.countIds()) {
      throw new StalePlanException.SourceBehind("the source is behind the target");
    }
    // The poll must not keep finding the held events.
    long heldId = holdsEvents ? queue.readHighestId(session) : 0;
    // Another process may run this job with more tables: check before deleting their events.
    if (collectors.containsValue(Optional.empty()) && !matchesPlan()) {
      throw new StalePlanException.SchemaChanged("the source's schema changed");
    }
    long lastId = consumedIds.isEmpty() ? deliveredId : consumedIds.getLastId();
    Offset nextOffset =
        lastId == deliveredId || (deferredEventCount > 0 && consumedIds.equalsRange(deferredIds))
            ? base
            : new Offset(
                base.pullNumber() + 1, formatOffset(consumedIds, acknowledged, holdsEvents));
    Optional<DeferredEvents> deferred =
        forceCleanup || userManaged || holdsEvents || pool.getDatabaseFile().isPresent()
            ? Optional.empty()
            : state
                .cleanupScheduler()
                .planDeferral(consumedIds, nextOffset, acknowledged, clock.nanoTime());
    Acknowledgement cleanup =
        (sql, parameters) -> {
          if (!cleanUp) {
            deliveredIdConsumer.accept(() -> Math.max(lastId, heldId));
          } else if (consumedIds.deleteEvents(
              pool,
              queue.getName(),
              sql,
              parameters,
              cleanupSession ->
                  userManaged
                      || advanceOffset(cleanupSession, acknowledged, nextOffset, consumedIds))) {
            gapTracker.markDelivered(scanPlan, consumedIds.getRanges());
            long tail = gapTracker.getTail();
            deliveredIdConsumer.accept(() -> Math.max(tail, heldId));
          }
        };
    ChangeSet changes =
        new ChangeSet(
            events.getChangedKeys(),
            events.resolveRowEvents(),
            tablesToReconcile,
            nextOffset,
            List.of(),
            Acknowledgement.of(
                () -> recordCommit(consumedIds, deferred),
                deferred.isPresent() ? Acknowledgement.NONE : cleanup));
    return BaseTableChanges.addReconciles(sourcePlan.schema(), changes);
  }

  /**
   * Consumes the events in {@code range} but the held ones, and collects those after {@code
   * deliveredId}.
   */
  private void readEvents(
      IdGapTracker.IdRange range,
      long deliveredId,
      PullEvents events,
      ConsumedIdRanges consumedIds) {
    Set<String> heldTables = events.getHeldTables();
    QueueOffset delivered = events.getDeliveredEvents();
    queue.readEvents(
        session,
        range,
        deliveredId == 0 && delivered.ranges().isEmpty() ? heldTables : Set.of(),
        row -> {
          @Nullable Object[] event = row.values();
          long id = (Long) requireNonNull(event[0]);
          if (deliveredId != 0 && id <= deliveredId) {
            consumedIds.addId(id);
          } else if (deferredIds.contains(id)) {
            consumedIds.addId(id);
            deferredEventCount++;
          } else if (heldTables.isEmpty()
              || !heldTables.contains(String.valueOf(event[1]))
              || delivered.findRange(id).filter(QueueOffset.IdRange::isComplete).isPresent()) {
            consumedIds.addId(id);
            collectEvent(event, events);
          }
        });
  }

  private PullEvents createEvents(
      Offset since,
      Offset acknowledged,
      Set<TableName> tablesToReconcile,
      SpillManager spillManager) {
    var context =
        new PullEvents.Context(
            session,
            locks,
            sourcePlan,
            queue,
            since,
            () -> isCleanupPending(since, acknowledged),
            tablesToReconcile,
            spillManager);
    return state.history() == null
        ? new MirrorEvents(context)
        : new HistoryEvents(context, state.history());
  }

  /** A cleanup acknowledges its pull first, and deletes the pull's last event last. */
  private boolean isCleanupPending(Offset since, Offset acknowledged) {
    return acknowledged.pullNumber() < since.pullNumber()
        || queue.findRetainedEventId(session, since) != 0;
  }

  @Override
  public boolean matchesPlan() {
    schemaChecked = true;
    return super.matchesPlan();
  }

  /** Also sets {@link #deferredIds}. */
  private Offset readAcknowledgedOffset(Offset since) {
    DeferredEvents deferred = state.cleanupScheduler().findDeferredEvents(since).orElse(null);
    if (deferred != null && !deferred.isOverdue(clock.nanoTime())) {
      // No restore is quick enough to reuse their ids, so it suffices that the events still exist.
      deferredIds = deferred.ids();
      return deferred.acknowledged();
    }
    long expectedPull = (deferred == null ? since : deferred.acknowledged()).pullNumber();
    Offset acknowledged =
        QueueRegistry.findEntry(session, queue.getName(), expectedPull)
            .filter(entry -> entry.pairingId().equals(pairingId))
            .orElseThrow(() -> new StalePlanException.SourceBehind("the source lost its pairing"))
            .acknowledged();
    if (queue.isBehind(session, acknowledged, since)) {
      throw new StalePlanException.SourceBehind("the source is behind the target");
    } else if (deferred != null && deferred.acknowledged().equals(acknowledged)) {
      deferredIds = deferred.ids();
    }
    return acknowledged;
  }

  private Optional<Set<String>> listWriters() {
    return userManaged
        ? Optional.empty()
        : triggerSupport.listQueueWriters(session, queue.getName());
  }

  /** A source that was restored after the snapshot must not acknowledge this pull. */
  private boolean advanceOffset(
      JdbcSession cleanupSession,
      Offset acknowledged,
      Offset nextOffset,
      ConsumedIdRanges consumedIds) {
    SqlFragment eventsExist = consumedIds.buildPresenceCondition(queue.getName());
    return QueueRegistry.advanceOffset(
        cleanupSession, queue.getName(), pairingId, acknowledged, nextOffset, eventsExist);
  }

  private void recordCommit(ConsumedIdRanges consumedIds, Optional<DeferredEvents> deferred) {
    saveIdentities();
    if (!consumedIds.isEmpty()) {
      state
          .cleanupScheduler()
          .recordPull(deferred.orElse(null), consumedIds.getLastId(), clock.nanoTime());
    }
    // Once the cleanup is overdue, the poll finds the deferred events again.
    deferred.ifPresent(
        events ->
            deliveredIdConsumer.accept(
                () ->
                    events.isOverdue(clock.nanoTime())
                        ? events.ids().after()
                        : events.ids().last()));
  }

  private void saveIdentities() {
    if (!sourcePlan.mayBeRestored() && !state.identitiesSaved().getAndSet(true)) {
      state.identities().ifPresent(identities -> identities.saveChanges(pool));
      Optional.ofNullable(state.history()).ifPresent(history -> history.cleanUpLayouts(pool));
    }
  }

  /**
   * Not every pull checks the schema, and a pending key must not be read from a restored table. So
   * the query for the last event also checks the identity of each changed table.
   */
  private String formatOffset(
      ConsumedIdRanges consumedIds, Offset acknowledged, boolean holdsEvents) {
    List<String> conditions =
        schemaChecked || userManaged
            ? List.of()
            : collectors.keySet().stream()
                .flatMap(eventName -> queue.findCapture(eventName).stream())
                .map(CapturedColumns::table)
                .map(
                    table ->
                        triggerSupport.buildIdentityCondition(session, sourcePlan.schema(), table))
                .distinct()
                .toList();
    String lastEvent = queue.identifyEvent(session, consumedIds.getLastId(), conditions);
    if (lastEvent.isEmpty() && !conditions.isEmpty()) {
      throw new StalePlanException.SchemaChanged("the source's schema changed");
    }
    List<QueueOffset.IdRange> ranges =
        (triggerSupport.commitsInOrder() && !holdsEvents) || userManaged
            ? List.of()
            : consumedIds.compressIds();
    return new QueueOffset(lastEvent, acknowledged.pullNumber(), ranges).format();
  }

  private void collectEvent(@Nullable Object[] event, PullEvents events) {
    String eventName = String.valueOf(event[1]);
    if (!eventName.equals(lastEventName)) {
      lastEventName = eventName;
      lastCollector = collectors.computeIfAbsent(eventName, events::createConsumer).orElse(null);
    }
    if (lastCollector != null) {
      lastCollector.accept(event);
    }
  }
}
