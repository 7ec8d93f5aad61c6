package dev.spoor.source.log;

import dev.spoor.context.JobContext;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogTransaction;
import dev.spoor.source.ChangeSource;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Counts the undelivered changes of each table, by reading the start of the backlog. */
record BacklogCounter(LogPlan logPlan, JobContext context) {
  /** Bounds the work of one {@code status}. A longer backlog is reported with this many changes. */
  private static final long MAX_COUNTED_CHANGES = 1_000_000;

  Map<String, ChangeSource.Backlog> countChanges(LogOffset offset, List<TableCapture> captures) {
    long[] counts = new long[captures.size()];
    long[] oldestMicros = new long[captures.size()];
    try (LogCursor cursor = new LogCursor(logPlan, context, offset.position())) {
      cursor.openRange(logPlan.readEndPosition(), LogPlan.ReadMode.SAMPLE);
      LogTransaction pending = null;
      for (long total = 0; total < MAX_COUNTED_CHANGES; ) {
        LogEvent event = cursor.readEvent(true);
        if (event == null) {
          break;
        } else if (event instanceof LogEvent.Begin begin) {
          pending =
              offset.delivered().contains(begin.transaction().sequence())
                  ? null
                  : begin.transaction();
        } else if (pending != null
            && (event instanceof LogEvent.RowChange || event instanceof LogEvent.TableChange)) {
          int index =
              (event instanceof LogEvent.RowChange change
                      ? change.table()
                      : ((LogEvent.TableChange) event).table())
                  .index();
          oldestMicros[index] = counts[index]++ == 0 ? pending.commitMicros() : oldestMicros[index];
          total++;
        }
      }
    }
    Map<String, ChangeSource.Backlog> backlogs = new HashMap<>();
    for (TableCapture capture : captures) {
      int index = capture.logTable().index();
      if (counts[index] > 0) {
        var backlog =
            new ChangeSource.Backlog(
                counts[index],
                Optional.of(Instant.EPOCH.plus(oldestMicros[index], ChronoUnit.MICROS)));
        backlogs.put(capture.getName().toString(), backlog);
        capture.keyCaptures().forEach(key -> backlogs.put(key.eventName().toString(), backlog));
      }
    }
    return backlogs;
  }
}
