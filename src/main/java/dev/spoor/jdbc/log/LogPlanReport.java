package dev.spoor.jdbc.log;

import dev.spoor.model.TableName;
import java.util.List;
import java.util.Set;

/** Receives what an engine finds while it plans. Each message names the cause and the fix. */
public interface LogPlanReport {
  /** Stops the job, as a missing server setting or privilege does. */
  void addError(String error);

  /** Fails {@code table} alone. */
  void addTableError(TableName table, String error);

  /** Adds a message that {@code plan} prints and a run logs. */
  void addWarning(String warning);

  /** Adds an effect on the application, which only {@code plan} prints. */
  void addSideEffect(String sideEffect);

  /** Adds statements that {@link LogPlan#installCapture} still has to run. */
  void addDdl(List<String> statements);

  /** Like {@link #addDdl}, for statements that are left out while {@code table} is failed. */
  void addTableDdl(TableName table, List<String> statements);

  /** Sets a string whose change makes the job reconcile {@code table}. The default is empty. */
  void setCaptureVersion(TableName table, String version);

  /**
   * Has {@code table} compared at each start and periodically. Any other table counts as captured,
   * whatever its flags say.
   *
   * @param reason follows the table's name in a sentence, such as "is unlogged"
   */
  void markIncomplete(TableName table, String reason);

  /**
   * Tells that two rows of {@code table} can share a key within a transaction, so that the last
   * image of a key may not be its row.
   */
  void markDeferrableKey(TableName table);

  /** Returns the names of the tables that the job has replicated before. */
  Set<String> getKnownTables();
}
