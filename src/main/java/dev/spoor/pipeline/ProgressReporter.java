package dev.spoor.pipeline;

import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.model.ValueFormatter;
import dev.spoor.sink.TargetTable;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports the progress of a long read, as log lines unless the context has a display. */
public final class ProgressReporter implements AutoCloseable {
  /** Shows the progress of one read. */
  public interface Display {
    void showProgress(long rowCount);

    default void finishProgress(long rowCount) {}
  }

  /** A resource of the {@link JobContext}, with this class as its key, that replaces the log. */
  public interface DisplayFactory extends JobContext.Resource {
    /** Returns a display for {@code task}. {@code estimatedRowCount} is 0 if it is unknown. */
    Display createDisplay(Clock clock, String task, long estimatedRowCount);

    @Override
    default void close() {}
  }

  private static final Logger LOG = LoggerFactory.getLogger(ProgressReporter.class);
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(3);
  private static final int ROWS_PER_UPDATE = 1000;

  private final Display display;
  private long rowCount;

  ProgressReporter(JobContext context, String activity, TargetTable table, long initialRowCount) {
    String task = activity + " " + ValueFormatter.toSingleLine(table.getSourceName().toString());
    DisplayFactory factory =
        context.getResource(
            DisplayFactory.class, DisplayFactory.class, () -> ProgressReporter::createLogDisplay);
    this.display =
        factory.createDisplay(
            context.getClock(), task, table.mapping().table().estimatedRowCount());
    this.rowCount = initialRowCount;
  }

  private static Display createLogDisplay(Clock clock, String task, long estimate) {
    AtomicLong loggedNanos = new AtomicLong(clock.nanoTime());
    return count -> {
      if (clock.nanoTime() - loggedNanos.get() > LOG_INTERVAL.toNanos()) {
        loggedNanos.set(clock.nanoTime());
        LOG.info("{}: {} rows{}", task, count, estimate > count ? " of about " + estimate : "");
      }
    };
  }

  synchronized void addRows(int count) {
    rowCount += count;
    if (count > 1 || rowCount % ROWS_PER_UPDATE == 0) {
      display.showProgress(rowCount);
    }
  }

  @Override
  public synchronized void close() {
    display.finishProgress(rowCount);
  }
}
