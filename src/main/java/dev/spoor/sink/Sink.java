package dev.spoor.sink;

import dev.spoor.error.ConnectionRole;
import dev.spoor.error.JobPausedException;
import dev.spoor.error.StalePlanException;
import dev.spoor.model.SchemaSnapshot;
import dev.spoor.model.SourceSchemaChanges;
import dev.spoor.model.TableMapping;
import dev.spoor.state.JobStateStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Writes one job's rows to its target. A {@link SinkProvider} creates it. */
public interface Sink {

  /**
   * Inspects the target and plans its schema, without changing anything.
   *
   * @param adopt whether the job may take over tables with rows that it did not write
   * @return a plan, whose {@link SinkPlan#errors} must be empty before it is applied
   */
  SinkPlan planSchema(List<TableMapping> mappings, boolean adopt);

  /**
   * Like {@link #planSchema(List, boolean)}, and follows {@code changes} if the target can drop and
   * rename tables.
   */
  default SinkPlan planSchema(
      List<TableMapping> mappings, SourceSchemaChanges changes, boolean adopt) {
    return planSchema(mappings, adopt);
  }

  /** Creates and alters the tables of {@code sinkPlan}. Safe to repeat after a crash. */
  void applySchema(SinkPlan sinkPlan);

  /**
   * Undoes the drop of each table of {@code sinkPlan} whose source table has returned. The plan may
   * have errors.
   *
   * @return whether a table was restored, which makes the plan stale
   */
  default boolean restoreDroppedTables(SinkPlan sinkPlan) {
    return false;
  }

  /** Adds or widens the columns of {@code schemaChange}. Earlier plans are then stale. */
  void widenSchema(SchemaChangeRequiredException schemaChange);

  /**
   * Acquires the job's lock and begins a transaction.
   *
   * @param sinkPlan an applied plan from this sink
   * @throws StalePlanException if another process has replaced the job's state
   * @throws JobPausedException if the job is paused
   */
  SinkTransaction beginTransaction(SinkPlan sinkPlan);

  /** Opens a read-only snapshot of the tables of {@code sinkPlan}, without the job's lock. */
  SinkReader openReader(SinkPlan sinkPlan);

  /**
   * Opens a reader for lookups by key and key range. It is cheaper than {@link #openReader}, but
   * consistent only while the caller holds the job's lock.
   */
  default SinkReader openLiveReader(SinkPlan sinkPlan) {
    return openReader(sinkPlan);
  }

  JobStateStore getStateStore();

  /** Deletes the job's state, with any that the sink keeps itself. The replicated rows remain. */
  default void deleteState() {
    getStateStore().deleteState();
  }

  /** Whether the target stores a row as a document with fields of any depth, under an id. */
  boolean storesDocuments();

  /**
   * Reads where the rows of the planned tables come from, and changes nothing.
   *
   * @param listQueues returns the queues in the job's source or target, by pairing id
   * @return empty if the target can be no job's source
   */
  default Optional<Lineage> readLineage(
      String pairingId,
      SchemaSnapshot sourceSchema,
      SinkPlan plan,
      Function<ConnectionRole, Map<String, String>> listQueues) {
    return Optional.empty();
  }

  /**
   * Returns the migration of the tables of {@code plan}; empty if no application can move to the
   * target.
   *
   * @param mappings those from which {@link #planSchema} made {@code plan}
   */
  default Optional<Migration> openMigration(List<TableMapping> mappings, SinkPlan plan) {
    return Optional.empty();
  }

  /** Returns empty if {@link #openMigration} does. */
  default Optional<CutoverStore> getCutoverStore() {
    return Optional.empty();
  }
}
