package dev.tandem.features.codec;

import com.dynatrace.hash4j.hashing.Hashing;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Wraps a byte array for use as a map key. The array is not copied and must not be modified. */
public final class ByteArrayKey {
  private final byte[] array;

  public ByteArrayKey(byte[] array) {
    this.array = array;
  }

  public byte[] getBytes() {
    return array;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ByteArrayKey bytes && Arrays.equals(array, bytes.array);
  }

  @Override
  public int hashCode() {
    return Hashing.komihash5_0().hashBytesToInt(array);
  }
}
