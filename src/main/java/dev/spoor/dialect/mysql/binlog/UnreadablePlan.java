package dev.spoor.dialect.mysql.binlog;

import dev.spoor.error.ConfigurationException;
import dev.spoor.jdbc.log.LogCheckpoint;
import dev.spoor.jdbc.log.LogPlan;
import dev.spoor.jdbc.log.LogPosition;
import dev.spoor.jdbc.log.LogReader;
import dev.spoor.jdbc.log.LogSnapshot;
import dev.spoor.model.TableName;
import java.util.List;

/** The plan for a log that is off, or that the account may not read, as {@code error} says. */
record UnreadablePlan(String error) implements LogPlan {
  @Override
  public Continuity getContinuity() {
    return Continuity.INTACT;
  }

  @Override
  public LogSnapshot openSnapshot(List<TableName> tables) {
    throw createError();
  }

  @Override
  public LogPosition readEndPosition() {
    throw createError();
  }

  @Override
  public Continuity checkContinuity(LogCheckpoint checkpoint) {
    throw createError();
  }

  @Override
  public LogReader openRange(LogPosition start, LogPosition end, ReadMode mode) {
    throw createError();
  }

  @Override
  public LogReader openStream(LogPosition start) {
    throw createError();
  }

  private ConfigurationException createError() {
    return new ConfigurationException(error, "`spoor plan` lists all that the job needs.");
  }
}
