package io.sparktensor.spark.format.image;

import static org.apache.commons.lang3.reflect.FieldUtils.readDeclaredField;
import static org.apache.commons.lang3.reflect.FieldUtils.writeDeclaredField;

import com.twelvemonkeys.imageio.plugins.webp.vp8.VP8Frame;
import io.sparktensor.spark.format.HeapTensor;
import java.awt.Rectangle;
import java.awt.image.DataBuffer;
import java.awt.image.Raster;
import java.io.IOException;
import java.lang.reflect.Method;
import javax.imageio.ImageReadParam;
import javax.imageio.stream.ImageInputStream;

/**
 * Gives the pixels of a VP8 frame as libwebp does. TwelveMonkeys smooths each block before it
 * predicts the next from it, where RFC 6386 smooths afterwards, and it repeats chroma samples that
 * libwebp interpolates; a photo ends up as much as 30 levels off. So its decoder runs with the
 * filter off, and the two steps follow here. That takes private members of the shaded library.
 */
final class LossyWebP {
  private static final int BLOCK_SIDE = 4;

  private final VP8Frame frame;
  private int filterLevel;

  private LossyWebP(VP8Frame frame) {
    this.frame = frame;
  }

  /** Decodes the frame at the input's position into the first three bands of {@code pixels}. */
  static void read(ImageInputStream input, HeapTensor pixels) throws IOException {
    LossyWebP decoder = new LossyWebP(new VP8Frame(input, /* debug= */ false));
    try {
      decoder.decodeUnfiltered();
      decoder.filter();
      decoder.toRgb(pixels);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private void decodeUnfiltered() throws IOException {
    ImageReadParam afterHeader =
        new ImageReadParam() {
          @Override
          public int getSourceXSubsampling() {
            turnFilterOff(); // The frame asks for this between its header and its first block.
            return 1;
          }
        };
    afterHeader.setSourceRegion(new Rectangle(1, 1));
    if (!frame.decode(
        Raster.createInterleavedRaster(DataBuffer.TYPE_BYTE, 1, 1, 3, null), afterHeader)) {
      throw ImageFormat.WEBP.damaged("its frame is not a key frame");
    }
  }

  private void turnFilterOff() {
    try {
      filterLevel = (Integer) field("filterLevel");
      writeDeclaredField(frame, "filterLevel", 0, /* forceAccess= */ true);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  private Object field(String name) throws IllegalAccessException {
    return readDeclaredField(frame, name, /* forceAccess= */ true);
  }

  private void filter() throws ReflectiveOperationException {
    if (filterLevel == 0) {
      return;
    }
    Class<?> block = type("MacroBlock");
    Method filter =
        method(
            "LoopFilter",
            "loopFilterBlock",
            block,
            block,
            block,
            int.class,
            boolean.class,
            int.class);
    Method setLevel = method("MacroBlock", "setFilterLevel", int.class);
    // The library leaves such a frame's blocks at level 0.
    boolean oneLevel =
        field("segmentationIsEnabled").equals(0)
            && field("modeRefLoopFilterDeltaEnabled").equals(0);
    Object simple = field("simpleFilter");
    for (int row = 0; row < frame.getMacroBlockRows(); row++) {
      for (int column = 0; column < frame.getMacroBlockCols(); column++) {
        Object current = frame.getMacroBlock(column, row);
        Object left = column > 0 ? frame.getMacroBlock(column - 1, row) : null;
        Object above = row > 0 ? frame.getMacroBlock(column, row - 1) : null;
        if (oneLevel) {
          setLevel.invoke(current, filterLevel);
        }
        filter.invoke(null, current, left, above, 0, simple, frame.getSharpnessLevel());
      }
    }
  }

  /** Returns a plane's rows. A macroblock is {@code blocks} blocks wide and high. */
  private byte[][] plane(String getter, int blocks) throws ReflectiveOperationException {
    Method block = method("MacroBlock", getter, int.class, int.class);
    Method samples = method("SubBlock", "getDest");
    int down = frame.getMacroBlockRows() * blocks;
    int across = frame.getMacroBlockCols() * blocks;
    byte[][] plane = new byte[down * BLOCK_SIDE][across * BLOCK_SIDE];
    for (int row = 0; row < down; row++) {
      for (int column = 0; column < across; column++) {
        Object macroBlock = frame.getMacroBlock(column / blocks, row / blocks);
        int[][] byColumn =
            (int[][]) samples.invoke(block.invoke(macroBlock, column % blocks, row % blocks));
        for (int y = 0; y < BLOCK_SIDE; y++) {
          for (int x = 0; x < BLOCK_SIDE; x++) {
            plane[row * BLOCK_SIDE + y][column * BLOCK_SIDE + x] = (byte) byColumn[x][y];
          }
        }
      }
    }
    return plane;
  }

  /** ITU-R 601, in libwebp's fixed point. */
  private void toRgb(HeapTensor pixels) throws ReflectiveOperationException {
    byte[][] lumas = plane("getYSubBlock", 4);
    byte[][] blues = plane("getUSubBlock", 2);
    byte[][] reds = plane("getVSubBlock", 2);
    int bands = pixels.type().shape().length(2);
    byte[] data = pixels.data();
    for (int y = 0, at = 0; y < frame.getHeight(); y++) {
      for (int x = 0; x < frame.getWidth(); x++, at += bands) {
        int luma = times(lumas[y][x] & 255, 19077);
        int blue = interpolated(blues, y, x);
        int red = interpolated(reds, y, x);
        data[at] = level(luma + times(red, 26149) - 14234);
        data[at + 1] = level(luma - times(blue, 6419) - times(red, 13320) + 8708);
        data[at + 2] = level(luma + times(blue, 33050) - 17685);
      }
    }
  }

  /** Weighs the four nearest chroma samples by 9, 3, 3 and 1. */
  private int interpolated(byte[][] plane, int y, int x) {
    byte[] near = plane[y / 2];
    byte[] far = plane[secondNearest(y, frame.getHeight())];
    int other = secondNearest(x, frame.getWidth());
    int sides = (near[other] & 255) + (far[x / 2] & 255);
    return (9 * (near[x / 2] & 255) + 3 * sides + (far[other] & 255) + 8) >> 4;
  }

  private static int secondNearest(int position, int length) {
    return Math.max(0, Math.min((length - 1) / 2, position / 2 + (position % 2 == 0 ? -1 : 1)));
  }

  private static int times(int sample, int factor) {
    return (sample * factor) >> 8;
  }

  private static byte level(int fixedPoint) {
    return (byte) Math.max(0, Math.min(255, fixedPoint >> 6));
  }

  private static Class<?> type(String name) throws ClassNotFoundException {
    return Class.forName(VP8Frame.class.getPackageName() + "." + name);
  }

  private static Method method(String owner, String name, Class<?>... parameters)
      throws ReflectiveOperationException {
    Method method = type(owner).getDeclaredMethod(name, parameters);
    method.setAccessible(true);
    return method;
  }
}
