package dev.tandem.cli;

import static java.util.Objects.requireNonNull;

import dev.tandem.runtime.Workspace;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** {@code tandem completion}: prints the shell completion script. */
@Command(
    name = "completion",
    description = "Print the script that completes commands in bash and zsh.")
final class CompletionCommand implements Subcommand {
  @CommandLine.Spec private CommandLine.Model.@Nullable CommandSpec command;

  @Override
  public int run(Workspace workspace, Console console) {
    console.out().print(AutoComplete.bash("tandem", requireNonNull(command).root().commandLine()));
    return ExitStatus.SUCCESS;
  }
}
