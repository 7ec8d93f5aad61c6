package dev.spoor.sink;

import java.util.List;

/** The upstream tables of a job's target tables, through any number of jobs. */
public interface Lineage {
  /** Returns an error message for each table that closes a replication loop, or might. */
  List<String> findLoops();

  /** Whether the source's lineage has changed since it was read. */
  boolean isOutdated();

  /** Stores the lineage in the target, for the jobs that read from there. */
  void save();
}
