package dev.spoor.cutover;

import dev.spoor.config.JobConfig;
import dev.spoor.pipeline.JobPlanner;
import dev.spoor.pipeline.RowTransform;

/** What a {@link Cutover} needs from the program that runs it. */
public interface CutoverHost {
  /** Runs the job of {@code planner} until it has caught up, and retries its rejected rows. */
  void drainJob(JobPlanner planner);

  /** Returns the steps of {@code job}, as its pulls run them. */
  RowTransform createTransform(JobConfig job);

  /** Called before each step. */
  void onStep(String description);
}
