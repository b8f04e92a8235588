package io.sparktensor.examples;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.Tensors;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The job's output, against plain loops over the bytes of its input. */
class AugmentTest {
  private static final Path DIGITS = Path.of("data", "digits.npz");
  private static final int PAD = 2;

  private static SparkSession spark;

  @TempDir Path folder;
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

  @BeforeAll
  static void startSpark() {
    spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.ui.enabled", false)
            .config("spark.sql.shuffle.partitions", 2)
            .getOrCreate();
  }

  @AfterAll
  static void stopSpark() {
    spark.stop();
  }

  @Test
  void theDigitsAreAugmentedAndKeepTheirLabels() throws IOException {
    int count = 1797;
    byte[] pixels = lastBytes("images.npy", count * 64);
    ByteBuffer labels =
        ByteBuffer.wrap(lastBytes("labels.npy", count * 8)).order(ByteOrder.LITTLE_ENDIAN);

    List<Row> rows = run(DIGITS).orderBy("index").collectAsList();

    assertThat(rows).hasSize(count);
    Set<String> draws = new HashSet<>();
    for (int i = 0; i < count; i++) {
      assertThat(rows.get(i).<Long>getAs("label")).isEqualTo(labels.getLong());
      draws.add(
          assertAugmented(rows.get(i), Arrays.copyOfRange(pixels, i * 64, i * 64 + 64), 8, 8));
    }
    assertThat(draws).as("every origin, flipped and not").hasSize(5 * 5 * 2);
    assertThat(printed.toString(UTF_8))
        .contains("Device: ", "1797 images with labels")
        .containsPattern("\\d+ rows a second");
  }

  @Test
  void colourImagesNeedNoLabelsAndMayBeBlank() throws IOException {
    int size = 6 * 9 * 3;
    byte[] pixels = new byte[4 * size];
    new Random(1).nextBytes(pixels);
    Arrays.fill(pixels, 0, size, (byte) 200);
    Path input = Files.write(folder.resolve("my photos.npy"), npy("(4, 6, 9, 3)", pixels));

    Dataset<Row> output = run(input);

    assertThat(output.columns()).doesNotContain("label");
    List<Row> rows = output.orderBy("index").collectAsList();
    assertThat(rows).hasSize(4);
    for (int i = 0; i < 4; i++) {
      assertAugmented(rows.get(i), Arrays.copyOfRange(pixels, i * size, (i + 1) * size), 6, 9, 3);
    }
  }

  @Test
  void eachFileOfAFolderKeepsItsOwnLabels() throws IOException {
    Path input = Files.createDirectory(folder.resolve("shards"));
    for (byte shade : new byte[] {10, 20}) {
      byte[] pixels = new byte[2 * 9];
      Arrays.fill(pixels, 0, 9, shade);
      Arrays.fill(pixels, 9, 18, (byte) (shade + 1));
      npz(
          input.resolve(shade + ".npz"),
          Map.of(
              "x", npy("(2, 3, 3)", pixels), "y", npy("(2,)", new byte[] {pixels[0], pixels[9]})));
    }

    assertThat(run(input).orderBy("label").collectAsList())
        .map(row -> row.getAs("label") + " " + row.getAs("mean"))
        .containsExactly("10 10.0", "11 11.0", "20 20.0", "21 21.0");
  }

  @Test
  void imagesAreNotShuffledToMeetTheirLabels() {
    Tensors.install(spark);
    LabelledImages digits = LabelledImages.read(spark, DIGITS.toString());

    assertThat(
            digits
                .addLabels(Augment.augment(digits.images()))
                .queryExecution()
                .executedPlan()
                .toString())
        .contains("BroadcastHashJoin", "BuildRight")
        .doesNotContain("partitioning(");
  }

  @Test
  void anOutputThatHoldsFilesIsLeftAlone() throws IOException {
    Path kept =
        Files.writeString(Files.createDirectory(folder.resolve("output")).resolve("notes"), "mine");

    assertThatIllegalArgumentException()
        .isThrownBy(() -> run(DIGITS))
        .withMessageContaining("already exists");
    assertThatIllegalArgumentException().isThrownBy(() -> Augment.modeFor(spark, kept.toString()));
    assertThat(kept).hasContent("mine");
  }

  @Test
  void inputWithoutImagesOrWithTooFewLabelsIsRefused() throws IOException {
    Path flat = Files.write(folder.resolve("flat.npy"), npy("(2, 4)", new byte[8]));
    Path uneven = folder.resolve("uneven.npz");
    npz(
        uneven,
        Map.of("images", npy("(3, 2, 2)", new byte[12]), "labels", npy("(2,)", new byte[2])));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> run(flat))
        .withMessageContainingAll("flat.npy", "[4]");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> run(uneven))
        .withMessageContaining("3 images but 2 labels");
  }

  private Dataset<Row> run(Path input) throws IOException {
    String output = Files.createDirectories(folder.resolve("output")).toString();
    Augment.run(
        spark,
        input.toString(),
        output,
        Augment.modeFor(spark, output),
        new PrintStream(printed, true, UTF_8));
    return spark.read().parquet(output);
  }

  /** Asserts that the row is some crop and flip of the image, normalised, and says which. */
  private static String assertAugmented(Row row, byte[] bytes, int... shape) {
    double[] pixels = IntStream.range(0, bytes.length).mapToDouble(i -> bytes[i] & 0xff).toArray();
    double mean = Arrays.stream(pixels).sum() / pixels.length;
    double std =
        Math.sqrt(Arrays.stream(pixels).map(x -> (x - mean) * (x - mean)).sum() / pixels.length);
    assertThat(row.<Double>getAs("mean")).isCloseTo(mean, within(1e-10));
    assertThat(row.<Double>getAs("std")).isCloseTo(std, within(1e-10));

    Tensor image = Tensor.fromRow(row.getAs("image"));
    assertThat(image.dtype()).isEqualTo(DType.FLOAT32);
    assertThat(image.shape()).isEqualTo(shape);
    float[] actual = image.toFloats();
    int channels = pixels.length / shape[0] / shape[1];
    for (int top = -PAD; top <= PAD; top++) {
      for (int left = -PAD; left <= PAD; left++) {
        for (boolean flip : new boolean[] {false, true}) {
          boolean same = true;
          for (int i = 0; same && i < pixels.length; i++) {
            int column = i / channels % shape[1];
            int y = reflect(top + i / channels / shape[1], shape[0]);
            int x = reflect(left + (flip ? shape[1] - 1 - column : column), shape[1]);
            double centred = pixels[(y * shape[1] + x) * channels + i % channels] - mean;
            same = Math.abs(actual[i] - (std == 0 ? 0 : centred / std)) < 1e-5;
          }
          if (same) {
            return top + " " + left + " " + flip;
          }
        }
      }
    }
    throw new AssertionError("row " + row.getAs("index") + " is no crop or flip of its image");
  }

  private static int reflect(int position, int size) {
    return position < size ? Math.abs(position) : 2 * (size - 1) - position;
  }

  /** An array's data, which ends its entry in the archive. */
  private static byte[] lastBytes(String entry, int count) throws IOException {
    try (ZipFile archive = new ZipFile(DIGITS.toFile())) {
      byte[] bytes = archive.getInputStream(archive.getEntry(entry)).readAllBytes();
      return Arrays.copyOfRange(bytes, bytes.length - count, bytes.length);
    }
  }

  private static byte[] npy(String shape, byte[] data) {
    String header = "{'descr': '|u1', 'fortran_order': False, 'shape': " + shape + ", }";
    return ByteBuffer.allocate(128 + data.length)
        .put(new byte[] {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, 118, 0})
        .put((header + " ".repeat(117 - header.length()) + "\n").getBytes(US_ASCII))
        .put(data)
        .array();
  }

  private static void npz(Path file, Map<String, byte[]> arrays) throws IOException {
    try (ZipOutputStream archive = new ZipOutputStream(Files.newOutputStream(file))) {
      for (Map.Entry<String, byte[]> array : arrays.entrySet()) {
        archive.putNextEntry(new ZipEntry(array.getKey() + ".npy"));
        archive.write(array.getValue());
      }
    }
  }
}
