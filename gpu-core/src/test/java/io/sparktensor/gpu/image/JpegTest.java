package io.sparktensor.gpu.image;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.testing.Requirements;
import io.sparktensor.kernels.ir.HeapTensor;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import javax.imageio.IIOImage;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.spi.ImageWriterSpi;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;
import org.junit.jupiter.api.Test;

/** TurboJPEG beside the JDK's reader. {@link ImagesTest} compares the one in use with Pillow. */
class JpegTest {
  private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 150);
  private static final ImageLimits LIMITS = new ImageLimits(1 << 16, 1 << 24);

  private int offered;
  private int decoded;

  private final Jpeg.Shortcut turbo =
      (file, type) -> {
        HeapTensor pixels = TurboJpeg.INSTALLED.decode(file, type);
        offered++;
        decoded += pixels == null ? 0 : 1;
        return pixels;
      };

  private static void needTurbo() {
    Requirements.turboJpeg(!TurboJpeg.INSTALLED.equals(Jpeg.Shortcut.NONE));
  }

  @Test
  void aMissingOrWrongLibraryIsNoError() {
    assertThat(TurboJpeg.load("no-such-library")).isSameAs(Jpeg.Shortcut.NONE);
    assertThat(TurboJpeg.load("m")).isSameAs(Jpeg.Shortcut.NONE);
  }

  @Test
  void bothGiveTheSamePixelsForEveryKindOfFile() throws IOException {
    needTurbo();
    List<String> leftToTheJdk = new ArrayList<>();
    for (String name : Samples.images()) {
      if (name.endsWith(".jpeg")
          && !name.startsWith("no-end")
          && !assertSamePixels(Samples.FILES.get(name))) {
        leftToTheJdk.add(name);
      }
    }
    assertThat(leftToTheJdk).containsExactly("cmyk.jpeg", "stored-rgb.jpeg", "ycck.jpeg");
  }

  @Test
  void bothGiveTheSamePixelsAtEveryEdge() throws IOException {
    needTurbo();
    int[] sides = {1, 2, 3, 4, 5, 8, 15, 16, 17, 33, 67};
    for (int width : sides) {
      for (int height : sides) {
        assertThat(assertSamePixels(noise(width, height, (width + height) % 3 == 0))).isTrue();
      }
    }
  }

  @Test
  void bandsWithUnusualNamesAreConvertedToTheSamePixels() throws IOException {
    byte[] file = Samples.FILES.get("444.jpeg");
    byte[] renamed = file.clone();
    for (int band = 0; band < 3; band++) {
      renamed[find(file, 0xc0, 0) + 10 + 3 * band] = (byte) band;
      renamed[find(file, 0xda, 0) + 5 + 2 * band] = (byte) band;
    }
    assertThat(Jpeg.read(renamed, LIMITS).samples().data())
        .isEqualTo(Jpeg.read(file, LIMITS).samples().data());
  }

  @Test
  void aProgressiveFileWithoutItsLastScansIsLeftToTheJdk() throws IOException {
    byte[] file = noise(33, 17, true);
    int second = find(file, 0xda, find(file, 0xda, 0) + 2);
    byte[] coarse = Arrays.copyOf(file, second + 2);
    coarse[second + 1] = (byte) 0xd9;
    Jpeg.read(coarse, LIMITS, turbo);
    assertThat(offered).isZero();
  }

  @Test
  void aFileThatLacksAHuffmanTableIsLeftToTheJdk() throws IOException {
    byte[] file = noise(33, 17, false);
    file[find(file, 0xc4, 0) + 1] = (byte) 0xfe; // now a comment
    assertThat(verdict(file, turbo)).isEqualTo(verdict(file, Jpeg.Shortcut.NONE));
    assertThat(offered).isZero();
  }

  @Test
  void aFileThatIsRefusedByItsHeaderOrEndNeverReachesTheLibrary() throws IOException {
    byte[] file = noise(33, 17, false);
    assertThat(verdict(Arrays.copyOf(file, file.length - 9), turbo)).contains("cut short");
    ByteBuffer.wrap(file).putInt(find(file, 0xc0, 0) + 5, 0x7fff7fff);
    assertThat(verdict(file, turbo)).contains("past the limit");
    assertThat(offered).isZero();
  }

  /** The files are long enough for libjpeg-turbo's quickest loop, which checks the least. */
  @Test
  void bothRefuseTheSameDamage() throws IOException {
    needTurbo();
    Random random = new Random(5);
    List<String> verdicts = new ArrayList<>();
    for (byte[] original : List.of(noise(160, 128, false), noise(48, 32, true))) {
      for (int round = 0; round < 2 * ROUNDS; round++) {
        byte[] file = original.clone();
        int at = 2 + random.nextInt(round % 4 == 0 ? 620 : file.length - 8);
        if (round % 2 == 0) {
          file[at] = (byte) random.nextInt();
        } else {
          // Sixteen ones, which are no Huffman code.
          ByteBuffer.wrap(file).putInt(at, 0xff00ff00);
        }
        String verdict = verdict(file, Jpeg.Shortcut.NONE);
        assertThat(verdict(file, turbo)).as("round %s, byte %s", round, at).isEqualTo(verdict);
        verdicts.add(verdict);
      }
    }
    assertThat(verdicts)
        .anyMatch(verdict -> verdict.contains("bad Huffman code"))
        .anyMatch(verdict -> verdict.contains("premature end"));
    assertThat(decoded).isBetween(1, offered - 1);
  }

  /** Returns whether TurboJPEG took the file. */
  private boolean assertSamePixels(byte[] file) throws IOException {
    int before = decoded;
    DecodedImage fast = Jpeg.read(file, LIMITS, turbo);
    DecodedImage plain = Jpeg.read(file, LIMITS, Jpeg.Shortcut.NONE);
    assertThat(fast.samples().type()).isEqualTo(plain.samples().type());
    assertThat(fast.samples().data()).isEqualTo(plain.samples().data());
    return decoded > before;
  }

  private static String verdict(byte[] file, Jpeg.Shortcut shortcut) {
    try {
      return Jpeg.read(file, LIMITS, shortcut).samples().type().toString();
    } catch (IOException | RuntimeException refused) {
      return refused.toString();
    }
  }

  private static int find(byte[] file, int marker, int from) {
    return IntStream.range(from, file.length - 1)
        .filter(at -> file[at] == (byte) 0xff && file[at + 1] == (byte) marker)
        .findFirst()
        .orElseThrow();
  }

  private static byte[] noise(int width, int height, boolean progressive) throws IOException {
    BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    image.setRGB(
        0, 0, width, height, new Random(1).ints((long) width * height).toArray(), 0, width);
    ImageWriter writer = Plugins.ofJdk(ImageWriterSpi.class, "jpeg").createWriterInstance();
    ImageWriteParam settings = writer.getDefaultWriteParam();
    settings.setProgressiveMode(
        progressive ? ImageWriteParam.MODE_DEFAULT : ImageWriteParam.MODE_DISABLED);
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (ImageOutputStream output = new MemoryCacheImageOutputStream(file)) {
      writer.setOutput(output);
      writer.write(null, new IIOImage(image, null, null), settings);
    } finally {
      writer.dispose();
    }
    return file.toByteArray();
  }
}
