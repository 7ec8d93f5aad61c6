package dev.spoor.source.log;

import static java.util.Objects.requireNonNull;

import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.error.DataStoreException;
import dev.spoor.error.StalePlanException;
import dev.spoor.io.SpillManager;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.model.Offset;
import dev.spoor.source.Acknowledgement;
import dev.spoor.source.ChangeSet;
import dev.spoor.source.LogFeed;
import dev.spoor.source.PullScope;
import dev.spoor.source.SourcePlan;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a job's log from pull to pull: a backlog in ranges, and a stream once it has caught up.
 * Only the pull's thread uses it, apart from the methods of {@link LogFeed}.
 */
final class LogFollower implements LogFeed {
  private static final Logger LOG = LoggerFactory.getLogger(LogFollower.class);

  /** A backlog's first pull fits in memory, and shows progress early. */
  private static final long FIRST_PULL_BYTES = 6 << 20;

  /**
   * The later ones are large, since the target then gets each row once, and mostly as an insert.
   */
  private static final long MAX_PULL_BYTES = 256 << 20;

  /** After a range with more events, the job has probably fallen behind again. */
  private static final long MAX_CAUGHT_UP_EVENTS = 50_000;

  /** A position without changes is stored after this time, or once it is this far ahead. */
  private static final Duration IDLE_COMMIT_INTERVAL = Duration.ofSeconds(10);

  private static final long IDLE_COMMIT_DISTANCE = 4 << 20;

  /** Lets {@code verify} in another process find the log at the offset that it has just read. */
  private static final Duration ACKNOWLEDGEMENT_DELAY = Duration.ofSeconds(2);

  private static final Duration STREAM_RETRY_INTERVAL = Duration.ofSeconds(10);
  private static final Duration FALLBACK_POLL_INTERVAL = Duration.ofMillis(500);

  private final String jobName;
  private final JobContext context;
  private final Clock clock;
  private final SnapshotOpener snapshots;
  private volatile @Nullable Runnable changeListener;
  private volatile @Nullable LogCursor cursor;
  private @Nullable LogPlan cursorPlan;

  /** The offset that the last pull returned, at which the cursor continues. */
  private @Nullable Offset cursorOffset;

  private @Nullable LogOffset decodedOffset;
  private @Nullable Offset abandonedOffset;
  private @Nullable LogPosition unacknowledged;
  private long acknowledgementNanos;
  private long offsetNanos;
  private long nextStreamNanos;
  private volatile long nextPollNanos;
  private boolean hasLoggedStreamFailure;
  private boolean isAcknowledgementDue;
  private boolean hasMoreChanges;
  private volatile long foundDropSequence = -1;
  private volatile long acceptedDropSequence = -1;

  LogFollower(String jobName, JobContext context, SnapshotOpener snapshots) {
    this.jobName = jobName;
    this.context = context;
    this.clock = context.getClock();
    this.snapshots = snapshots;
    acknowledgementNanos = offsetNanos = nextStreamNanos = nextPollNanos = clock.nanoTime();
  }

  /** Returns what the target has from this log, unless the user has accepted its loss. */
  Optional<LogOffset> parseOffset(Offset offset) {
    return offset.equals(abandonedOffset) ? Optional.empty() : LogOffset.parse(offset);
  }

  /** Makes the next pull reconcile every table, if the target is still at {@code offset}. */
  void abandonOffset(Offset offset) {
    abandonedOffset = offset;
    cursorOffset = null;
  }

  boolean hasDroppedTable() {
    return foundDropSequence > acceptedDropSequence;
  }

  void acceptDroppedTables() {
    acceptedDropSequence = foundDropSequence;
  }

  boolean hasMoreChanges() {
    return hasMoreChanges;
  }

  /** {@code snapshot} opens the pull's transaction on its first call. */
  ChangeSet readChanges(
      SourcePlan sourcePlan,
      PullScope scope,
      Offset since,
      Supplier<TableSnapshot> snapshot,
      SpillManager spillManager) {
    LogPlan logPlan = sourcePlan.getState(LogPlanner.State.class).logPlan();
    ChangeCollector collector =
        new ChangeCollector(
            sourcePlan,
            capture ->
                scope.tablesWithoutImages().contains(capture.getName())
                    || (capture.delivery() == TableCapture.Delivery.LAST_IMAGES
                        && scope.tablesToRead().contains(capture.getName())),
            scope.tablesToRead()::contains,
            spillManager);
    boolean continues =
        logPlan.equals(cursorPlan)
            && since.equals(cursorOffset)
            && cursor != null
            && cursor.isReadable();
    cursorOffset = null;
    isAcknowledgementDue = false;
    LogOffset offset =
        continues ? requireNonNull(decodedOffset) : openCursor(logPlan, since, collector, snapshot);
    LogCursor current = requireNonNull(cursor);
    TransactionReader reader =
        new TransactionReader(current, offset, collector, snapshots::addTransaction);
    if (scope.tablesToRead().isEmpty() && !collector.needsSnapshot()) {
      if (!continues) {
        current.openRange(logPlan.readEndPosition(), LogPlan.ReadMode.PARTIAL);
      }
      reader.readAvailable(
          hasMoreChanges ? MAX_PULL_BYTES : FIRST_PULL_BYTES, logPlan::readEndPosition);
    }
    if (!scope.tablesToRead().isEmpty() || collector.needsSnapshot()) {
      reader.readToSnapshot(snapshot.get(), logPlan.readEndPosition(), LogPlan.ReadMode.COMPLETE);
    }
    if (collector.getLastDropSequence() > acceptedDropSequence) {
      foundDropSequence = collector.getLastDropSequence();
      throw new StalePlanException.SchemaChanged("a table was dropped and created again");
    }
    LogOffset next = reader.finishReading();
    hasMoreChanges = current.isBehindRange() || !next.staleTables().isEmpty();
    if (!current.isBehindRange() && !scope.isLastPull()) {
      openStreamIfDue(current);
    }
    boolean isStored =
        !collector.isEmpty() || !since.isOfServerLog() || isWorthStoring(offset, next, scope);
    offsetNanos = isStored ? clock.nanoTime() : offsetNanos;
    LogOffset stored = isStored ? next : offset;
    // Cutover takes a new pull number for a write to the source.
    Offset nextOffset =
        isStored ? next.toOffset(since.pullNumber() + (collector.isEmpty() ? 0 : 1)) : since;
    decodedOffset = stored;
    cursorOffset = nextOffset;
    return collector.buildChangeSet(
        snapshot,
        nextOffset,
        Acknowledgement.of(
            () -> onCommit(current, stored.position(), scope),
            (sql, parameters) -> {
              if (isAcknowledgementDue) {
                logPlan.acknowledgePosition(stored.position());
              }
            }));
  }

  private LogOffset openCursor(
      LogPlan logPlan, Offset since, ChangeCollector collector, Supplier<TableSnapshot> snapshot) {
    stopReading();
    unacknowledged = null;
    Optional<LogOffset> stored = parseOffset(since);
    LogPlan.Continuity continuity =
        stored
            .map(offset -> logPlan.checkContinuity(offset.toCheckpoint()))
            .orElse(LogPlan.Continuity.PURGED);
    LogOffset offset;
    if (continuity == LogPlan.Continuity.INTACT) {
      offset = stored.orElseThrow();
      Optional.ofNullable(offset.lastTransaction()).ifPresent(snapshots::addTransaction);
      logPlan.listLosses(offset.position()).forEach(collector::addLoss);
    } else if (continuity == LogPlan.Continuity.PURGED) {
      if (stored.isPresent()) {
        LOG.warn(
            "{}: the source's log no longer has the job's position, so every table is reconciled",
            jobName);
      }
      snapshots.clearTransactions();
      collector.reconcileAllTables(since);
      offset = LogOffset.startAt(snapshot.get().getStart());
    } else {
      throw new StalePlanException.SourceBehind(
          "the source's log does not continue the target's offset");
    }
    cursor = new LogCursor(logPlan, context, offset.position());
    cursorPlan = logPlan;
    return offset;
  }

  /** Storing each position would write to the target for ever, if it is on the source's server. */
  private boolean isWorthStoring(LogOffset stored, LogOffset next, PullScope scope) {
    long distance = next.position().sequence() - stored.position().sequence();
    return !next.equals(stored)
        && (scope.isLastPull()
            || hasMoreChanges
            || !scope.tablesToRead().isEmpty()
            || distance >= IDLE_COMMIT_DISTANCE
            || clock.nanoTime() - offsetNanos >= IDLE_COMMIT_INTERVAL.toNanos());
  }

  private void openStreamIfDue(LogCursor current) {
    Runnable listener = changeListener;
    if (listener == null
        || current.hasStream()
        || current.getRangeEventCount() > MAX_CAUGHT_UP_EVENTS) {
      return;
    }
    try {
      if (clock.nanoTime() - nextStreamNanos >= 0) {
        nextStreamNanos = clock.nanoTime() + FALLBACK_POLL_INTERVAL.toNanos();
        current.openStream(listener);
        return;
      }
    } catch (DataStoreException e) {
      nextStreamNanos = clock.nanoTime() + STREAM_RETRY_INTERVAL.toNanos();
      if (!hasLoggedStreamFailure) {
        hasLoggedStreamFailure = true;
        LOG.warn(
            "{}: cannot stream the source's log, so it is polled: {}", jobName, e.getMessage());
      }
    }
    nextPollNanos = clock.nanoTime() + FALLBACK_POLL_INTERVAL.toNanos();
  }

  private void onCommit(LogCursor current, LogPosition position, PullScope scope) {
    boolean isDelayOver =
        clock.nanoTime() - acknowledgementNanos >= ACKNOWLEDGEMENT_DELAY.toNanos();
    if (!current.hasStream()) {
      // The next range acknowledges its own start. Doing it after each step would decode it all
      // again.
      isAcknowledgementDue = scope.isLastPull() && !hasMoreChanges;
    } else if (isDelayOver) {
      Optional.ofNullable(unacknowledged).ifPresent(current::acknowledgeOnStream);
      unacknowledged = position;
      acknowledgementNanos = clock.nanoTime();
    }
  }

  @Override
  public void setChangeListener(Runnable listener) {
    changeListener = listener;
  }

  @Override
  public boolean hasPendingChanges() {
    LogCursor current = cursor;
    return current == null
        || (current.hasChanges() && (current.hasStream() || clock.nanoTime() - nextPollNanos >= 0));
  }

  /** Whether the committed pull must be acknowledged under the job's lock. */
  boolean isAcknowledgementDue() {
    return isAcknowledgementDue;
  }

  @Override
  public void stopReading() {
    LogCursor current = cursor;
    if (current != null) {
      current.close();
    }
  }
}
