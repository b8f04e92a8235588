package io.sparktensor.gpu.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.gpu.npy.NpyBytes;
import io.sparktensor.gpu.testing.Requirements;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImagesTest {
  static List<String> images() {
    return Samples.images();
  }

  @ParameterizedTest
  @MethodSource("images")
  void givesPillowsPixels(String name) {
    List<String> answers =
        Samples.FILES.keySet().stream().filter(other -> other.startsWith(name + ".")).toList();
    assertThat(answers).isNotEmpty();
    for (String answer : answers) {
      ImageMode mode = ImageMode.of(answer.substring(name.length() + 1).replace(".npy", ""));
      HeapTensor expected = NpyBytes.decode(Samples.FILES.get(answer));
      HeapTensor got = Images.decode(Samples.FILES.get(name), mode);
      assertThat(got.type()).as(answer).isEqualTo(expected.type());
      assertThat(largestDifference(got.data(), expected.data())).as(answer).isZero();
    }
  }

  private static int largestDifference(byte[] got, byte[] expected) {
    assertThat(got).hasSameSizeAs(expected);
    return IntStream.range(0, got.length)
        .map(at -> Math.abs((got[at] & 255) - (expected[at] & 255)))
        .max()
        .orElseThrow();
  }

  @Test
  void readsTheCorpus() throws IOException {
    Path folder = Requirements.corpus().resolve("files");
    JsonNode all = new ObjectMapper().readTree(folder.resolve("expected.json").toFile());
    List<Map.Entry<String, JsonNode>> cases =
        all.properties().stream().filter(each -> each.getKey().startsWith("images/")).toList();
    assertThat(cases).isNotEmpty();
    for (Map.Entry<String, JsonNode> each : cases) {
      JsonNode row = each.getValue().get("rows").get(0);
      byte[] got =
          Images.decode(Files.readAllBytes(folder.resolve(each.getKey())), ImageMode.RGB).data();
      if (row.has("sha256")) {
        assertThat(DigestUtils.sha256Hex(got))
            .as(each.getKey())
            .isEqualTo(row.get("sha256").asText());
      } else {
        assertThat(largestDifference(got, row.get("data").binaryValue()))
            .as(each.getKey())
            .isBetween(0, row.get("atol").asInt());
      }
    }
  }

  @ParameterizedTest
  @MethodSource("images")
  void aCutFileIsRefusedOrHasAllItsPixels(String name) {
    byte[] file = Samples.FILES.get(name);
    byte[] whole = Images.decode(file, ImageMode.UNCHANGED).data();
    for (int length = 0; length < file.length; length += 1 + file.length / 40) {
      try {
        byte[] got = Images.decode(Arrays.copyOf(file, length), ImageMode.UNCHANGED).data();
        assertThat(Arrays.equals(got, whole)).as("cut to %s of %s", length, file.length).isTrue();
      } catch (TensorException refused) {
        assertThat(refused.getMessage()).containsAnyOf("cut short", "damaged", "not a PNG");
      }
    }
  }

  @Test
  void aJpegThatLacksItsMiddleIsRefused() {
    byte[] file = Samples.FILES.get("RGB.jpeg");
    byte[] cut = Arrays.copyOf(file, file.length - 100);
    assertRefused(cut, "the JPEG image ends early; is the file cut short?");
    System.arraycopy(file, file.length - 2, cut, cut.length - 2, 2);
    assertRefused(cut, "premature end");
  }

  @ParameterizedTest
  @ValueSource(strings = {"RGB.jpeg", "progressive.jpeg", "restarts.jpeg"})
  void aJpegMayLackItsEndMarkerButNothingMore(String name) {
    byte[] file = Samples.FILES.get(name);
    assertThat(Images.decode(Arrays.copyOf(file, file.length - 1), ImageMode.RGB).data())
        .isEqualTo(Images.decode(file, ImageMode.RGB).data());
    for (int length = 3; length < file.length - 2; length++) {
      assertRefused(Arrays.copyOf(file, length), "cut short");
    }
    // A download that was given its room beforehand ends in zeros.
    assertRefused(Arrays.copyOf(Arrays.copyOf(file, file.length - 100), 9_000), "cut short");
  }

  static List<String> refusals() {
    return Samples.refusals();
  }

  @ParameterizedTest
  @MethodSource("refusals")
  void aFormatThatIsRefusedIsNamed(String words) {
    assertRefused(Samples.FILES.get(Samples.REFUSED + words), words);
  }

  @ParameterizedTest
  @MethodSource("images")
  void everyFormatKeepsToTheLimitOfPixels(String name) {
    assertThatThrownBy(
            () ->
                Images.decode(Samples.FILES.get(name), ImageMode.L, new ImageLimits(100, 1 << 26)))
        .hasMessageContaining("past the limit of 100 pixels");
  }

  @Test
  void aChangedByteFailsTheChecksumOfADeflatedTiff() {
    byte[] file = Samples.FILES.get("8-bits.tiff").clone();
    file[100]++;
    assertRefused(file, "incorrect data check");
  }

  @ParameterizedTest
  @CsvSource({
    "P5 9000 9000 255 x, declares 9000 x 9000 pixels",
    "P5 1 1 70000 xx, largest value is 70000",
    "P2 2 1 15 3 16, the value 16 is above its largest",
    "P2 2 1 15 3 -1, stands where a size or a value should",
    "P1 2 1 0 2, not a bit",
    "Pf 1 1 0 xxxx, its scale is 0"
  })
  void aBadNetpbmIsRefused(String file, String cause) {
    assertRefused(file.getBytes(StandardCharsets.US_ASCII), cause);
  }

  @Test
  void aHeaderThatLiesIsRefused() {
    assertRefused(pngOfSize(60_000), "60000 x 60000 pixels is past the limit of 178956970");
    assertRefused(pngOfSize(5_000), "declares 5000 x 5000 pixels");
    assertThatThrownBy(
            () ->
                Images.decode(
                    pngOfSize(5_000),
                    ImageMode.L,
                    new ImageLimits(ImageLimits.MAX_PIXELS, 1 << 26)))
        .hasMessageContaining("the heap has 64 MiB; raise spark.executor.memory");
    byte[] flipped = Samples.FILES.get("RGB.png").clone();
    flipped[100]++;
    assertRefused(flipped, "the checksum of chunk IDAT is wrong");
  }

  private static byte[] pngOfSize(int side) {
    ByteBuffer file = ByteBuffer.wrap(Samples.FILES.get("RGB.png").clone());
    CRC32 checksum = new CRC32();
    checksum.update(file.putInt(16, side).putInt(20, side).array(), 12, 17);
    return file.putInt(29, (int) checksum.getValue()).array();
  }

  @Test
  void bandsThatAreNotColoursPointToUnchanged() {
    assertRefused(Samples.FILES.get("planar-13.tiff"), "use mode 'unchanged'");
  }

  private static void assertRefused(byte[] file, String cause) {
    assertThatThrownBy(() -> Images.decode(file, ImageMode.RGB))
        .isInstanceOf(TensorException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({
    "png, uint8 uint16, 1 2 3 4",
    "bmp, uint8, 1 3",
    "tiff, uint8 int8 uint16 int16 uint32 int32 float32, 1 2 3 4 7"
  })
  void losslessFormatsKeepEveryBit(String format, String dtypes, String bandCounts) {
    Random random = new Random(1);
    for (String dtype : dtypes.split(" ", -1)) {
      for (String bands : bandCounts.split(" ", -1)) {
        TensorType type = new TensorType(DType.of(dtype), Shape.of(5, 7, Integer.parseInt(bands)));
        byte[] data = new byte[type.bytes()];
        random.nextBytes(data);
        byte[] file = ImageEncoder.encode(new HeapTensor(type, data), ImageEncoding.of(format), 75);
        HeapTensor back = Images.decode(file, ImageMode.UNCHANGED);
        assertThat(back.type()).isEqualTo(type);
        assertThat(back.data()).as("%s", type).isEqualTo(data);
      }
    }
  }

  @Test
  void jpegKeepsAFlatColour() {
    for (byte[] pixel : List.of(new byte[] {(byte) 200, 30, 90}, new byte[] {77})) {
      TensorType type = new TensorType(DType.UINT8, Shape.of(1, 1, pixel.length));
      byte[] file = ImageEncoder.encode(new HeapTensor(type, pixel), ImageEncoding.JPEG, 75);
      assertThat(largestDifference(Images.decode(file, ImageMode.UNCHANGED).data(), pixel))
          .isBetween(0, 2);
    }
  }
}
