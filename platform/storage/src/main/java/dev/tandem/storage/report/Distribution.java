package dev.tandem.storage.report;

import com.dynatrace.hash4j.hashing.Hashing;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.tandem.features.value.EvaluationError;
import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A histogram of at most 200 buckets, which does not depend on the order of its values. The bucket
 * of a number is the leading bits of its sortable encoding, and that of any other value the leading
 * bits of its hash.
 *
 * @param numeric whether no value was hashed
 * @param shift the number of trailing bits that were dropped
 * @param buckets the count of each bucket
 */
public record Distribution(
    @JsonProperty("numeric") boolean numeric,
    @JsonProperty("shift") int shift,
    @JsonProperty("nulls") long nullCount,
    @JsonProperty("buckets") SortedMap<Long, Long> buckets)
    implements Serializable {
  public static final Distribution EMPTY = new Distribution(true, 0, 0, new TreeMap<>());

  /** The minimum count on both sides for a drift score. Smaller samples differ by chance alone. */
  public static final int MIN_DRIFT_COUNT = 200;

  private static final int MAX_BUCKETS = 200;
  private static final double BIN_RATIO = 0.1;

  /** Accumulates values. Not thread-safe. */
  public static final class Builder {
    private Map<Long, Long> buckets = new HashMap<>();
    private boolean numeric = true;
    private int shift;
    private long nullCount;

    /**
     * Adds {@code value}. An evaluation error counts as null, a boolean as 0 or 1, a list or map as
     * its size, and an instant as its epoch seconds.
     */
    public void add(@Nullable Object value) {
      switch (value) {
        case null -> nullCount++;
        case EvaluationError _ -> nullCount++;
        case Number number -> add(toSortableBits(Double.doubleToLongBits(number.doubleValue())), 1);
        case Boolean flag -> add(flag ? 1 : 0);
        case Instant time -> add(time.getEpochSecond());
        case Collection<?> items -> add(items.size());
        case Map<?, ?> entries -> add(entries.size());
        default -> {
          numeric = false;
          add(Hashing.xxh3_64().hashCharsToLong(value.toString()) >> 48, 1);
        }
      }
    }

    void addAll(Distribution other) {
      numeric &= other.numeric;
      nullCount += other.nullCount;
      while (shift < other.shift) {
        coarsen();
      }
      other.buckets.forEach((bucket, count) -> add(bucket << other.shift, count));
    }

    public Distribution build() {
      return new Distribution(numeric, shift, nullCount, new TreeMap<>(buckets));
    }

    private void add(long bits, long count) {
      buckets.merge(bits >> shift, count, Long::sum);
      while (buckets.size() > MAX_BUCKETS) {
        coarsen();
      }
    }

    private void coarsen() {
      shift++;
      buckets =
          buckets.entrySet().stream()
              .collect(
                  Collectors.toMap(bucket -> bucket.getKey() >> 1, Map.Entry::getValue, Long::sum));
    }
  }

  /** Returns the distribution of the values of both this and {@code other}. */
  public Distribution merge(Distribution other) {
    Builder merged = new Builder();
    merged.addAll(this);
    merged.addAll(other);
    return merged.build();
  }

  /** Returns the number of values, nulls included. */
  public long getCount() {
    return nullCount + buckets.values().stream().mapToLong(Long::longValue).sum();
  }

  /**
   * Returns the approximate quantile of the non-null values; null if there are none, or they are
   * not numeric.
   *
   * @param ratio from 0 to 1
   */
  public @Nullable Double getQuantile(double ratio) {
    double remainingCount = ratio * (double) (getCount() - nullCount);
    for (Map.Entry<Long, Long> bucket : buckets.entrySet()) {
      remainingCount -= (double) bucket.getValue();
      if (remainingCount <= 0 && numeric) {
        return Double.longBitsToDouble(toSortableBits(bucket.getKey() << shift)) + 0.0;
      }
    }
    return null;
  }

  /**
   * Returns the population stability index against {@code baseline}. Each bin holds about a tenth
   * of {@code baseline}, and one more holds the nulls. Returns null if either count is below {@link
   * #MIN_DRIFT_COUNT}.
   */
  public @Nullable Double computeDrift(Distribution baseline) {
    if (Math.min(getCount(), baseline.getCount()) < MIN_DRIFT_COUNT) {
      return null;
    }
    int commonShift = Math.max(shift, baseline.shift);
    SortedMap<Long, double[]> ratios = new TreeMap<>();
    List<Distribution> sides = List.of(baseline, this);
    for (int side = 0; side < 2; side++) {
      Distribution values = sides.get(side);
      double count = (double) values.getCount();
      for (Map.Entry<Long, Long> bucket : values.buckets.entrySet()) {
        ratios
                .computeIfAbsent(
                    bucket.getKey() >> (commonShift - values.shift), _ -> new double[2])[side] +=
            (double) bucket.getValue() / count;
      }
    }
    List<double[]> bins =
        new ArrayList<>(
            List.of(
                new double[] {
                  (double) baseline.nullCount / (double) baseline.getCount(),
                  (double) nullCount / (double) getCount()
                },
                new double[2]));
    for (double[] bucket : ratios.values()) {
      if (Math.max(bucket[0], bucket[1]) >= BIN_RATIO) {
        // A frequent value gets its own bin, so that adjacent buckets cannot offset its change.
        bins.addFirst(bucket);
      } else {
        if (bins.getLast()[0] >= BIN_RATIO) {
          bins.add(new double[2]);
        }
        bins.getLast()[0] += bucket[0];
        bins.getLast()[1] += bucket[1];
      }
    }
    // An empty bin counts as half a value of the smaller side, since log(0) is infinite.
    double minRatio = 0.5 / (double) Math.min(getCount(), baseline.getCount());
    return bins.stream()
        .mapToDouble(bin ->
            (bin[1] - bin[0]) * Math.log(Math.max(bin[1], minRatio) / Math.max(bin[0], minRatio)))
        .sum();
  }

  /** Maps a double's bits to a long with the same sort order. It is its own inverse. */
  private static long toSortableBits(long bits) {
    return bits ^ ((bits >> 63) >>> 1);
  }
}
