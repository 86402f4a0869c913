package dev.tandem.batch.internal.task;

import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * A streaming transformation of one partition: it receives inputs one at a time and emits outputs
 * as they are ready, so that few are in memory. Each instance is used by one task.
 */
public interface PartitionOperator<I, O> {
  /** Creates an operator inside its task. The factory is serialized, and the operator is not. */
  interface Factory<I, O> extends Serializable {
    PartitionOperator<I, O> create();
  }

  /** Processes {@code input}, and emits any number of outputs to {@code out}. */
  void accept(I input, Consumer<O> out);

  /** Emits the remaining outputs. It is called once, after the last input. */
  default void finish(Consumer<O> out) {}

  /** Returns the outputs for {@code inputs}, which are consumed lazily. */
  default Iterator<O> applyTo(Iterator<I> inputs) {
    return new Iterator<>() {
      private final Queue<O> pendingOutputs = new ArrayDeque<>();
      private final Consumer<O> out = pendingOutputs::add;
      private boolean finished;

      @Override
      public boolean hasNext() {
        while (pendingOutputs.isEmpty() && !finished) {
          if (inputs.hasNext()) {
            accept(inputs.next(), out);
          } else {
            finished = true;
            finish(out);
          }
        }
        return !pendingOutputs.isEmpty();
      }

      @Override
      public O next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        return pendingOutputs.remove();
      }
    };
  }

  /** Returns an operator that passes the outputs of this one to {@code next}. */
  default <R> PartitionOperator<I, R> andThen(PartitionOperator<O, R> next) {
    PartitionOperator<I, O> first = this;
    return new PartitionOperator<>() {
      @Override
      public void accept(I input, Consumer<R> out) {
        first.accept(input, intermediate -> next.accept(intermediate, out));
      }

      @Override
      public void finish(Consumer<R> out) {
        first.finish(intermediate -> next.accept(intermediate, out));
        next.finish(out);
      }
    };
  }
}
