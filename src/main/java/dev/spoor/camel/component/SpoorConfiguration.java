package dev.spoor.camel.component;

import org.apache.camel.spi.UriParam;
import org.apache.camel.spi.UriParams;
import org.jspecify.annotations.Nullable;

/**
 * The options of a {@code spoor:} endpoint. One that is null leaves the job file's key in effect.
 */
@UriParams
public class SpoorConfiguration {
  @UriParam(secret = true, description = "The source's address, or #NAME for a DataSource bean.")
  private @Nullable Object source;

  @UriParam(description = "The tables to replicate, separated by commas. By default, all.")
  private @Nullable String tables;

  @UriParam(enums = "queue,ledger", description = "How changes are captured.")
  private @Nullable String log;

  @UriParam(description = "Whether to deliver every change, and not only each row's latest state.")
  private @Nullable Boolean history;

  @UriParam(
      secret = true,
      description =
          "The SQL address of the job's state. By default, the SQLite file spoor-state/NAME.db.")
  private @Nullable String state;

  @UriParam(description = "Whether an exchange has a list of rows, and not one row.")
  private @Nullable Boolean batch;

  @UriParam(enums = "auto,manual,none", description = "Who installs the triggers.")
  private @Nullable String install;

  @UriParam(description = "The Dolt branch to follow.")
  private @Nullable String branch;

  @UriParam(description = "The Dolt commit after which the history starts.")
  private @Nullable String since;

  @UriParam(description = "Where to record the Dolt commits that were consumed.")
  private @Nullable String pulls;

  @UriParam(description = "The endpoint that transforms each batch of rows.")
  private @Nullable String steps;

  @UriParam(secret = true, description = "The endpoint that is notified of each pull.")
  private @Nullable String afterCommit;

  @UriParam(
      description =
          "The job file, as a Camel resource. By default, routes/jobs/NAME.yaml in the working directory or on the class path, if it exists.")
  private @Nullable String jobFile;

  @UriParam(
      label = "advanced",
      description =
          "Whether to accept a source that was restored from a backup. Rows that it lacks become deletes.")
  private boolean adopt;

  public @Nullable Object getSource() {
    return source;
  }

  public void setSource(@Nullable Object source) {
    this.source = source;
  }

  public @Nullable String getTables() {
    return tables;
  }

  public void setTables(@Nullable String tables) {
    this.tables = tables;
  }

  public @Nullable String getLog() {
    return log;
  }

  public void setLog(@Nullable String log) {
    this.log = log;
  }

  public @Nullable Boolean getHistory() {
    return history;
  }

  public void setHistory(@Nullable Boolean history) {
    this.history = history;
  }

  public @Nullable String getState() {
    return state;
  }

  public void setState(@Nullable String state) {
    this.state = state;
  }

  public @Nullable Boolean getBatch() {
    return batch;
  }

  public void setBatch(@Nullable Boolean batch) {
    this.batch = batch;
  }

  public @Nullable String getInstall() {
    return install;
  }

  public void setInstall(@Nullable String install) {
    this.install = install;
  }

  public @Nullable String getBranch() {
    return branch;
  }

  public void setBranch(@Nullable String branch) {
    this.branch = branch;
  }

  public @Nullable String getSince() {
    return since;
  }

  public void setSince(@Nullable String since) {
    this.since = since;
  }

  public @Nullable String getPulls() {
    return pulls;
  }

  public void setPulls(@Nullable String pulls) {
    this.pulls = pulls;
  }

  public @Nullable String getSteps() {
    return steps;
  }

  public void setSteps(@Nullable String steps) {
    this.steps = steps;
  }

  public @Nullable String getAfterCommit() {
    return afterCommit;
  }

  public void setAfterCommit(@Nullable String afterCommit) {
    this.afterCommit = afterCommit;
  }

  public @Nullable String getJobFile() {
    return jobFile;
  }

  public void setJobFile(@Nullable String jobFile) {
    this.jobFile = jobFile;
  }

  public boolean isAdopt() {
    return adopt;
  }

  public void setAdopt(boolean adopt) {
    this.adopt = adopt;
  }
}
