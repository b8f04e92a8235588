package io.sparktensor.gpu.testing;

import io.sparktensor.kernels.ir.HeapTensor;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageTypeSpecifier;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.metadata.IIOMetadata;
import javax.imageio.metadata.IIOMetadataNode;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** Makes baseline JPEGs with the JDK's libjpeg. */
public final class Jpegs {
  /** Luma's blocks across and down in a coding unit. */
  public enum Sampling {
    GREY(1, 1),
    FULL(1, 1),
    HALF(2, 1),
    QUARTER(2, 2),
    UNUSUAL(1, 2);

    private final int across;
    private final int down;

    Sampling(int across, int down) {
      this.across = across;
      this.down = down;
    }
  }

  public static final List<Sampling> USUAL =
      List.of(Sampling.GREY, Sampling.FULL, Sampling.HALF, Sampling.QUARTER);

  private static final String FORMAT = "javax_imageio_jpeg_image_1.0";

  private Jpegs() {}

  /** Smooth waves with {@code grain} levels of noise. Without grain it is one flat colour. */
  public static byte[] of(
      int width, int height, Sampling sampling, int restartInterval, int quality, int grain) {
    BufferedImage image =
        new BufferedImage(
            width,
            height,
            sampling == Sampling.GREY
                ? BufferedImage.TYPE_BYTE_GRAY
                : BufferedImage.TYPE_3BYTE_BGR);
    Random random = new Random(31L * width + height);
    for (int at = 0; at < width * height; at++) {
      for (int band = 0; band < image.getRaster().getNumBands(); band++) {
        int y = at / width;
        double wave = 128 + 120 * Math.sin(at % width / (9.0 + band) + y / (14.0 - 3 * band));
        image
            .getRaster()
            .setSample(
                at % width,
                at / width,
                band,
                grain == 0
                    ? 200
                    : Math.max(0, Math.min(255, wave + random.nextInt(grain) - grain / 2.0)));
      }
    }
    ImageWriter writer = ImageIO.getImageWritersByFormatName("jpeg").next();
    ImageWriteParam settings = writer.getDefaultWriteParam();
    settings.setCompressionMode(ImageWriteParam.MODE_EXPLICIT);
    settings.setCompressionQuality(quality / 100f);
    IIOMetadata metadata = writer.getDefaultImageMetadata(new ImageTypeSpecifier(image), settings);
    IIOMetadataNode tree = (IIOMetadataNode) metadata.getAsTree(FORMAT);
    IIOMetadataNode luma = (IIOMetadataNode) tree.getElementsByTagName("componentSpec").item(0);
    luma.setAttribute("HsamplingFactor", String.valueOf(sampling.across));
    luma.setAttribute("VsamplingFactor", String.valueOf(sampling.down));
    if (restartInterval > 0) {
      IIOMetadataNode restarts = new IIOMetadataNode("dri");
      restarts.setAttribute("interval", String.valueOf(restartInterval));
      tree.getLastChild().insertBefore(restarts, tree.getLastChild().getFirstChild());
    }
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (ImageOutputStream output = new MemoryCacheImageOutputStream(file)) {
      metadata.setFromTree(FORMAT, tree);
      writer.setOutput(output);
      writer.write(null, new IIOImage(image, null, metadata), settings);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      writer.dispose();
    }
    return file.toByteArray();
  }

  public static byte[] turned(byte[] file, int orientation) {
    byte[] exif =
        HexFormat.of()
            .parseHex(
                "ffe100224578696600004d4d002a0000000800010112000300000001%04x000000000000"
                    .formatted(orientation));
    return ByteBuffer.allocate(file.length + exif.length)
        .put(file, 0, 2)
        .put(exif)
        .put(file, 2, file.length - 2)
        .array();
  }

  /**
   * Damages a copy in one of the ways in which files are: in its header or its data, by a change, a
   * loss or a cut.
   */
  public static byte[] mutated(byte[] original, Random random) {
    byte[] file = original.clone();
    int at =
        2
            + random.nextInt(
                random.nextInt(3) == 0 ? Math.min(630, file.length - 8) : file.length - 8);
    switch (random.nextInt(6)) {
      case 0 -> file[at] = (byte) random.nextInt();
      case 1 -> ByteBuffer.wrap(file).putInt(at, 0xff00ff00);
      case 2 -> {
        return ByteBuffer.allocate(at + 2).put(file, 0, at).putShort((short) 0xffd9).array();
      }
      case 3 -> {
        return ByteBuffer.allocate(file.length - 3)
            .put(file, 0, at)
            .put(file, at + 3, file.length - at - 3)
            .array();
      }
      case 4 -> ByteBuffer.wrap(file).putShort(at, (short) (0xffd0 + random.nextInt(8)));
      default -> file[at] ^= (byte) (1 << random.nextInt(8));
    }
    return file;
  }

  public static Cell cell(byte[] file) {
    return file == null ? null : new Cell(HeapTensor.ofBytes(file).type(), ByteBuffer.wrap(file));
  }
}
