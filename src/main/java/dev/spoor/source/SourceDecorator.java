package dev.spoor.source;

import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;

/** Adds derived tables to any source. Implementations are found by {@code ServiceLoader}. */
public interface SourceDecorator {
  /** Returns a wrapper of {@code source}, or {@code source} itself if {@code job} needs none. */
  ChangeSource decorateSource(
      ChangeSource source, JobConfig job, SourceBinding binding, JobContext context);
}
