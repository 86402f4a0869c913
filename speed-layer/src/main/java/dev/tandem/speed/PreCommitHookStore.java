package dev.tandem.speed;

import java.util.Map;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;

/**
 * Runs an action before each commit of a task, so that a processor can forward its buffered output
 * in the transaction that commits the corresponding input.
 *
 * <p>Kafka Streams has no public hook for that. It does flush its record caches at that point, so
 * this stateless store implements the internal {@link CachedStateStore}. This file is the module's
 * only use of Kafka Streams internals, and {@code PreCommitHookStoreTest} fails if they change.
 */
final class PreCommitHookStore implements StateStore, CachedStateStore<Void, Void> {
  private final String name;
  private Runnable action = () -> {};
  private boolean isOpen;

  private PreCommitHookStore(String name) {
    this.name = name;
  }

  /**
   * Sets the action. It runs with the calling processor as the current node, so it may call {@code
   * context.forward}. Call this from the processor's {@code init}.
   */
  void setAction(ProcessorContext<?, ?> context, Runnable preCommitAction) {
    InternalProcessorContext<?, ?> internal = (InternalProcessorContext<?, ?>) context;
    ProcessorNode<?, ?, ?, ?> node = internal.currentNode();
    action =
        () -> {
          ProcessorNode<?, ?, ?, ?> current = internal.currentNode();
          internal.setCurrentNode(node);
          try {
            preCommitAction.run();
          } finally {
            internal.setCurrentNode(current);
          }
        };
  }

  @Override
  public void flushCache() {
    action.run();
  }

  @Override
  public void clearCache() {
    // The processor recreates its buffers whenever its task starts.
  }

  @Override
  public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) {
    return false;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    context.register(root, (_, _) -> {});
    isOpen = true;
  }

  @Override
  public void close() {
    action = () -> {};
    isOpen = false;
  }

  @Override
  public boolean persistent() {
    return false;
  }

  @Override
  public boolean isOpen() {
    return isOpen;
  }

  /** Builds the store. It has no data, so the caching and logging options are ignored. */
  record Builder(String name) implements StoreBuilder<PreCommitHookStore> {
    @Override
    public Builder withCachingEnabled() {
      return this;
    }

    @Override
    public Builder withCachingDisabled() {
      return this;
    }

    @Override
    public Builder withLoggingEnabled(Map<String, String> config) {
      return this;
    }

    @Override
    public Builder withLoggingDisabled() {
      return this;
    }

    @Override
    public PreCommitHookStore build() {
      return new PreCommitHookStore(name);
    }

    @Override
    public Map<String, String> logConfig() {
      return Map.of();
    }

    @Override
    public boolean loggingEnabled() {
      return false;
    }
  }
}
