package dev.spoor.cli;

import dev.spoor.context.Clock;
import dev.spoor.context.JobContext;
import dev.spoor.pipeline.ProgressReporter;
import java.time.Duration;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Draws a progress bar for a read that lasts longer than {@link #DELAY}. */
final class TerminalProgressBar implements ProgressReporter.Display {
  private static final Duration DELAY = Duration.ofMillis(500);

  private final Clock clock;
  private final String task;
  private final long estimatedRowCount;
  private final long startNanos;
  private @Nullable ProgressBar bar;

  private TerminalProgressBar(Clock clock, String task, long estimatedRowCount) {
    this.clock = clock;
    this.task = task;
    this.estimatedRowCount = estimatedRowCount;
    this.startNanos = clock.nanoTime();
  }

  /** Replaces the progress log lines of {@code context} if the process has a terminal. */
  @SuppressWarnings("SystemConsoleNull") // Java 17 has no Console.isTerminal.
  static void registerDisplay(JobContext context) {
    if (System.console() != null) {
      Class<ProgressReporter.DisplayFactory> type = ProgressReporter.DisplayFactory.class;
      context.getResource(type, type, () -> TerminalProgressBar::new);
    }
  }

  @Override
  public void showProgress(long rowCount) {
    long max = estimatedRowCount == 0 ? -1 : Math.max(estimatedRowCount, rowCount);
    if (bar != null) {
      bar.maxHint(max).stepTo(rowCount);
    } else if (clock.nanoTime() - startNanos > DELAY.toNanos()) {
      ProgressBarBuilder builder = new ProgressBarBuilder().setTaskName(task).setInitialMax(max);
      bar = builder.setStyle(ProgressBarStyle.ASCII).setUpdateIntervalMillis(200).build();
    }
  }

  @Override
  public void finishProgress(long rowCount) {
    if (bar != null) {
      bar.maxHint(rowCount).stepTo(rowCount).close();
    }
  }
}
