package dev.tandem.benchmarks.project;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A value that is computed on first use and then cached. Not thread-safe. */
public final class Lazy<T> {
  private final Callable<T> initializer;
  private @Nullable T result;

  public Lazy(Callable<T> initializer) {
    this.initializer = initializer;
  }

  public T get() throws Exception {
    if (result == null) {
      result = initializer.call();
    }
    return result;
  }
}
