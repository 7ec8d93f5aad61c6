package dev.spoor.state.search;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import dev.spoor.model.Json;
import dev.spoor.model.Offset;
import dev.spoor.model.TypeCategory;
import dev.spoor.search.IndexMetadata;
import dev.spoor.state.JobState;
import dev.spoor.state.TableState;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;

/** A job's state, as one document that is replaced by compare-and-set. */
public final class JobStateDocument {
  /**
   * The state of one table's index.
   *
   * @param schemaVersion identifies the index that {@code state} describes
   * @param addedFields the fields that the job's steps add
   * @param requiresFullComparison whether the steps generate keys
   * @param adopting whether the alias may be moved from an index that the job did not create
   */
  public record TableEntry(
      @JsonProperty("stamp") String schemaVersion,
      @JsonProperty("state") TableState state,
      @JsonProperty("added") Map<String, TypeCategory> addedFields,
      @JsonProperty("whole") boolean requiresFullComparison,
      @JsonProperty("adopting") boolean adopting) {
    public static final TableEntry NEW = new TableEntry("", TableState.NEW, Map.of(), false, false);

    /** Replaces the fingerprint and the load progress, and keeps the rejected row count. */
    public TableEntry withProgress(String version, TableState progress) {
      return withState(version, progress, state.rejectedRowCount());
    }

    public TableEntry withoutFingerprint() {
      return withProgress(schemaVersion, state.withoutFingerprint());
    }

    public TableEntry withRejectedRowCount(long count) {
      return withState(schemaVersion, state, count);
    }

    public TableEntry withAdopting(boolean value) {
      return new TableEntry(schemaVersion, state, addedFields, requiresFullComparison, value);
    }

    private TableEntry withState(String version, TableState base, long rejected) {
      var next =
          new TableState(base.fingerprint(), base.resumePoint(), base.loadedRowCount(), rejected);
      return new TableEntry(version, next, addedFields, requiresFullComparison, adopting);
    }
  }

  @JsonProperty("format")
  int format = IndexMetadata.FORMAT_VERSION;

  @JsonProperty("kind")
  String kind = StateIndex.JOB_KIND;

  @JsonProperty("job")
  String jobName = "";

  @JsonProperty("pairing")
  String pairingId = "";

  @JsonProperty("paired")
  boolean paired;

  @JsonProperty("paused")
  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  boolean paused;

  @JsonProperty("turn")
  long stateVersion;

  @JsonProperty("position")
  public Offset offset = Offset.START;

  @JsonProperty("options")
  String options = "";

  @JsonProperty("caughtUp")
  public String caughtUpAt = "";

  @JsonProperty("error")
  public String error = "";

  @JsonProperty("tables")
  Map<String, TableEntry> tables = new HashMap<>();

  /** The external version under which the latest lock holder writes. */
  @JsonProperty("attempt")
  long attempt;

  /** Whether a pull has begun since the last commit, so that its requests may still arrive. */
  @JsonProperty("unfinished")
  public boolean hasUnfinishedAttempt;

  /** Identifies the holder of the job's lock; empty if there is none. */
  @JsonProperty("holder")
  String holderId = "";

  static JobStateDocument parseJson(JsonNode source) {
    IndexMetadata.checkFormat("the target's job " + source.path("job").asText(), source);
    return Json.read(source.toString(), JobStateDocument.class);
  }

  public JobState toJobState() {
    var time = Optional.of(caughtUpAt).filter(text -> !text.isEmpty()).map(Instant::parse);
    return new JobState(
        jobName, pairingId, paired, paused, stateVersion, offset, options, time, error);
  }

  public TableEntry getEntry(String table) {
    return tables.getOrDefault(table, TableEntry.NEW);
  }

  public void updateEntry(String table, UnaryOperator<TableEntry> update) {
    tables.put(table, update.apply(getEntry(table)));
  }

  public void renewStateVersion() {
    stateVersion = ThreadLocalRandom.current().nextLong();
  }
}
