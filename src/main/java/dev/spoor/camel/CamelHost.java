package dev.spoor.camel;

import dev.spoor.config.JobConfig;
import org.apache.camel.CamelContext;
import org.apache.camel.model.ModelCamelContext;

/** Provides the Camel context in which the jobs' templates run. */
interface CamelHost {
  /** Starts the context, with the user's routes, and returns it. */
  ModelCamelContext startContext();

  /** Returns the context that has the user's routes, such as a job's {@code steps}. */
  CamelContext getUserContext();

  /** Returns a text that changes whenever the {@code steps} of {@code job} may have. */
  String computeStepsVersion(JobConfig job);

  /** Stops the context, also after a failed start. */
  void stopContext();
}
