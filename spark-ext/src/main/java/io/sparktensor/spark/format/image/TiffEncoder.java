package io.sparktensor.spark.format.image;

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
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_LONG;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_SHORT;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.HeapTensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/**
 * Writes an uncompressed little-endian TIFF, whose one strip is the tensor's bytes. ImageIO's
 * writers need a colour model, which most dtypes and numbers of bands do not have.
 */
final class TiffEncoder {
  static final int MAX_BANDS = 0xffff;

  private static final int HEADER_BYTES = 8;
  private static final int ENTRY_BYTES = 12;

  private TiffEncoder() {}

  static boolean holds(DType dtype) {
    boolean isInteger = dtype.isSignedInteger() || dtype.isUnsignedInteger();
    return dtype == DType.FLOAT32 || (isInteger && dtype.bytes() <= Integer.BYTES);
  }

  static byte[] encode(HeapTensor tensor, int bands) {
    Map<Integer, int[]> tags = tags(tensor.type(), bands);
    byte[] strip = tensor.data();
    int directory = HEADER_BYTES + strip.length + strip.length % 2;
    int lists = directory + Short.BYTES + tags.size() * ENTRY_BYTES + Integer.BYTES;
    int listed = tags.values().stream().mapToInt(list -> list.length > 2 ? list.length : 0).sum();
    ByteBuffer file =
        ByteBuffer.allocate(lists + listed * Short.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    file.put(new byte[] {'I', 'I', '*', 0}).putInt(directory).put(strip);
    file.position(directory).putShort((short) tags.size());
    for (Map.Entry<Integer, int[]> tag : tags.entrySet()) {
      int[] values = tag.getValue();
      boolean isLong = values[0] > 0xffff;
      file.putShort(tag.getKey().shortValue()).putShort(isLong ? TYPE_LONG : TYPE_SHORT);
      file.putInt(values.length);
      if (values.length <= 2) {
        file.putInt(values.length == 1 ? values[0] : values[0] | values[1] << 16);
        continue;
      }
      file.putInt(lists);
      for (int value : values) {
        file.putShort(lists, (short) value);
        lists += Short.BYTES;
      }
    }
    return file.array();
  }

  private static Map<Integer, int[]> tags(TensorType type, int bands) {
    DType dtype = type.dtype();
    boolean isColor = dtype.isUnsignedInteger() && (bands == 3 || bands == 4);
    int format =
        dtype.isFloat() ? Tiff.FLOAT : dtype.isSignedInteger() ? Tiff.SIGNED : Tiff.UNSIGNED;
    Map<Integer, int[]> tags = new TreeMap<>();
    tags.put(TAG_IMAGE_WIDTH, repeat(type.shape().length(1), 1));
    tags.put(TAG_IMAGE_HEIGHT, repeat(type.shape().length(0), 1));
    tags.put(TAG_BITS_PER_SAMPLE, repeat(dtype.bytes() * Byte.SIZE, bands));
    tags.put(TAG_COMPRESSION, repeat(Tiff.UNCOMPRESSED, 1));
    tags.put(TAG_PHOTOMETRIC_INTERPRETATION, repeat(isColor ? Tiff.RGB : Tiff.BLACK_IS_ZERO, 1));
    tags.put(TAG_STRIP_OFFSETS, repeat(HEADER_BYTES, 1));
    tags.put(TAG_SAMPLES_PER_PIXEL, repeat(bands, 1));
    tags.put(TAG_ROWS_PER_STRIP, repeat(type.shape().length(0), 1));
    tags.put(TAG_STRIP_BYTE_COUNTS, repeat(type.bytes(), 1));
    tags.put(TAG_SAMPLE_FORMAT, repeat(format, bands));
    int extra = bands - (isColor ? 3 : 1);
    if (extra > 0) {
      boolean isAlpha = extra == 1 && dtype == DType.UINT8;
      tags.put(TAG_EXTRA_SAMPLES, repeat(isAlpha ? Tiff.STRAIGHT_ALPHA : 0, extra));
    }
    return tags;
  }

  private static int[] repeat(int value, int count) {
    int[] values = new int[count];
    Arrays.fill(values, value);
    return values;
  }
}
