package io.sparktensor.gpu.image;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.awt.image.DataBufferByte;
import java.awt.image.PixelInterleavedSampleModel;
import java.awt.image.Raster;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Takes the samples out of a raster as they are, with no colour model in between. */
final class Rasters {
  private Rasters() {}

  /** Takes {@code raster}, whose memory the result may share. */
  static HeapTensor samples(Raster raster, DType dtype) {
    int height = raster.getHeight();
    int width = raster.getWidth();
    int bands = raster.getNumBands();
    TensorType type = new TensorType(dtype, Shape.of(height, width, bands));
    if (dtype.bytes() == 1
        && raster.getSampleModel() instanceof PixelInterleavedSampleModel layout
        && raster.getDataBuffer() instanceof DataBufferByte bytes) {
      boolean inOrder =
          layout.getPixelStride() == bands
              && bytes.getData().length == type.bytes()
              && Arrays.equals(layout.getBandOffsets(), IntStream.range(0, bands).toArray());
      return new HeapTensor(
          type,
          inOrder ? bytes.getData() : (byte[]) raster.getDataElements(0, 0, width, height, null));
    }
    ByteBuffer data = ByteBuffer.allocate(type.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    for (int row = 0; row < height; row++) {
      putRow(raster, row, dtype, data);
    }
    return new HeapTensor(type, data.array());
  }

  private static void putRow(Raster raster, int row, DType dtype, ByteBuffer data) {
    int width = raster.getWidth();
    if (dtype == DType.FLOAT64) {
      for (double sample : raster.getPixels(0, row, width, 1, (double[]) null)) {
        data.putDouble(sample);
      }
    } else if (dtype == DType.FLOAT32) {
      for (float sample : raster.getPixels(0, row, width, 1, (float[]) null)) {
        data.putFloat(sample);
      }
    } else {
      for (int sample : raster.getPixels(0, row, width, 1, (int[]) null)) {
        switch (dtype.bytes()) {
          case Byte.BYTES -> data.put((byte) sample);
          case Short.BYTES -> data.putShort((short) sample);
          default -> data.putInt(sample);
        }
      }
    }
  }

  /** Like {@link #samples}, but uint8 bands of fewer than 8 bits are stretched to reach 255. */
  static HeapTensor intensities(Raster raster, DType dtype) {
    HeapTensor samples = samples(raster, dtype);
    byte[] data = samples.data();
    int bands = raster.getNumBands();
    for (int band = 0; dtype == DType.UINT8 && band < bands; band++) {
      int bits = raster.getSampleModel().getSampleSize(band);
      for (int at = band; bits < Byte.SIZE && at < data.length; at += bands) {
        data[at] = stretch(data[at], bits);
      }
    }
    return samples;
  }

  static byte stretch(int sample, int bits) {
    return (byte) (sample * 255 / ((1 << bits) - 1));
  }

  static void invert(HeapTensor samples) {
    int mask = samples.type().dtype() == DType.BOOL ? 1 : 255;
    byte[] data = samples.data();
    for (int at = 0; at < data.length; at++) {
      data[at] = (byte) (data[at] ^ mask);
    }
  }
}
