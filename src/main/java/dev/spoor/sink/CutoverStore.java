package dev.spoor.sink;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a cutover stores in a job's target. It outlives the job. */
public interface CutoverStore {
  /**
   * A cutover that has passed its checks and completed the target.
   *
   * @param pairingId that of the job, since a later job may have the same name
   * @param fallBackPending whether the opposite job was requested and has not yet been paired
   * @param fallBackProblems as {@link Migration#listFallBackProblems} returned them
   */
  record Checkpoint(
      @JsonProperty("pairing") String pairingId,
      @JsonProperty("report") CutoverReport report,
      @JsonProperty("fallBackPending") boolean fallBackPending,
      @JsonProperty("fallBackProblems") List<String> fallBackProblems,
      @JsonProperty("fallBackTables") List<FallBackTable> fallBackTables) {

    public Checkpoint withFallBackPending(boolean pending) {
      return new Checkpoint(pairingId, report, pending, fallBackProblems, fallBackTables);
    }
  }

  /**
   * A migrated table, by its names in the new and in the old database.
   *
   * @param oldColumnNames the old name of each renamed column, by its new name
   */
  record FallBackTable(
      @JsonProperty("table") String newName,
      @JsonProperty("oldSchema") String oldSchema,
      @JsonProperty("oldTable") String oldTable,
      @JsonProperty("oldColumns") Map<String, String> oldColumnNames) {}

  /** Returns the checkpoint that is stored under {@code name}. Creates nothing. */
  Optional<Checkpoint> loadCheckpoint(String name);

  /** Stores {@code checkpoint}, in one transaction with {@link #releaseTables}. */
  void saveCheckpoint(String name, Checkpoint checkpoint);

  /**
   * Makes the job's tables the user's own: no job writes their rows again without {@code --adopt}.
   */
  void releaseTables();

  /** Stores the tables that this job, as a fall-back, writes without changing their columns. */
  void saveFallBackTables(List<FallBackTable> tables);
}
