package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.value.EvaluationError;
import dev.tandem.features.value.OrderedLongCodec;
import dev.tandem.features.value.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * The exact sums of x, x^2 and so on up to a maximum power, from which the sum, mean and higher
 * moments are evaluated. Decimals are summed as unscaled values.
 */
final class PowerSumAccumulator implements Accumulator {
  /** Fourth powers between these bounds neither overflow nor lose bits to underflow. */
  private static final double MIN_SAFE_MAGNITUDE = 1e-60;

  private static final double MAX_SAFE_MAGNITUDE = 1e60;
  private static final long EXACT_IN_DOUBLE = 1L << 53;

  record Factory(AggregateInput input, int maxPower) implements AccumulatorFactory {
    @Override
    public Accumulator createAccumulator() {
      return new PowerSumAccumulator(input, maxPower);
    }
  }

  private final AggregateInput input;
  private final ExactSum[] sums;
  private long count;

  private PowerSumAccumulator(AggregateInput input, int maxPower) {
    this.input = input;
    this.sums = new ExactSum[maxPower];
    for (int i = 0; i < maxPower; i++) {
      sums[i] = new ExactSum();
    }
  }

  @Override
  public void add(EventBlock events, int from, int to) {
    ColumnVector column = events.getColumn(input.index());
    boolean isDouble = input.type() == Type.Simple.DOUBLE;
    for (int i = from; i < to; i++) {
      if (!column.isPresent(i)) {
        continue;
      }
      count++;
      if (isDouble) {
        addValue(OrderedLongCodec.unpackDouble(column.getPackedValue(i)));
      } else if (!column.isPacked()) {
        addValue(((BigDecimal) column.getValue(i)).scaleByPowerOfTen(getScale()));
      } else if (column.getPackedValue(i) > -EXACT_IN_DOUBLE
          && column.getPackedValue(i) < EXACT_IN_DOUBLE) {
        addValue((double) column.getPackedValue(i));
      } else {
        addValue(BigDecimal.valueOf(column.getPackedValue(i)));
      }
    }
  }

  private void addValue(double value) {
    if (sums.length == 1) {
      sums[0].add(value);
    } else if (Math.abs(value) > MIN_SAFE_MAGNITUDE && Math.abs(value) < MAX_SAFE_MAGNITUDE) {
      addPowers(0, value, value);
    } else if (value != 0) {
      addValue(new BigDecimal(value));
    }
  }

  /**
   * Adds a term to the sum of one power, and its exact product with the value to the sum of the
   * next power.
   */
  private void addPowers(int power, double term, double value) {
    sums[power].add(term);
    if (power + 1 < sums.length && term != 0) {
      double product = term * value;
      addPowers(power + 1, product, value);
      addPowers(power + 1, Math.fma(term, value, -product), value);
    }
  }

  private void addValue(BigDecimal value) {
    for (int i = 0; i < sums.length; i++) {
      sums[i].add(value.pow(i + 1));
    }
  }

  @Override
  public void merge(Accumulator other) {
    PowerSumAccumulator otherAccumulator = (PowerSumAccumulator) other;
    count += otherAccumulator.count;
    for (int i = 0; i < sums.length; i++) {
      sums[i].add(otherAccumulator.sums[i]);
    }
  }

  @Override
  public void write(ByteWriter out) {
    out.writeLong(count);
    for (ExactSum sum : sums) {
      sum.write(out);
    }
  }

  @Override
  public void read(ByteReader in) {
    count = in.readLong();
    for (ExactSum sum : sums) {
      sum.read(in);
    }
  }

  Object getSum() {
    if (input.type() == Type.Simple.DOUBLE) {
      return checkFinite(sums[0].toDouble());
    }
    BigInteger unscaledSum = sums[0].toBigDecimal().toBigIntegerExact();
    if (input.type() == Type.Simple.LONG) {
      return unscaledSum.bitLength() < Long.SIZE
          ? unscaledSum.longValue()
          : new EvaluationError(
              "the sum does not fit a long. Sum cast(x as decimal(38,0)) instead");
    }
    BigDecimal sum = new BigDecimal(unscaledSum, getScale());
    return sum.precision() <= Type.Decimal.MAX_PRECISION
        ? sum
        : new EvaluationError("the sum has more than 38 digits. Sum cast(x as double) instead");
  }

  @Nullable Object getAverage() {
    return count == 0 ? null : sums[0].divideToDouble(count, getScale());
  }

  @Nullable Object getVariance() {
    if (count < 2) {
      return null;
    }
    BigDecimal divisor =
        BigDecimal.valueOf(count, -getScale()).pow(2).multiply(BigDecimal.valueOf(count - 1));
    return checkFinite(ExactDivision.divideToDouble(computeCentralSum(2), divisor));
  }

  @Nullable Object getStandardDeviation() {
    Object variance = getVariance();
    return variance instanceof Double square ? Math.sqrt(square) : variance;
  }

  /** Returns the population skewness, as in Spark SQL; null if the variance is zero. */
  @Nullable Object getSkewness() {
    BigDecimal second = computeCentralSum(2);
    if (second.signum() == 0) {
      return null;
    }
    BigDecimal third = computeCentralSum(3);
    return third.signum()
            * Math.sqrt(
                ExactDivision.divideToDouble(
                    third.pow(2).multiply(BigDecimal.valueOf(count)), second.pow(3)))
        + 0.0;
  }

  /** Returns the population excess kurtosis, as in Spark SQL; null if the variance is zero. */
  @Nullable Object getKurtosis() {
    BigDecimal square = computeCentralSum(2).pow(2);
    if (square.signum() == 0) {
      return null;
    }
    BigDecimal excess =
        computeCentralSum(4)
            .multiply(BigDecimal.valueOf(count))
            .subtract(square.multiply(BigDecimal.valueOf(3)));
    return ExactDivision.divideToDouble(excess, square);
  }

  /** The sum of {@code (n * x - sum(x)) ^ power}, by the binomial theorem. */
  private BigDecimal computeCentralSum(int power) {
    BigDecimal n = BigDecimal.valueOf(count);
    BigDecimal shift = sums[0].toBigDecimal().negate();
    BigDecimal total = n;
    long binomial = 1;
    for (int k = 1; k <= power; k++) {
      binomial = binomial * (power - k + 1) / k;
      total =
          total
              .multiply(shift)
              .add(
                  sums[k - 1]
                      .toBigDecimal()
                      .multiply(n.pow(k).multiply(BigDecimal.valueOf(binomial))));
    }
    return total;
  }

  private int getScale() {
    return input.type() instanceof Type.Decimal decimal ? decimal.scale() : 0;
  }

  private static Object checkFinite(double value) {
    return Double.isFinite(value)
        ? value
        : new EvaluationError(
            "the value is too large for a double. Scale the argument down, or add a check that"
                + " keeps such records out");
  }
}
