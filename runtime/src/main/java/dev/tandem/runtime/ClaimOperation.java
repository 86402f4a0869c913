package dev.tandem.runtime;

import dev.tandem.kafka.NamespaceOwnership;
import dev.tandem.storage.Project;

/** Implements {@link Operations#claimTopics}. */
record ClaimOperation(OperationContext context) {
  ClaimResult run(boolean forceRebuild) {
    Project project = context.project();
    boolean topicsDeleted;
    try (KafkaConnection connection =
            KafkaConnection.connect(context.workspace(), context.progress());
        NamespaceOwnership ownership =
            KafkaConnection.openOwnership(
                context.workspace(), project, connection.requireClientFactory())) {
      topicsDeleted = ownership.transferOwnership(forceRebuild);
    }
    if (topicsDeleted) {
      StateDirectory.retainLayerState(project, _ -> false);
    }
    return new ClaimResult(project.getNamespace(), topicsDeleted);
  }
}
