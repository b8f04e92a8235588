package io.sparktensor.spark.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.image.ImageEncoder;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Queries whose JPEGs a GPU decodes, beside the same on the JVM. {@code -Djpeg.device=gpu} takes a
 * real one.
 */
class DeviceImagesTest {
  private static final String DEVICE = System.getProperty("jpeg.device", Devices.OPENCL_AS_GPU);
  private static final String DIGEST = "md5(tensor_to_bytes(tensor_flip(%s)))";

  @TempDir Path folder;

  @BeforeEach
  void writePictures() throws IOException {
    Random random = new Random(1);
    for (int picture = 0; picture < 6; picture++) {
      byte[] pixels = new byte[30 * (40 + picture % 2) * 3];
      random.nextBytes(pixels);
      HeapTensor image =
          new HeapTensor(new TensorType(DType.UINT8, Shape.of(30, 40 + picture % 2, 3)), pixels);
      Files.write(
          folder.resolve(picture + ".img"),
          ImageEncoder.encode(image, picture == 2 ? ImageEncoding.PNG : ImageEncoding.JPEG, 80));
    }
  }

  @AfterEach
  void nothingLeaks() {
    assertThat(Devices.leasedBytes()).isZero();
  }

  private Dataset<Row> assertAsOnJvm(Function<SparkSession, Dataset<Row>> query) {
    Dataset<Row> onDevice = query.apply(TestSpark.on(DEVICE));
    assertThat(Queries.rows(onDevice))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(Queries.rows(query.apply(TestSpark.on("jvm"))));
    return onDevice;
  }

  private Dataset<Row> images(SparkSession spark) {
    return spark.read().format("tensor").load(folder.toString());
  }

  private Dataset<Row> files(SparkSession spark) {
    return spark.read().format("binaryFile").load(folder.toString());
  }

  private static void assertDecoded(Dataset<Row> query, int onGpu, int onHost) {
    assertThat(List.of(Plans.metric(query, "gpuImages"), Plans.metric(query, "hostImages")))
        .containsExactly((long) onGpu, (long) onHost);
  }

  @Test
  void theReaderLeavesItsJpegsToTheOperator() {
    assertDecoded(
        assertAsOnJvm(spark -> images(spark).selectExpr("name", DIGEST.formatted("tensor"))), 5, 1);
    assertAsOnJvm(
        spark ->
            images(spark)
                .selectExpr(
                    "name", "md5(tensor.data)", "tensor.shape", DIGEST.formatted("tensor")));
    assertAsOnJvm(spark -> images(spark).selectExpr("md5(tensor_encode_npy(tensor))"));
  }

  @Test
  void decodedImagesAreAggregatedOnTheDevice() {
    String sum = "md5(tensor_to_bytes(tensor_sum_agg(tensor)))";
    assertAsOnJvm(
        spark -> images(spark).groupBy(functions.expr("tensor.shape[1]")).agg(functions.expr(sum)));
    assertAsOnJvm(
        spark ->
            files(spark)
                .selectExpr(
                    "path RLIKE '[135].img' AS wide", "tensor_decode_image(content) AS tensor")
                .groupBy("wide")
                .agg(functions.expr(sum)));
  }

  @Test
  void aShardsJpegsGoToTheDeviceToo(@TempDir Path shards) {
    files(TestSpark.on("jvm"))
        .selectExpr("content AS jpg")
        .write()
        .mode("overwrite")
        .format("tensor")
        .option("format", "webdataset")
        .save(shards.toString());
    assertDecoded(
        assertAsOnJvm(
            spark ->
                spark
                    .read()
                    .format("tensor")
                    .load(shards.toString())
                    .selectExpr("key", DIGEST.formatted("jpg"))),
        5,
        1);
    assertAsOnJvm(
        spark -> spark.read().format("tensor").load(shards.toString()).selectExpr("md5(jpg.data)"));
  }

  @Test
  void aDamagedFileIsNamedByTheReaderAndIsNullForALenientCall() throws IOException {
    byte[] sound = Files.readAllBytes(folder.resolve("0.img"));
    Files.write(
        folder.resolve("cut.img"),
        ByteBuffer.allocate(802).put(sound, 0, 800).putShort((short) 0xffd9).array());
    SparkSession spark = TestSpark.on(DEVICE);
    assertThat(
            Failures.messageOf(
                () -> images(spark).selectExpr("try_tensor(tensor_max(tensor))").collect()))
        .contains("cut.img: the JPEG image is damaged");
    assertThat(
            spark
                .read()
                .format("tensor")
                .option("ignoreCorruptFiles", true)
                .load(folder.toString())
                .selectExpr("tensor_max(tensor)")
                .collectAsList())
        .hasSize(6);
    assertDecoded(
        assertAsOnJvm(
            session ->
                files(session)
                    .selectExpr(
                        "path", DIGEST.formatted("try_tensor(tensor_decode_image(content))"))),
        5,
        2);
  }

  @Test
  void huggingFacesStructIsReadAndAPathAloneIsRefused() {
    String decode = "tensor_decode_image(image)";
    Function<String, Dataset<Row>> stored =
        bytes -> {
          Dataset<Row> rows =
              files(TestSpark.on(DEVICE))
                  .selectExpr(
                      "content",
                      "named_struct('bytes', %s, 'path', path) AS image".formatted(bytes));
          return rows.sparkSession().createDataFrame(rows.javaRDD(), rows.schema());
        };
    assertThat(
            Queries.rows(
                stored.apply("content").selectExpr(decode + " = tensor_decode_image(content)")))
        .hasSize(6)
        .containsOnly("true");
    assertThat(Failures.messageOf(() -> stored.apply("binary(NULL)").selectExpr(decode).collect()))
        .contains("tensor_decode_image: the row has no bytes, only the path 'file:");
    assertThat(Queries.rows(stored.apply("binary(NULL)").selectExpr("try_tensor(" + decode + ")")))
        .containsOnly("null");
  }
}
