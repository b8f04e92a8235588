package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.NETPBM;

import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads PBM, PGM and PPM, in text or binary, and PFM, which holds floats. */
final class Netpbm {
  private static final int MAX_WORD_CHARACTERS = 32;
  private static final int MAX_WHITE = 0xffff;
  private static final int END = -1;

  private final byte[] file;
  private int at;
  private final String kind;
  private final boolean isText;
  private final int width;
  private final int height;
  private final int bands;

  private Netpbm(byte[] file) {
    this.file = file;
    this.kind = word();
    this.isText = kind.matches("P[123]");
    this.width = number();
    this.height = number();
    this.bands = kind.matches("P[36F]") ? 3 : kind.equals("P0CMYK") ? 4 : 1;
  }

  static DecodedImage read(byte[] file, ImageLimits limits) {
    Netpbm image = new Netpbm(file);
    return switch (image.kind) {
      case "P1", "P4" -> image.picture(image.bits(limits));
      case "Pf", "PF" -> image.picture(image.floats(limits));
      default -> image.levels(limits);
    };
  }

  private DecodedImage picture(HeapTensor samples) {
    Colors colors = bands == 1 ? Colors.GREY : bands == 3 ? Colors.RGB : Colors.CMYK;
    return new DecodedImage(samples, colors, Orientation.UNSTATED);
  }

  /** {@code rowBytes} is the least that a row takes in the file. */
  private HeapTensor allocate(DType dtype, long rowBytes, ImageLimits limits) {
    limits.check(width, height, (long) bands * dtype.bytes());
    if (rowBytes * height > file.length - at) {
      throw NETPBM.tooFewBytes(width, height, file.length - at);
    }
    TensorType type = new TensorType(dtype, Shape.of(height, width, bands));
    return new HeapTensor(type, new byte[type.bytes()]);
  }

  /** A set bit is black. */
  private HeapTensor bits(ImageLimits limits) {
    long rowBytes = isText ? width : (width + 7L) / Byte.SIZE;
    HeapTensor samples = allocate(DType.BOOL, rowBytes, limits);
    byte[] data = samples.data();
    for (int row = 0, to = 0; row < height; row++) {
      for (int column = 0; column < width; column++) {
        int bit =
            isText
                ? textBit()
                : file[at + row * (int) rowBytes + column / Byte.SIZE] >> (7 - column % Byte.SIZE);
        data[to++] = (byte) (~bit & 1);
      }
    }
    return samples;
  }

  /** These need no space between them. */
  private int textBit() {
    int character = firstAfterSpace();
    if (character != '0' && character != '1') {
      throw NETPBM.damaged("byte %s is %s, not a bit".formatted(at - 1, character));
    }
    return character - '0';
  }

  /** The bottom row comes first, and the sign of the scale gives the byte order. */
  private HeapTensor floats(ImageLimits limits) {
    double scale = Double.parseDouble(word());
    if (scale == 0 || !Double.isFinite(scale)) {
      throw NETPBM.damaged("its scale is " + scale);
    }
    HeapTensor samples = allocate(DType.FLOAT32, (long) width * bands * Float.BYTES, limits);
    ByteBuffer stored = ByteBuffer.wrap(file).position(at);
    stored.order(scale < 0 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
    ByteBuffer data = ByteBuffer.wrap(samples.data()).order(ByteOrder.LITTLE_ENDIAN);
    for (int row = height - 1; row >= 0; row--) {
      data.position(row * width * bands * Float.BYTES);
      for (int sample = 0; sample < width * bands; sample++) {
        data.putInt(stored.getInt());
      }
    }
    return samples;
  }

  private DecodedImage levels(ImageLimits limits) {
    int white = number();
    if (white < 1 || white > MAX_WHITE) {
      throw NETPBM.damaged("its largest value is %s, not 1 to %s".formatted(white, MAX_WHITE));
    }
    DType dtype = white > 255 ? DType.UINT16 : DType.UINT8;
    int sampleBytes = dtype.bytes();
    HeapTensor samples = allocate(dtype, (long) width * bands * (isText ? 1 : sampleBytes), limits);
    byte[] data = samples.data();
    if (isText) {
      readText(data, sampleBytes, white);
    } else {
      System.arraycopy(file, at, data, 0, data.length);
      Bytes.reverseEach(data, sampleBytes);
    }
    if (dtype == DType.UINT16) {
      return picture(samples).withWhite(white);
    }
    return picture(Modes.stretched(samples, white));
  }

  private void readText(byte[] data, int sampleBytes, int white) {
    for (int to = 0; to < data.length; to += sampleBytes) {
      int sample = number();
      if (sample > white) {
        throw NETPBM.damaged("the value %s is above its largest, %s".formatted(sample, white));
      }
      Bytes.putLittleEndian(data, to, sampleBytes, sample);
    }
  }

  private int number() {
    String word = word();
    try {
      int number = Integer.parseInt(word);
      if (number >= 0) {
        return number;
      }
    } catch (NumberFormatException e) {
      // The error below names the word.
    }
    throw NETPBM.damaged("'" + word + "' stands where a size or a value should");
  }

  /** Also takes the one space after the word, which is all that parts a header from its bytes. */
  private String word() {
    StringBuilder word = new StringBuilder();
    for (int next = firstAfterSpace(); next != END && !isSpace(next); next = character()) {
      if (word.append((char) next).length() > MAX_WORD_CHARACTERS) {
        throw NETPBM.damaged("the word at byte " + at + " is too long for a number");
      }
    }
    return word.toString();
  }

  private int firstAfterSpace() {
    int next = character();
    while (isSpace(next)) {
      next = character();
    }
    if (next == END) {
      throw NETPBM.cutShort();
    }
    return next;
  }

  /** Passes over comments, which take the end of their line with them. */
  private int character() {
    boolean inComment = false;
    while (at < file.length) {
      int next = file[at++] & 255;
      if (!inComment && next != '#') {
        return next;
      }
      inComment = next != '\n' && next != '\r';
    }
    return END;
  }

  private static boolean isSpace(int character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
  }
}
