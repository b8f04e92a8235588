package io.sparktensor.spark.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.gpu.image.ImageEncoder;
import io.sparktensor.gpu.image.Images;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.testing.Needs;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Images as queries meet them: through the data source and {@code tensor_decode_image}. */
class ImageQueriesTest {
  private final SparkSession spark = TestSpark.on("jvm");

  @TempDir Path folder;

  @TestFactory
  Stream<DynamicTest> theFunctionDecodesOrdinaryFiles() throws IOException {
    Path files = Needs.corpus().resolve("ordinary");
    List<Map.Entry<String, JsonNode>> cases =
        new ObjectMapper()
            .readTree(files.resolve("expected.json").toFile()).properties().stream()
                .filter(each -> each.getKey().matches("(webp|images|tiff)/.*"))
                .toList();
    assertThat(cases).hasSizeGreaterThanOrEqualTo(20);
    return cases.stream()
        .map(
            each ->
                DynamicTest.dynamicTest(
                    each.getKey(), () -> check(files.resolve(each.getKey()), each.getValue())));
  }

  private void check(Path file, JsonNode expected) throws IOException {
    JsonNode mode = expected.path("options").path("mode");
    String option = mode.isMissingNode() ? "" : ", '" + mode.asText() + "'";
    if (expected.has("error")) {
      assertThatThrownBy(() -> first(decoded(file, option)))
          .hasMessageContainingAll("tensor_decode_image", expected.get("names").asText());
      return;
    }
    Tensor got = first(decoded(file, option));
    JsonNode want = expected.get("rows").get(0);
    assertThat(got.dtype()).hasToString(want.get("dtype").asText());
    assertThat(got.shape())
        .isEqualTo(new ObjectMapper().treeToValue(want.get("shape"), int[].class));
    if (want.has("data")) {
      Tensor lossy = Tensor.fromBytes(want.get("data").binaryValue(), got.dtype(), got.shape());
      assertThat(got.toDoubles())
          .containsExactly(lossy.toDoubles(), within(want.get("atol").asDouble()));
    } else {
      assertThat(DigestUtils.sha256Hex(got.toBytes())).isEqualTo(want.get("sha256").asText());
    }
  }

  @Test
  void pixelsThatLookLikeASafetensorsHeaderAreStillPixels() throws IOException {
    byte[] pixels = {'{', '"', '}', ' '};
    HeapTensor image = new HeapTensor(new TensorType(DType.UINT8, Shape.of(2, 2, 1)), pixels);
    Path file =
        Files.write(folder.resolve("a"), ImageEncoder.encode(image, ImageEncoding.TIFF, 75));
    assertThat(first(loaded(file, Map.of("mode", "L"))).toBytes()).isEqualTo(pixels);
  }

  @Test
  void theReaderNamesAFormatThatItRefuses() throws IOException {
    Path file = Files.write(folder.resolve("photo.jpg"), sampleBytes("refused/HEIC"));
    assertThatThrownBy(() -> first(loaded(file, Map.of())))
        .hasStackTraceContaining("photo.jpg: HEIC images cannot be read");
  }

  @Test
  void theDefaultModeWarnsOnceThatAMeasurementLosesItsRange() throws IOException {
    Path depths = sample("deep-1.png");
    Path heights = sample("float32.tiff");
    assertThat(warnings(loaded(depths, Map.of()), decoded(heights, "")))
        .singleElement()
        .asString()
        .contains("deep-1.png", "uint16", "'unchanged'");
    assertThat(warnings(decoded(heights, ""), loaded(depths, Map.of())))
        .singleElement()
        .asString()
        .contains("tensor_decode_image", "float32", "'unchanged'");
  }

  @Test
  void aChosenModeAndOrdinaryPicturesGiveNoWarning() throws IOException {
    Path depths = sample("deep-1.png");
    assertThat(
            warnings(
                loaded(depths, Map.of("mode", "RGB")),
                decoded(depths, ", 'RGB'"),
                decoded(sample("deep-3.png"), ""),
                decoded(sample("L.png"), "")))
        .isEmpty();
  }

  /** Runs the queries as a new JVM would, and returns the lines that the decoder logs. */
  private static List<String> warnings(Dataset<?>... queries) {
    StringWriter log = new StringWriter();
    Appender appender = WriterAppender.newBuilder().setName("images").setTarget(log).build();
    appender.start();
    LoggerConfig logger = new LoggerConfig(Images.class.getName(), Level.WARN, false);
    logger.addAppender(appender, null, null);
    LoggerContext logging = LoggerContext.getContext(false);
    logging.getConfiguration().addLogger(logger.getName(), logger);
    logging.updateLoggers();
    Images.WARNED_OF_LOST_RANGE.set(false);
    try {
      Stream.of(queries).forEach(Dataset::collectAsList);
    } finally {
      logging.getConfiguration().removeLogger(logger.getName());
      logging.updateLoggers();
    }
    return log.toString().lines().toList();
  }

  private Path sample(String name) throws IOException {
    return Files.write(folder.resolve(name), sampleBytes(name));
  }

  private Dataset<Row> loaded(Path file, Map<String, String> options) {
    return spark.read().format("tensor").options(options).load(file.toString()).select("tensor");
  }

  private Dataset<Row> decoded(Path file, String option) {
    return spark
        .read()
        .format("binaryFile")
        .load(file.toString())
        .selectExpr("tensor_decode_image(content" + option + ")");
  }

  private static Tensor first(Dataset<Row> images) {
    return Tensor.fromRow(images.collectAsList().get(0).getStruct(0));
  }

  private static byte[] sampleBytes(String name) throws IOException {
    Path samples =
        Path.of(
            System.getProperty("project.root", ".."),
            "gpu-core/src/test/resources/images/samples.zip");
    try (FileSystem zip = FileSystems.newFileSystem(samples)) {
      return Files.readAllBytes(zip.getPath(name));
    }
  }
}
