package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.PNG;

import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.kernels.DType;
import java.awt.image.Raster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.zip.CRC32;
import javax.imageio.ImageReadParam;
import javax.imageio.spi.ImageReaderSpi;

/** Checks a PNG's chunks, which the JDK's reader does not, and shows it only those with pixels. */
final class Png {
  private static final ImageReaderSpi PLUGIN = Plugins.ofJdk(ImageReaderSpi.class, "png");
  private static final int SIGNATURE_BYTES = 8;

  /** A chunk's length, type and checksum. */
  private static final int FRAME_BYTES = 12;

  private static final byte[] END = HexFormat.of().parseHex("0000000049454e44ae426082");
  private static final long MAX_DEFLATE_RATIO = 1032;

  private final byte[] file;
  private final ByteBuffer fields;
  private final ByteArrayOutputStream essentials;
  private byte[] palette = {};
  private byte[] transparency = {};
  private PngText exif = PngText.ABSENT;
  private PngText rawExif = PngText.ABSENT;
  private PngText xmp = PngText.ABSENT;

  private Png(byte[] file) {
    this.file = file;
    this.fields = ByteBuffer.wrap(file);
    this.essentials = new ByteArrayOutputStream(file.length + END.length);
  }

  static DecodedImage read(byte[] file, ImageLimits limits) throws IOException {
    Png png = new Png(file);
    png.readChunks();
    return png.decode(limits);
  }

  private void readChunks() {
    essentials.write(file, 0, SIGNATURE_BYTES);
    boolean sawPixels = false;
    int at = SIGNATURE_BYTES;
    while (at <= file.length - FRAME_BYTES && !Bytes.holds(file, at + 4, "IEND")) {
      String type = Bytes.text(file, at + 4, 4);
      int length = fields.getInt(at);
      if (length < 0 || length > file.length - FRAME_BYTES - at) {
        throw PNG.cutShort();
      }
      int start = at + 8;
      switch (type) {
        case "IHDR", "IDAT" -> essentials.write(file, at, FRAME_BYTES + checked(at, length));
        case "PLTE" -> {
          essentials.write(file, at, FRAME_BYTES + checked(at, length));
          palette = Arrays.copyOfRange(file, start, start + length);
        }
        case "tRNS" -> transparency = Arrays.copyOfRange(file, start, start + checked(at, length));
        case "eXIf" -> exif = new PngText("tEXt", start, start + length);
        case "tEXt", "zTXt", "iTXt" -> {
          exif = textOr(exif, "exif\0", type, start, length);
          rawExif = textOr(rawExif, "Raw profile type exif\0", type, start, length);
          xmp = textOr(xmp, "XML:com.adobe.xmp\0", type, start, length);
        }
        default -> {}
      }
      sawPixels |= type.equals("IDAT");
      at += FRAME_BYTES + length;
    }
    if (!sawPixels) {
      throw PNG.cutShort();
    }
    essentials.writeBytes(END);
  }

  /** Returns the chunk if it starts with the keyword, and otherwise {@code earlier}. */
  private PngText textOr(PngText earlier, String keyword, String type, int start, int length) {
    return length >= keyword.length() && Bytes.holds(file, start, keyword)
        ? new PngText(type, start + keyword.length(), start + length)
        : earlier;
  }

  private int orientation() {
    byte[] tags = exif.equals(PngText.ABSENT) ? rawExif.rawProfile(file) : exif.bytes(file);
    byte[] xml = xmp.bytes(file);
    return Orientation.of(
        Orientation.inExif(tags, 0, tags.length), Orientation.inXmp(xml, 0, xml.length));
  }

  /** Returns {@code length}, once the chunk's checksum is seen to hold. */
  private int checked(int chunk, int length) {
    CRC32 checksum = new CRC32();
    checksum.update(file, chunk + 4, 4 + length);
    if ((int) checksum.getValue() != fields.getInt(chunk + 8 + length)) {
      throw PNG.damaged("the checksum of chunk " + Bytes.text(file, chunk + 4, 4) + " is wrong");
    }
    return length;
  }

  private DecodedImage decode(ImageLimits limits) throws IOException {
    if (!Bytes.holds(file, SIGNATURE_BYTES, "\0\0\0\rIHDR")) {
      throw PNG.damaged("it does not start with a header");
    }
    long width = fields.getInt(16);
    long height = fields.getInt(20);
    int bits = file[24];
    Colors colors =
        switch (file[25]) {
          case 0 -> Colors.GREY;
          case 2 -> Colors.RGB;
          case 3 -> Colors.PALETTE;
          case 4 -> Colors.GREY_ALPHA;
          case 6 -> Colors.RGBA;
          default -> throw PNG.damaged("colour type " + file[25] + " is unknown");
        };
    limits.check(width, height, bits > Byte.SIZE ? 8 : 4);
    if (width * height * bits / Byte.SIZE > MAX_DEFLATE_RATIO * essentials.size()) {
      throw PNG.tooFewBytes(width, height, essentials.size());
    }
    Raster raster;
    try (Plugins.Reading reading = Plugins.open(PLUGIN, essentials.toByteArray())) {
      ImageReadParam inFileOrder = new ImageReadParam();
      inFileOrder.setDestination(
          reading.reader().getRawImageType(0).createBufferedImage((int) width, (int) height));
      raster = reading.reader().read(0, inFileOrder).getRaster();
    }
    int orientation = orientation();
    if (colors == Colors.PALETTE) {
      return DecodedImage.indexed(Rasters.samples(raster, DType.UINT8), colorTable(), orientation);
    }
    DType dtype = bits == 1 ? DType.BOOL : bits == Short.SIZE ? DType.UINT16 : DType.UINT8;
    boolean keyed =
        (colors == Colors.GREY || colors == Colors.RGB)
            && transparency.length == Short.BYTES * raster.getNumBands();
    byte[] key = keyed ? transparentPixel(bits) : new byte[0];
    return new DecodedImage(Rasters.intensities(raster, dtype), colors, orientation)
        .withTransparent(key);
  }

  private int[] colorTable() {
    int[] table = new int[palette.length / 3];
    Arrays.setAll(
        table,
        index ->
            DecodedImage.argb(
                index < transparency.length ? transparency[index] & 255 : 255,
                palette[3 * index] & 255,
                palette[3 * index + 1] & 255,
                palette[3 * index + 2] & 255));
    return table;
  }

  private byte[] transparentPixel(int bits) {
    ByteArrayOutputStream pixel = new ByteArrayOutputStream();
    for (int at = 0; at < transparency.length; at += Short.BYTES) {
      int low = transparency[at + 1] & ((1 << bits) - 1);
      pixel.write(bits == 2 || bits == 4 ? Rasters.stretch(low, bits) : low);
      if (bits == Short.SIZE) {
        pixel.write(transparency[at]);
      }
    }
    return pixel.toByteArray();
  }
}
