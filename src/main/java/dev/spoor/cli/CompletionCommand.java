package dev.spoor.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description = "Print the completion script for bash and zsh: source <(spoor completion)")
@SuppressWarnings("NullAway.Init")
final class CompletionCommand implements Runnable {
  @Spec private CommandSpec command;

  @Override
  public void run() {
    String script = AutoComplete.bash("spoor", command.root().commandLine());
    command.commandLine().getOut().println(script);
  }
}
