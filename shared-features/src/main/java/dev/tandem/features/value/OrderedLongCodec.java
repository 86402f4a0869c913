package dev.tandem.features.value;

import dev.tandem.features.annotation.Internal;
import java.math.BigDecimal;
import java.time.Instant;

/**
 * Encodes a scalar as a long that sorts in the same order as the value. Stateless and thread-safe.
 */
@Internal
public final class OrderedLongCodec {
  private static final int MAX_PACKED_DIGITS = 18;

  private OrderedLongCodec() {}

  // These methods run for every value, and a pattern switch is several times slower than
  // instanceof.

  /**
   * Returns whether {@code type} is supported: any scalar but a string or a decimal of over 18
   * digits.
   */
  public static boolean canPack(Type type) {
    return type instanceof Type.Simple
        ? type != Type.Simple.STRING
        : type instanceof Type.Decimal decimal && decimal.precision() <= MAX_PACKED_DIGITS;
  }

  /** Encodes a non-null value of a supported type. */
  public static long pack(Object value) {
    if (value instanceof Double number) {
      return flipNegative(Double.doubleToRawLongBits(number));
    }
    if (value instanceof Long number) {
      return number;
    }
    return switch (value) {
      case Instant time -> Micros.of(time);
      case BigDecimal number -> number.scaleByPowerOfTen(number.scale()).longValueExact();
      case Boolean flag -> flag ? 1 : 0;
      default -> throw new IllegalArgumentException("Cannot pack " + value.getClass());
    };
  }

  /** Decodes what {@link #pack} returned for a value of {@code type}. */
  public static Object unpack(Type type, long bits) {
    if (type instanceof Type.Decimal decimal) {
      return BigDecimal.valueOf(bits, decimal.scale());
    }
    return switch ((Type.Simple) type) {
      case LONG -> bits;
      case DOUBLE -> unpackDouble(bits);
      case TIMESTAMP -> Micros.toInstant(bits);
      case BOOLEAN -> bits != 0;
      case STRING -> throw new IllegalArgumentException("Cannot unpack " + type);
    };
  }

  /** Decodes a double without boxing it. */
  public static double unpackDouble(long bits) {
    return Double.longBitsToDouble(flipNegative(bits));
  }

  private static long flipNegative(long bits) {
    return bits ^ ((bits >> 63) >>> 1);
  }
}
