package dev.tandem.features.concurrent;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Gatherer;

/** Groups a stream's elements into batches that are limited by count and by size. */
public final class Batches<T> {
  private static final int MAX_BYTES = 4 << 20;

  private List<T> batch = new ArrayList<>();
  private long batchBytes;

  private Batches() {}

  /**
   * Returns a gatherer that ends a batch with the element that takes it to {@code maxCount}
   * elements or to 4 MiB, as measured by {@code byteSize}.
   */
  public static <T> Gatherer<T, ?, List<T>> gatherUpTo(int maxCount, ToLongFunction<T> byteSize) {
    return Gatherer.<T, Batches<T>, List<T>>ofSequential(
        Batches::new,
        (batches, element, downstream) -> {
          batches.batch.add(element);
          batches.batchBytes += byteSize.applyAsLong(element);
          return (batches.batch.size() < maxCount && batches.batchBytes < MAX_BYTES)
              || batches.pushTo(downstream);
        },
        Batches::pushTo);
  }

  private boolean pushTo(Gatherer.Downstream<? super List<T>> downstream) {
    List<T> completeBatch = batch;
    batch = new ArrayList<>();
    batchBytes = 0;
    return completeBatch.isEmpty() || downstream.push(completeBatch);
  }
}
