package io.sparktensor.spark.format.codec;

/** Undoes one step of a chunk's packing. Thread-safe. */
public interface Codec {
  /**
   * Unpacks to the start of {@code target}, which is another array than {@code packed}, and returns
   * how many bytes that made. Damaged data, or more than fits, is a {@code TensorException}.
   */
  int decode(byte[] packed, int offset, int length, byte[] target);
}
