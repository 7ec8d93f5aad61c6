package dev.spoor.cli;

import picocli.CommandLine.Command;

@Command(
    name = "pause",
    description = "Stop delivering, on every replica and across restarts. Capture goes on.")
final class PauseCommand extends AbstractControlCommand {
  @Override
  int updateJobs() {
    return setPaused(
        true, "paused. Its changes wait in the source until `spoor resume`", "already paused");
  }
}
