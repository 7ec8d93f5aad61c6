package dev.spoor.pipeline;

/** A pull whose batches are being routed. Closing it rolls back what was not committed. */
public interface Pull extends AutoCloseable {
  BatchStream getStream();

  /** Returns the rows that were sent so far. Any thread may call this. */
  RowCounts getRowCounts();

  /** Returns the options that this pull has carried out. */
  PullOptions getOptions();

  /** Whether the next pull must look for parked rows that have not been tried alone. */
  boolean mayHaveUntriedRows();

  /** Whether the job must be planned again after the commit. */
  boolean needsNewPlan();

  /**
   * Commits the rows together with the source's offsets.
   *
   * @throws ConfigurationException unless the route has written every batch
   */
  CommittedPull commit();

  @Override
  void close();
}
