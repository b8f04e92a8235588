package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_BITS_PER_SAMPLE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COMPRESSION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_EXTRA_SAMPLES;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_HEIGHT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_WIDTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PHOTOMETRIC_INTERPRETATION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_ROWS_PER_STRIP;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_SAMPLES_PER_PIXEL;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_SAMPLE_FORMAT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_STRIP_BYTE_COUNTS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_STRIP_OFFSETS;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Writes an uncompressed little-endian TIFF, whose one strip is the tensor's bytes. ImageIO's
 * writers need a colour model, which most dtypes and numbers of bands do not have.
 */
final class TiffEncoder {
  static final int MAX_BANDS = 0xffff;

  private TiffEncoder() {}

  static boolean holds(DType dtype) {
    boolean isInteger = dtype.isSignedInteger() || dtype.isUnsignedInteger();
    return dtype == DType.FLOAT32 || (isInteger && dtype.bytes() <= Integer.BYTES);
  }

  static byte[] encode(HeapTensor tensor, int bands) {
    TiffDirectory tags = tags(tensor.type(), bands);
    int end = TiffDirectory.HEADER_BYTES + tensor.data().length;
    ByteBuffer file = ByteBuffer.allocate(end + tags.maxBytes()).order(ByteOrder.LITTLE_ENDIAN);
    file.put(TiffDirectory.HEADER_BYTES, tensor.data());
    tags.write(file, end);
    return file.array();
  }

  private static TiffDirectory tags(TensorType type, int bands) {
    DType dtype = type.dtype();
    boolean isColor = dtype.isUnsignedInteger() && (bands == 3 || bands == 4);
    int format =
        dtype.isFloat() ? Tiff.FLOAT : dtype.isSignedInteger() ? Tiff.SIGNED : Tiff.UNSIGNED;
    TiffDirectory tags = new TiffDirectory();
    tags.put(TAG_IMAGE_WIDTH, type.shape().length(1));
    tags.put(TAG_IMAGE_HEIGHT, type.shape().length(0));
    tags.put(TAG_BITS_PER_SAMPLE, repeat(dtype.bytes() * Byte.SIZE, bands));
    tags.put(TAG_COMPRESSION, Tiff.UNCOMPRESSED);
    tags.put(TAG_PHOTOMETRIC_INTERPRETATION, isColor ? Tiff.RGB : Tiff.BLACK_IS_ZERO);
    tags.put(TAG_STRIP_OFFSETS, TiffDirectory.HEADER_BYTES);
    tags.put(TAG_SAMPLES_PER_PIXEL, bands);
    tags.put(TAG_ROWS_PER_STRIP, type.shape().length(0));
    tags.put(TAG_STRIP_BYTE_COUNTS, type.bytes());
    tags.put(TAG_SAMPLE_FORMAT, repeat(format, bands));
    int extra = bands - (isColor ? 3 : 1);
    if (extra > 0) {
      boolean isAlpha = extra == 1 && dtype == DType.UINT8;
      tags.put(TAG_EXTRA_SAMPLES, repeat(isAlpha ? Tiff.STRAIGHT_ALPHA : 0, extra));
    }
    return tags;
  }

  private static long[] repeat(int value, int count) {
    long[] values = new long[count];
    Arrays.fill(values, value);
    return values;
  }
}
