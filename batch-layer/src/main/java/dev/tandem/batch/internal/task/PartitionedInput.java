package dev.tandem.batch.internal.task;

import dev.tandem.storage.catalog.KeyValueFile;
import dev.tandem.storage.io.Location;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.util.TaskCompletionListener;

/**
 * A lazily evaluated input with one partition per Spark task. Operators are fused inside each task,
 * so that Spark, whose overhead is per element, sees only the output of the last one.
 *
 * @param estimatedBytes the estimated total size, from which a shuffle derives its partition count
 */
public record PartitionedInput<T>(List<Task<T>> tasks, long estimatedBytes) {
  /** Opens one task's input. */
  public interface Task<T> extends Serializable {
    Iterator<T> open();
  }

  /**
   * Creates one task for each of {@code parts}. {@code opener} runs on the driver, and the task
   * that it returns is serialized.
   */
  public static <P, T> PartitionedInput<T> of(
      List<P> parts, long estimatedBytes, Function<P, Task<T>> opener) {
    return new PartitionedInput<>(parts.stream().map(opener).toList(), estimatedBytes);
  }

  /** Creates one task for each of {@code files}, which reads its entries. */
  public static PartitionedInput<KeyValueFile.Entry> fromFiles(
      Location directory, List<KeyValueFile> files) {
    return of(
        files,
        files.stream().mapToLong(KeyValueFile::byteSize).sum(),
        file -> () -> closeOnTaskCompletion(file.open(directory)));
  }

  public static <T> PartitionedInput<T> union(List<PartitionedInput<T>> inputs) {
    return new PartitionedInput<>(
        inputs.stream().flatMap(input -> input.tasks.stream()).toList(),
        inputs.stream().mapToLong(PartitionedInput::estimatedBytes).sum());
  }

  /** Closes {@code resource} when the current Spark task succeeds or fails, and returns it. */
  public static <T extends AutoCloseable> T closeOnTaskCompletion(T resource) {
    TaskContext.get()
        .addTaskCompletionListener(
            (TaskCompletionListener)
                _ -> {
                  try {
                    resource.close();
                  } catch (Exception e) {
                    throw new IllegalStateException(e);
                  }
                });
    return resource;
  }

  /** Returns this input with a new operator from {@code factory} applied in each task. */
  public <O> PartitionedInput<O> transform(PartitionOperator.Factory<T, O> factory) {
    return of(tasks, estimatedBytes, task -> () -> factory.create().applyTo(task.open()));
  }

  /** Returns this input with its size estimate multiplied by {@code factor}. */
  public PartitionedInput<T> scaleSizeEstimate(int factor) {
    return new PartitionedInput<>(tasks, estimatedBytes * factor);
  }

  public JavaRDD<T> toRdd(JavaSparkContext spark) {
    // An accumulator is registered only if it is deserialized inside its task, and Spark
    // deserializes partition data earlier. The tasks are therefore passed as bytes.
    return spark
        .parallelize(
            tasks.stream().map(PartitionedInput::serializeTask).toList(), Math.max(1, tasks.size()))
        .flatMap(new TaskOpener<>(tasks));
  }

  private static byte[] serializeTask(Task<?> task) {
    ByteArrayOutputStream estimatedBytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(estimatedBytes)) {
      out.writeObject(task);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return estimatedBytes.toByteArray();
  }

  @SuppressWarnings("unchecked") // The bytes are those of serializeTask.
  private static <T> Task<T> deserializeTask(byte[] estimatedBytes)
      throws IOException, ClassNotFoundException {
    try (ObjectInputStream in =
        new ObjectInputStream(new ByteArrayInputStream(estimatedBytes)) {
          @Override
          protected Class<?> resolveClass(ObjectStreamClass type) throws ClassNotFoundException {
            // On an executor, Spark's class loader does not see Tandem's classes.
            return Class.forName(type.getName(), false, PartitionedInput.class.getClassLoader());
          }
        }) {
      return (Task<T>) in.readObject();
    }
  }

  private static final class TaskOpener<T> implements FlatMapFunction<byte[], T> {
    /**
     * Keeps the tasks' broadcasts reachable on the driver. Spark deletes an unreferenced broadcast,
     * and the serialized bytes are not a reference.
     */
    @SuppressWarnings("UnusedVariable")
    private final transient List<Task<T>> retainedTasks;

    TaskOpener(List<Task<T>> retainedTasks) {
      this.retainedTasks = retainedTasks;
    }

    @Override
    public Iterator<T> call(byte[] task) throws IOException, ClassNotFoundException {
      return PartitionedInput.<T>deserializeTask(task).open();
    }
  }
}
