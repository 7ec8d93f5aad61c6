package dev.spoor.camel.component;

import dev.spoor.pipeline.PullResult;
import dev.spoor.pipeline.RowCounts;
import dev.spoor.runtime.JobListener;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckResultBuilder;

/** A readiness check that is down until the job has started, and while it is stuck. */
final class JobHealthCheck implements HealthCheck, JobListener {
  private static final String STARTING = "starting";

  private final String jobName;
  private volatile boolean enabled = true;
  private volatile String state = STARTING;
  private volatile String stuckReason = "";

  JobHealthCheck(String jobName) {
    this.jobName = jobName;
  }

  /** Call before each start of the job. */
  void resetState() {
    state = STARTING;
    stuckReason = "";
  }

  @Override
  public void onLeading(Supplier<Optional<RowCounts>> currentRowCounts) {
    state = "loading";
  }

  @Override
  public void onStandby(String leaderName) {
    state = "standby";
  }

  @Override
  public void onPullCompleted(PullResult result, long durationNanos) {
    state = "following";
  }

  @Override
  public void onPauseChanged(boolean paused) {
    state = paused ? "paused" : "following";
  }

  @Override
  public void onStuck(String reason) {
    stuckReason = reason;
  }

  @Override
  public void onRecovered() {
    stuckReason = "";
  }

  @Override
  public Result call(Map<String, Object> options) {
    String reason = stuckReason;
    HealthCheckResultBuilder result =
        HealthCheckResultBuilder.on(this)
            .detail("spoor.job", jobName)
            .detail("spoor.state", reason.isEmpty() ? state : "stuck");
    if (!reason.isEmpty()) {
      // A consumer's check passes on the details, and not always the message.
      return result.down().message(reason).detail("spoor.error", reason).build();
    }
    return (state.equals(STARTING) ? result.down() : result.up()).build();
  }

  @Override
  public String getId() {
    return "spoor:" + jobName;
  }

  @Override
  public String getGroup() {
    return "camel";
  }

  @Override
  public boolean isEnabled() {
    return enabled;
  }

  @Override
  public void setEnabled(boolean enabled) {
    this.enabled = enabled;
  }
}
