package dev.spoor.config;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.spoor.error.ConfigurationException;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/**
 * Which log a job reads, and how.
 *
 * @param kind empty for the source's default
 * @param branch the Dolt branch or tag to follow; empty for the default branch
 * @param history whether to deliver every change instead of keeping a mirror
 * @param since the date or commit at which a history starts, or empty
 * @param pulls a table on the Dolt server that also records consumed commits, or empty
 */
public record CaptureConfig(
    @JsonProperty("kind") String kind,
    @JsonProperty("branch") String branch,
    @JsonProperty("history") boolean history,
    @JsonProperty("since") String since,
    @JsonProperty("pulls") String pulls) {
  public static final String QUEUE = "queue";
  public static final String LEDGER = "ledger";
  public static final String WAL = "wal";
  public static final String BINLOG = "binlog";

  /** The values of the job key {@code log}. */
  public static final List<String> KINDS = List.of(QUEUE, LEDGER, WAL, BINLOG);

  /** The only log of a Dolt source. A job file cannot select it. */
  public static final String COMMITS = "commits";

  public static final CaptureConfig NONE = new CaptureConfig("", "", false, "", "");

  /** Returns these settings, with {@code defaults} for those that are unset. */
  CaptureConfig withDefaults(CaptureConfig defaults) {
    return new CaptureConfig(
        kind.isEmpty() ? defaults.kind : kind,
        branch.isEmpty() ? defaults.branch : branch,
        history || defaults.history,
        since.isEmpty() ? defaults.since : since,
        pulls.isEmpty() ? defaults.pulls : pulls);
  }

  /** Validates these settings against the source, and fills in the default {@code kind}. */
  public CaptureConfig resolve(boolean hasCommits) {
    if (hasCommits && !kind.isEmpty()) {
      throw new ConfigurationException(
          "the source is Dolt, whose commits are its log", "Remove the log setting.");
    } else if (!hasCommits && !(branch + since + pulls).isEmpty()) {
      throw new ConfigurationException(
          "branch, since and pulls are for Dolt, and the source is not Dolt",
          "Remove these settings.");
    } else if (!since.isEmpty() && !history) {
      throw new ConfigurationException(
          "since says where a history starts, and the job keeps a mirror",
          "Add history, or remove since.");
    }
    return new CaptureConfig(
        hasCommits ? COMMITS : kind.isEmpty() ? QUEUE : kind, branch, history, since, pulls);
  }

  /** Whether the target's {@code pulls} table shows how far the job has read. */
  public boolean usesPullsTable() {
    return kind.equals(LEDGER) || kind.equals(COMMITS);
  }

  /** Whether the job reads the server's own log, and needs no triggers. */
  public boolean readsServerLog() {
    return kind.equals(WAL) || kind.equals(BINLOG);
  }

  /** Returns the name that the job's publication gets, unless another one has it. */
  public static String buildLogCaptureName(JobConfig job) {
    return StringUtils.left(job.getDefaultQueueName().replaceFirst("cdc_event", "spoor"), 26);
  }
}
