package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import io.sparktensor.gpu.bytes.ByteOrders;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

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

  boolean unpacksInPlace() {
    return bits == sampleBytes * Byte.SIZE && predictor != FLOAT_DIFFERENCES;
  }

  /**
   * Puts the samples of whole rows in {@code data}, little-endian. That is {@code stored} itself if
   * this {@link #unpacksInPlace}.
   */
  void unpack(byte[] stored, int rows, byte[] data) {
    if (predictor == FLOAT_DIFFERENCES) {
      sumFloatDifferences(stored, rows, data);
      return;
    }
    if (!unpacksInPlace()) {
      widen(stored, rows, data);
    } else if (bigEndian) {
      ByteOrders.swap(ByteBuffer.wrap(data, 0, rows * storedBytes()), sampleBytes);
    }
    if (predictor == DIFFERENCES) {
      sumDifferences(data, rows);
    }
  }

  /** Samples have their highest bit first, unless they are whole bytes in a little-endian file. */
  private void widen(byte[] stored, int rows, byte[] data) {
    for (int row = 0, from = 0, to = 0; row < rows; row++) {
      long buffer = 0;
      int buffered = 0;
      for (int sample = 0; sample < samples; sample++, to += sampleBytes) {
        if (bits % Byte.SIZE == 0 && !bigEndian) {
          long value = Bytes.littleEndian(stored, from, bits / Byte.SIZE);
          Bytes.putLittleEndian(data, to, sampleBytes, value);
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
  }

  /** A sample is stored less that of the pixel to its left, and wraps around. */
  private void sumDifferences(byte[] data, int rows) {
    int rowBytes = samples * sampleBytes;
    for (int row = 0; row < rows * rowBytes; row += rowBytes) {
      sum(data, row, rowBytes, sampleBytes, largest());
    }
  }

  /** A row holds its samples' highest bytes, then their next, and so on, all as differences. */
  private void sumFloatDifferences(byte[] stored, int rows, byte[] data) {
    int rowBytes = storedBytes();
    for (int row = 0; row < rows * rowBytes; row += rowBytes) {
      sum(stored, row, rowBytes, Byte.BYTES, -1);
      for (int place = sampleBytes - 1, from = row; place >= 0; place--) {
        for (int to = row + place; to < row + rowBytes; to += sampleBytes) {
          data[to] = stored[from++];
        }
      }
    }
  }

  /** Gives each band of a row its running sums, as numbers of {@code width} bytes. */
  private void sum(byte[] data, int start, int length, int width, long mask) {
    ByteBuffer row = ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
    int step = bands * width;
    int end = start + length;
    for (int first = start; first < start + step; first += width) {
      long sum = 0;
      switch (width) {
        case Byte.BYTES -> {
          for (int at = first; at < end; at += step) {
            sum += data[at];
            data[at] = (byte) (sum & mask);
          }
        }
        case Short.BYTES -> {
          for (int at = first; at < end; at += step) {
            sum += row.getShort(at);
            row.putShort(at, (short) (sum & mask));
          }
        }
        case Integer.BYTES -> {
          for (int at = first; at < end; at += step) {
            sum += row.getInt(at);
            row.putInt(at, (int) (sum & mask));
          }
        }
        default -> {
          for (int at = first; at < end; at += step) {
            sum += row.getLong(at);
            row.putLong(at, sum);
          }
        }
      }
    }
  }

  private long largest() {
    return -1L >>> (Long.SIZE - bits);
  }
}
