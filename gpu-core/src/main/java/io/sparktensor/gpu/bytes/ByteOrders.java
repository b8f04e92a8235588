package io.sparktensor.gpu.bytes;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Turns big-endian elements into little-endian ones. */
public final class ByteOrders {
  private ByteOrders() {}

  /** Reverses each element of {@code width} bytes, from the buffer's start to its limit. */
  public static void swap(ByteBuffer bytes, int width) {
    ByteBuffer big = bytes.duplicate().position(0).order(ByteOrder.BIG_ENDIAN);
    ByteBuffer little = bytes.duplicate().position(0).order(ByteOrder.LITTLE_ENDIAN);
    switch (width) {
      case Byte.BYTES -> {}
      case Short.BYTES -> little.asShortBuffer().put(big.asShortBuffer());
      case Integer.BYTES -> little.asIntBuffer().put(big.asIntBuffer());
      default -> little.asLongBuffer().put(big.asLongBuffer());
    }
  }
}
