package dev.spoor.source.document;

import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.error.ConnectionRole;
import dev.spoor.jdbc.ConnectionPool;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourceDecorator;

/** Adds a job's nested documents to its source. */
public final class DocumentSourceDecorator implements SourceDecorator {
  @Override
  public ChangeSource decorateSource(
      ChangeSource source, JobConfig job, SourceBinding binding, JobContext context) {
    return job.documents().isEmpty()
        ? source
        : new DocumentSource(
            source,
            job,
            ConnectionPool.getShared(context, job.source(), ConnectionRole.SOURCE),
            binding.targetStoresDocuments());
  }
}
