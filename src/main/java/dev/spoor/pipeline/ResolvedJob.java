package dev.spoor.pipeline;

import dev.spoor.config.HistoryRules;
import dev.spoor.config.JobConfig;
import dev.spoor.config.JobOverrides;
import dev.spoor.config.OptionChanges;
import dev.spoor.config.TargetOptions;
import dev.spoor.error.ConnectionRole;
import dev.spoor.model.Offset;
import dev.spoor.source.SourceRegistry;
import dev.spoor.state.JobState;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * A job, completed with the name, options and pairing id that its target has stored.
 *
 * @param optionsJson the options to store for a job with no file
 * @param offset the offset that the target had then
 */
record ResolvedJob(JobConfig config, String optionsJson, String pairingId, Offset offset) {
  /** Finds the job among {@code storedJobs}. A new job gets a random pairing id. */
  static ResolvedJob resolveJob(
      JobConfig declared,
      JobOverrides overrides,
      SourceRegistry sources,
      Supplier<List<JobState>> storedJobs) {
    Optional<String> defaultBranch = sources.findDefaultBranch(declared.source());
    Set<String> pairingIds = sources.listQueues(declared, ConnectionRole.SOURCE).keySet();
    List<JobState> jobs = storedJobs.get();
    // Either database may have moved, so the pairing id takes precedence over the name.
    Optional<JobState> state =
        jobs.stream()
            .filter(job -> declared.fileless() && JobConfig.isFileless(job.name()))
            .filter(job -> pairingIds.contains(job.pairingId()))
            .findFirst()
            .or(() -> jobs.stream().filter(job -> job.name().equals(declared.name())).findFirst());
    String storedOptions = state.map(JobState::options).orElse("");
    JobOverrides merged =
        declared.fileless() ? overrides.withDefaults(storedOptions) : JobOverrides.NONE;
    if (merged.schemaMode().equals(TargetOptions.FALL_BACK)
        && merged.capture().readsServerLog()
        && !sources.findServerLog(declared.source()).equals(Optional.of(merged.capture().kind()))) {
      // A fall-back starts with the former job's command and swapped addresses, whose --log may be
      // the other engine's.
      merged = overrides.withLog("").withDefaults(storedOptions);
    }
    String name = state.map(JobState::name).orElse(declared.name());
    JobConfig config =
        HistoryRules.checkJob(declared.resolve(name, merged, defaultBranch.isPresent()));
    if (declared.fileless() && state.filter(JobState::paired).isPresent()) {
      OptionChanges.requireCompatible(
          JobOverrides.NONE.withDefaults(storedOptions), merged, defaultBranch::orElseThrow);
    }
    String pairingId = state.map(JobState::pairingId).orElseGet(() -> UUID.randomUUID().toString());
    return new ResolvedJob(
        config, merged.toJson(), pairingId, state.map(JobState::offset).orElse(Offset.START));
  }
}
