package dev.spoor.monitoring;

import dev.spoor.model.Operation;
import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.RowCounts;
import dev.spoor.source.SourceGauge;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.Histogram;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.prometheus.metrics.model.snapshots.Unit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** The metrics for Prometheus, which reserves the label {@code job}. */
final class PrometheusMetrics {

  private static final String JOB_LABEL = "spoor_job";

  private final Counter rows =
      createCounter(
          "spoor_rows_total", "Rows sent in completed pulls.", JOB_LABEL, "table", "action");
  private final Counter errors =
      createCounter("spoor_errors_total", "Attempts that failed.", JOB_LABEL);
  private final Histogram pullDurations =
      Histogram.builder()
          .name("spoor_pull_duration_seconds")
          .help("How long the pulls took that had something to do.")
          .labelNames(JOB_LABEL)
          .classicOnly()
          .classicUpperBounds(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300)
          .withoutExemplars()
          .build();

  private static Counter createCounter(String name, String help, String... labels) {
    return Counter.builder().name(name).help(help).labelNames(labels).withoutExemplars().build();
  }

  void recordPull(String job, PullResult result, long durationNanos) {
    for (RowCounts.Count count : result.sentRows().listCounts()) {
      rows.labelValues(job, count.table(), formatOperation(count.operation()))
          .inc(count.rowCount());
    }
    if (result.hadChanges()) {
      pullDurations.labelValues(job).observe(Unit.nanosToSeconds(durationNanos));
    }
  }

  void recordFailure(String job) {
    errors.labelValues(job).inc();
  }

  MetricSnapshots collectMetrics(List<JobReport> reports) {
    Gauges gauges = new Gauges();
    for (JobReport report : reports) {
      errors.initLabelValues(report.job());
      pullDurations.initLabelValues(report.job());
      Labels job = Labels.of(JOB_LABEL, report.job());
      gauges.add(
          "spoor_lag_seconds",
          "The age of the oldest change not delivered; 0 when idle.",
          job,
          report.lagSeconds());
      gauges.add(
          "spoor_caught_up_timestamp_seconds",
          "When the target was last known complete; 0 if never.",
          job,
          report.caughtUpMillis() / 1000.0);
      gauges.add(
          "spoor_pending_notifications",
          "Pulls that the afterCommit route has not received.",
          job,
          report.pendingNotifications());
      gauges.add(
          "spoor_after_commit_failing",
          "1 while the afterCommit route fails or times out.",
          job,
          report.notificationError().isEmpty() ? 0 : 1);
      for (SourceGauge gauge : report.gauges()) {
        Labels labels = job;
        for (Map.Entry<String, String> label : gauge.labels().entrySet()) {
          labels = labels.add(label.getKey(), label.getValue());
        }
        gauges.add(gauge.metric(), gauge.title() + ".", labels, gauge.value());
      }
      for (JobReport.State state : JobReport.State.values()) {
        gauges.add(
            "spoor_job_state",
            "1 for the state that the job has on this replica.",
            job.add("state", state.toString()),
            state == report.state() ? 1 : 0);
      }
      for (JobReport.Table table : report.tables()) {
        for (Operation operation : Operation.values()) {
          rows.initLabelValues(report.job(), table.table(), formatOperation(operation));
        }
        Labels labels = job.add("table", table.table());
        gauges.add(
            "spoor_pending_changes",
            "Changes that wait in the log.",
            labels,
            table.pendingChangeCount());
        gauges.add(
            "spoor_parked_rows", "Rows that the target refused.", labels, table.rejectedRowCount());
        gauges.add(
            "spoor_table_failed",
            "1 while the table has failed, and the other tables go on.",
            labels,
            table.hasFailed() ? 1 : 0);
        gauges.add(
            "spoor_differing_rows",
            "Rows that the audit found to differ from the source.",
            labels,
            table.differingRows());
        gauges.add(
            "spoor_history_gap",
            "1 while the table's history is known to lack changes.",
            labels,
            table.hasHistoryGap() ? 1 : 0);
        gauges.add(
            "spoor_load_progress_ratio",
            "How far the table's load is, by an estimate; 1 once it follows.",
            labels,
            getLoadProgress(table));
      }
    }
    MetricSnapshots.Builder snapshots = MetricSnapshots.builder();
    Stream.of(rows.collect(), errors.collect(), pullDurations.collect())
        .forEach(snapshots::metricSnapshot);
    gauges.byName.values().forEach(gauge -> snapshots.metricSnapshot(gauge.build()));
    return snapshots.build();
  }

  private static double getLoadProgress(JobReport.Table table) {
    return table.isFollowing()
        ? 1
        : Math.min(0.99, table.loadedRowCount() / Math.max(1.0, (double) table.estimatedRows()));
  }

  private static String formatOperation(Operation operation) {
    return operation.name().toLowerCase(Locale.ROOT);
  }

  private static final class Gauges {
    final Map<String, GaugeSnapshot.Builder> byName = new HashMap<>();

    void add(String name, String help, Labels labels, Number value) {
      byName
          .computeIfAbsent(name, unused -> GaugeSnapshot.builder().name(name).help(help))
          .dataPoint(new GaugeSnapshot.GaugeDataPointSnapshot(value.doubleValue(), labels, null));
    }
  }
}
