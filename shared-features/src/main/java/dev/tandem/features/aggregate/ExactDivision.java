package dev.tandem.features.aggregate;

import java.math.BigDecimal;
import java.math.BigInteger;

/** Divides decimals to a double with a single rounding. */
final class ExactDivision {
  /** A double's 53 significand bits, two guard bits, and a sticky bit for a non-zero remainder. */
  private static final int QUOTIENT_BITS = 56;

  private ExactDivision() {}

  /**
   * Returns the double nearest to the exact quotient, or an infinity if it overflows. {@code
   * divisor} must be positive.
   */
  static double divideToDouble(BigDecimal dividend, BigDecimal divisor) {
    int scale = Math.max(dividend.scale(), divisor.scale());
    BigInteger numerator = dividend.abs().setScale(scale).unscaledValue();
    BigInteger denominator = divisor.setScale(scale).unscaledValue();
    int shift = QUOTIENT_BITS + denominator.bitLength() - numerator.bitLength();
    BigInteger[] quotientAndRemainder =
        numerator
            .shiftLeft(Math.max(shift, 0))
            .divideAndRemainder(denominator.shiftLeft(Math.max(-shift, 0)));
    long bits = quotientAndRemainder[0].longValueExact() | quotientAndRemainder[1].signum();
    double value = Math.scalb((double) bits, -shift);
    if (value <= Double.MIN_NORMAL && bits != 0) {
      // A subnormal has fewer bits, so scaling rounded a second time.
      value =
          new BigDecimal(BigInteger.valueOf(5).pow(shift).multiply(BigInteger.valueOf(bits)), shift)
              .doubleValue();
    }
    return dividend.signum() * value + 0.0;
  }
}
