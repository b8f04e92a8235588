package io.sparktensor.spark.format.codec;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.store.Elements;
import java.util.zip.CRC32C;

/** A checksum of four little-endian bytes, which follows the data. */
enum Checksum implements Codec {
  CRC32C {
    @Override
    int of(byte[] bytes, int offset, int length) {
      CRC32C sum = new CRC32C();
      sum.update(bytes, offset, length);
      return (int) sum.getValue();
    }
  },

  /** As HDF5 computes it: over big-endian pairs of bytes, with the carries added back. */
  FLETCHER32 {
    @Override
    int of(byte[] bytes, int offset, int length) {
      long sum = 0;
      long sumOfSums = 0;
      for (int i = 0; i < length; ) {
        for (int end = i + Math.min(length - i, 1 << 20); i < end; i += 2) {
          int low = i + 1 < length ? bytes[offset + i + 1] & 0xFF : 0;
          sum += (bytes[offset + i] & 0xFF) << 8 | low;
          sumOfSums += sum;
        }
        sum = folded(sum);
        sumOfSums = folded(sumOfSums);
      }
      return (int) (sumOfSums << 16 | sum);
    }

    private long folded(long sum) {
      return sum == 0 ? 0 : (sum - 1) % 0xFFFF + 1;
    }
  };

  abstract int of(byte[] bytes, int offset, int length);

  @Override
  public int decode(byte[] packed, int offset, int length, byte[] target) {
    int size = length - Integer.BYTES;
    if (size < 0 || of(packed, offset, size) != Elements.wrap(packed).getInt(offset + size)) {
      throw new TensorException("it does not match its %s checksum".formatted(this));
    }
    Codecs.requireFit(size, target);
    System.arraycopy(packed, offset, target, 0, size);
    return size;
  }
}
