package dev.tandem.runtime;

import dev.tandem.storage.LakeIdentity;
import dev.tandem.storage.Project;
import dev.tandem.storage.catalog.Manifest;
import dev.tandem.storage.io.ProcessLock;

/** Implements {@link Operations#rollBack}, and detects a definition that was rolled back. */
record RollbackOperation(OperationContext context) {
  Manifest run() {
    Project project = context.project();
    new LakeIdentity(project).checkEnvironment();
    try (ProcessLock _ =
        project
            .lake()
            .acquireLock(() ->
                context.progress().onProgress("Waiting for another run to finish with the lake"))) {
      return project.lake().getCatalog().rollBack();
    }
  }

  /**
   * Returns whether the definition file holds a definition that was rolled back, and reports it if
   * so. Only an explicit apply may activate such a definition again.
   */
  boolean checkRolledBack() {
    String definition = context.project().plan().text();
    boolean rolledBack =
        context
            .project()
            .lake()
            .getCatalog()
            .findIntactBefore(Long.MAX_VALUE)
            .filter(latest -> !latest.deployment().definition().equals(definition))
            .map(Manifest::lastRollback)
            .filter(rollback -> rollback.definition().equals(definition))
            .isPresent();
    if (rolledBack) {
      context
          .progress()
          .onProgress(
              context.workspace().getDefinitionFile()
                  + " was rolled back, so the active definition is used. 'tandem apply' puts it"
                  + " back.");
    }
    return rolledBack;
  }
}
