package dev.spoor.camel;

import dev.spoor.config.ConnectionUri;
import dev.spoor.config.JobConfig;
import dev.spoor.context.JobContext;
import dev.spoor.source.ChangeSource;
import dev.spoor.source.SourceBinding;
import dev.spoor.source.SourceProvider;

/**
 * Provides the sources that read Kafka. It loads no class of Kafka until a job has such a source.
 */
public final class KafkaSourceProvider implements SourceProvider {
  @Override
  public boolean supportsAddress(ConnectionUri address) {
    return address.isKafka();
  }

  @Override
  public boolean isPartitioned() {
    return true;
  }

  @Override
  public boolean supportsJob(JobConfig job) {
    return supportsAddress(job.source());
  }

  @Override
  public ChangeSource createSource(JobConfig job, SourceBinding binding, JobContext context) {
    return new KafkaSourceOptions(job.source()).createSource(job, binding, context);
  }
}
