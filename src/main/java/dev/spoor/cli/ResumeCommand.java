package dev.spoor.cli;

import picocli.CommandLine.Command;

@Command(name = "resume", description = "Let a paused job deliver again.")
final class ResumeCommand extends AbstractControlCommand {
  @Override
  int updateJobs() {
    return setPaused(false, "resumed", "not paused");
  }
}
