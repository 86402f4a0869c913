package dev.tandem.features.aggregate;

import dev.tandem.features.codec.ByteReader;
import dev.tandem.features.codec.ByteWriter;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * An exact sum, and therefore independent of the order of its terms. Two doubles hold about 106
 * bits, which is enough for most data. Rounding errors that they cannot hold go to a nested sum,
 * and terms outside a double's range or precision go to a {@link BigDecimal}.
 */
final class ExactSum {
  private static final double SAFE_FROM_OVERFLOW = 1e300;

  private static final double SAFE_FROM_UNDERFLOW = 1e-200;

  private double high;
  private double low;
  private @Nullable ExactSum residual;
  private @Nullable BigDecimal decimalPart;

  void add(double term) {
    double sum = high + term;
    if (Math.abs(sum) > SAFE_FROM_OVERFLOW) {
      add(new BigDecimal(term));
      return;
    }
    double error = computeRoundingError(high, term, sum);
    high = sum;
    if (error != 0) {
      sum = low + error;
      error = computeRoundingError(low, error, sum);
      low = sum;
      if (error != 0) {
        if (residual == null) {
          residual = new ExactSum();
        }
        residual.add(error);
      }
    }
  }

  void add(BigDecimal term) {
    decimalPart = decimalPart == null ? term : decimalPart.add(term);
  }

  void add(ExactSum other) {
    add(other.high);
    add(other.low);
    if (other.residual != null) {
      add(other.residual);
    }
    if (other.decimalPart != null) {
      add(other.decimalPart);
    }
  }

  BigDecimal toBigDecimal() {
    BigDecimal sum = new BigDecimal(high).add(new BigDecimal(low));
    sum = residual == null ? sum : sum.add(residual.toBigDecimal());
    return decimalPart == null ? sum : sum.add(decimalPart);
  }

  /** Returns the double nearest to the sum. */
  double toDouble() {
    return (fitsTwoDoubles() ? high + low : toBigDecimal().doubleValue()) + 0.0;
  }

  /** Returns the double nearest to the sum divided by {@code count * 10^scale}. */
  double divideToDouble(long count, int scale) {
    double divisor = (double) count;
    for (int i = 0; i < scale; i++) {
      divisor *= 10;
    }
    double sum = high + low;
    if (fitsTwoDoubles() && divisor < 0x1p53 && Math.abs(sum) > SAFE_FROM_UNDERFLOW) {
      double quotient = sum / divisor;
      double correction =
          (Math.fma(-quotient, divisor, sum) + computeRoundingError(high, low, sum)) / divisor;
      // The correction is itself rounded, which matters only next to a tie.
      double nearest = quotient + correction * (1 - 1e-9);
      if (nearest == quotient + correction * (1 + 1e-9)) {
        return nearest;
      }
    }
    return ExactDivision.divideToDouble(toBigDecimal(), BigDecimal.valueOf(count, -scale));
  }

  void write(ByteWriter out) {
    out.writeDouble(high)
        .writeByte((low != 0 ? 1 : 0) | (residual != null ? 2 : 0) | (decimalPart != null ? 4 : 0));
    if (low != 0) {
      out.writeDouble(low);
    }
    if (residual != null) {
      residual.write(out);
    }
    if (decimalPart != null) {
      out.writeDecimal(decimalPart);
    }
  }

  void read(ByteReader in) {
    high = in.readDouble();
    int flags = in.readByte();
    low = (flags & 1) != 0 ? in.readDouble() : 0;
    if ((flags & 2) != 0) {
      residual = new ExactSum();
      residual.read(in);
    }
    decimalPart = (flags & 4) != 0 ? in.readDecimal() : null;
  }

  private boolean fitsTwoDoubles() {
    return residual == null && decimalPart == null;
  }

  /** Knuth's two-sum: {@code a + b - sum}, exactly. */
  private static double computeRoundingError(double a, double b, double sum) {
    double fromB = sum - a;
    return (a - (sum - fromB)) + (b - fromB);
  }
}
