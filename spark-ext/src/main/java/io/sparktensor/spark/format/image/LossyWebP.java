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
import java.util.Arrays;
import java.util.List;
import javax.imageio.ImageReadParam;
import javax.imageio.stream.ImageInputStream;

/**
 * Gives the pixels of a VP8 frame as libwebp does. TwelveMonkeys smooths each block before it
 * predicts the next from it, where RFC 6386 smooths afterwards, and it repeats chroma samples that
 * libwebp interpolates; a photo ends up as much as 30 levels off. So its decoder runs with the
 * filter off, and the two steps follow here. Its borders, chroma steps and choice of edges to
 * smooth are corrected too. That takes private members of the shaded library.
 */
final class LossyWebP {
  private static final int BLOCK_SIDE = 4;
  private static final int ABOVE_FRAME = 127;
  private static final int LEFT_OF_FRAME = 129;
  private static final int LARGEST_CHROMA_DC_STEP = 132;

  /** The luma mode in which each block has a prediction of its own. */
  private static final int B_PRED = 4;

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
            prepare(); // The frame asks for this between its header and its first block.
            return 1;
          }
        };
    afterHeader.setSourceRegion(new Rectangle(1, 1));
    if (!frame.decode(
        Raster.createInterleavedRaster(DataBuffer.TYPE_BYTE, 1, 1, 3, null), afterHeader)) {
      throw ImageFormat.WEBP.damaged("its frame is not a key frame");
    }
  }

  private void prepare() {
    try {
      filterLevel = (Integer) field("filterLevel");
      writeDeclaredField(frame, "filterLevel", 0, /* forceAccess= */ true);
      fillBorders();
      limitChromaSteps();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The library's TrueMotion prediction would take the samples outside the frame for 0. */
  private void fillBorders() throws ReflectiveOperationException {
    for (int column = -1; column < frame.getMacroBlockCols(); column++) {
      fill(frame.getMacroBlock(column, -1), ABOVE_FRAME);
    }
    for (int row = 0; row < frame.getMacroBlockRows(); row++) {
      fill(frame.getMacroBlock(-1, row), LEFT_OF_FRAME);
    }
  }

  private static void fill(Object macroBlock, int sample) throws ReflectiveOperationException {
    int[][] samples = new int[BLOCK_SIDE][BLOCK_SIDE];
    for (int[] column : samples) {
      Arrays.fill(column, sample);
    }
    Method setSamples = method("SubBlock", "setDest", int[][].class);
    for (String plane : List.of("ySubBlocks", "uSubBlocks", "vSubBlocks")) {
      for (Object[] blocks :
          (Object[][]) readDeclaredField(macroBlock, plane, /* forceAccess= */ true)) {
        for (Object block : blocks) {
          setSamples.invoke(block, (Object) samples);
        }
      }
    }
  }

  /** The library lacks this limit of RFC 6386, which only the lowest qualities reach. */
  private void limitChromaSteps() throws ReflectiveOperationException {
    Method segments = method("SegmentQuants", "getSegQuants");
    for (Object segment : (Object[]) segments.invoke(field("segmentQuants"))) {
      int step = (Integer) readDeclaredField(segment, "uvdc", /* forceAccess= */ true);
      writeDeclaredField(
          segment, "uvdc", Math.min(step, LARGEST_CHROMA_DC_STEP), /* forceAccess= */ true);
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
    Method lumaMode = method("MacroBlock", "getYMode");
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
        if (lumaMode.invoke(current).equals(B_PRED)) {
          // Its inner edges are smoothed even if it has no coefficients.
          writeDeclaredField(current, "skipInnerLoopFilter", false, /* forceAccess= */ true);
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
