package dev.spoor.sink.search;

import dev.spoor.config.JobConfig;
import dev.spoor.config.SqlTargetSettings;
import dev.spoor.context.JobContext;
import dev.spoor.search.SearchClient;
import dev.spoor.sink.Sink;
import dev.spoor.sink.SinkProvider;
import dev.spoor.state.JobState;
import dev.spoor.state.search.SearchStateStore;
import java.util.List;

/** Provides the sinks for Elasticsearch and OpenSearch. */
public final class SearchSinkProvider implements SinkProvider {
  @Override
  public List<String> listSchemes() {
    return List.of("http", "https");
  }

  @Override
  public List<JobState> listJobs(JobConfig job, JobContext context) {
    return SearchStateStore.listJobs(SearchClient.getShared(context, job.target()));
  }

  @Override
  public Sink createSink(JobConfig job, JobContext context) {
    SqlTargetSettings.rejectSettings(
        job,
        "a search server",
        "Remove it, and give each job its own indexes with a prefix in the address, or with `as`.");
    return new SearchSink(job, SearchClient.getShared(context, job.target()));
  }
}
