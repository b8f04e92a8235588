package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.TIFF;

/**
 * How the rows of a strip or tile are stored, once they are decompressed.
 *
 * @param samples in a row
 * @param bands the samples of a pixel that lie together
 * @param bits of a stored sample
 * @param sampleBytes of an unpacked sample
 */
record TiffRows(
    int samples, int bands, int bits, int sampleBytes, boolean bigEndian, long predictor) {
  static final int NO_PREDICTOR = 1;

  private static final int DIFFERENCES = 2;
  private static final int FLOAT_DIFFERENCES = 3;

  TiffRows {
    boolean ofFloats = predictor == FLOAT_DIFFERENCES && bits == sampleBytes * Byte.SIZE;
    if (predictor > DIFFERENCES && !ofFloats) {
      throw TIFF.unsupported("predictor %s of %s bits".formatted(predictor, bits));
    }
  }

  /** Each row starts at a whole byte. */
  int storedBytes() {
    return (int) (((long) samples * bits + 7) / Byte.SIZE);
  }

  /** Takes whole rows, and gives their samples, little-endian. */
  byte[] unpack(byte[] stored) {
    if (predictor == FLOAT_DIFFERENCES) {
      return sumFloatDifferences(stored);
    }
    if (bigEndian && bits % Byte.SIZE == 0) {
      Bytes.reverseEach(stored, bits / Byte.SIZE);
    }
    byte[] data = bits == sampleBytes * Byte.SIZE ? stored : widen(stored);
    if (predictor == DIFFERENCES) {
      sumDifferences(data);
    }
    return data;
  }

  /** Samples that are not whole bytes have their highest bit first, in either byte order. */
  private byte[] widen(byte[] stored) {
    int rows = stored.length / storedBytes();
    byte[] data = new byte[rows * samples * sampleBytes];
    for (int row = 0, from = 0, to = 0; row < rows; row++) {
      long buffer = 0;
      int buffered = 0;
      for (int sample = 0; sample < samples; sample++, to += sampleBytes) {
        if (bits % Byte.SIZE == 0) {
          System.arraycopy(stored, from, data, to, bits / Byte.SIZE);
          from += bits / Byte.SIZE;
          continue;
        }
        for (; buffered < bits; buffered += Byte.SIZE) {
          buffer = buffer << Byte.SIZE | (stored[from++] & 255);
        }
        buffered -= bits;
        Bytes.putLittleEndian(data, to, sampleBytes, (buffer >>> buffered) & largest());
      }
    }
    return data;
  }

  /** A sample is stored less that of the pixel to its left, and wraps around. */
  private void sumDifferences(byte[] data) {
    int pixelBytes = bands * sampleBytes;
    int rowBytes = samples * sampleBytes;
    for (int row = 0; row < data.length; row += rowBytes) {
      if (bits == Byte.SIZE) {
        sumBytes(data, row, rowBytes);
        continue;
      }
      for (int at = row + pixelBytes; at < row + rowBytes; at += sampleBytes) {
        long sum =
            Bytes.littleEndian(data, at, sampleBytes)
                + Bytes.littleEndian(data, at - pixelBytes, sampleBytes);
        Bytes.putLittleEndian(data, at, sampleBytes, sum & largest());
      }
    }
  }

  /** A row holds its samples' highest bytes, then their next, and so on, all as differences. */
  private byte[] sumFloatDifferences(byte[] stored) {
    int rowBytes = storedBytes();
    byte[] data = new byte[stored.length];
    for (int row = 0; row < stored.length; row += rowBytes) {
      sumBytes(stored, row, rowBytes);
      for (int place = sampleBytes - 1, from = row; place >= 0; place--) {
        for (int to = row + place; to < row + rowBytes; to += sampleBytes) {
          data[to] = stored[from++];
        }
      }
    }
    return data;
  }

  private void sumBytes(byte[] data, int start, int length) {
    for (int at = start + bands; at < start + length; at++) {
      data[at] = (byte) (data[at] + data[at - bands]);
    }
  }

  private long largest() {
    return -1L >>> (Long.SIZE - bits);
  }
}
