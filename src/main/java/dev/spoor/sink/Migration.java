package dev.spoor.sink;

import dev.spoor.model.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What turns the planned tables of a target into a database that an application can write to. One
 * thread may use it at a time. The methods that return whether they changed a table make the plan
 * stale if they did.
 */
public interface Migration {
  /** Drops the indexes and constraints that the source no longer has. Call it before a pull. */
  boolean dropObsoleteObjects();

  /** Drops the constraints that have rejected rows of the source, and defers them to cutover. */
  boolean dropRejectingObjects();

  /** Builds the missing objects of the source tables {@code loadedTables}, unless deferred. */
  boolean buildObjects(Set<TableName> loadedTables);

  /** Replaces each stored fingerprint that is a key of {@code replacements}. */
  void replaceFingerprints(Map<String, String> replacements);

  /** Returns lines for {@code plan} by section title, and changes nothing. */
  Map<String, List<String>> describeMigration();

  /** Whether the source has uncommitted changes. {@code queue} is the job's queue, or empty. */
  boolean hasUncommittedWrites(String queue);

  /** Returns why an opposite job could not keep the source equal to the target; empty if it can. */
  List<String> listFallBackProblems();

  /** Returns how an opposite job must name the tables and columns in the source. */
  List<CutoverStore.FallBackTable> listFallBackTables();

  /** Builds all missing objects, the deferred ones too. Can be repeated, as can the next two. */
  CutoverReport completeSchema();

  /** Copies the values that the source stores outside of its tables. */
  CutoverReport copyLargeObjects();

  /** Moves each sequence and generated key past the source's, and past the target's rows. */
  CutoverReport advanceCounters();
}
