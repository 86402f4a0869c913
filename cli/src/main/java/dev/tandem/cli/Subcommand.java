package dev.tandem.cli;

import dev.tandem.runtime.Workspace;

/** A command whose option fields Picocli has set. */
interface Subcommand {
  /** Calls the runtime, prints the result, and returns an {@link ExitStatus}. */
  int run(Workspace workspace, Console console);
}
