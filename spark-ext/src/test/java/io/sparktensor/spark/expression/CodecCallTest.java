package io.sparktensor.spark.expression;

import static io.sparktensor.spark.testing.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CodecCallTest {
  @TempDir static Path folder;
  private static SparkSession spark;

  /** Row {@code id} holds the grey image [[id, 9]]; the last row holds NULL. */
  @BeforeAll
  static void writeImages() {
    spark = TestSpark.on("jvm");
    String path = folder.resolve("table").toString();
    spark
        .sql(
            "SELECT id, IF(id < 3, tensor_encode_image(tensor(array(array(id, 9)), 'uint8')), NULL) AS png FROM range(0, 4, 1, 1)")
        .write()
        .parquet(path);
    spark.read().parquet(path).createOrReplaceTempView("files");
  }

  private static void assertBatchedAndOnce(Dataset<Row> query, String function) {
    Plans.assertRanOn(query, "jvm");
    // A scan lists the filters above it, but does not run them. An operator computes a call once.
    List<String> operators =
        Plans.nodes(query).stream()
            .filter(node -> node.children().nonEmpty())
            .map(node -> node.nodeName() + node.expressions().mkString(" "))
            .toList();
    assertThat(operators).noneMatch(operator -> operator.contains("row by row"));
    assertThat(operators)
        .filteredOn(operator -> operator.contains(function + "("))
        .singleElement()
        .asString()
        .startsWith("TensorExec");
  }

  @Test
  void aDecodeFeedsTheOperatorAndRunsOnce() {
    Dataset<Row> query =
        spark.sql(
            """
            SELECT id, tensor_item(tensor_sum(t)), tensor_item(tensor_min(tensor_flip(t))), t.shape[2]
            FROM (SELECT id, tensor_decode_image(png) AS t FROM files)
            WHERE id < 9 AND tensor_item(tensor_min(t)) > 0""");
    assertThat(rows(query)).containsExactlyInAnyOrder("1 30.0 1.0 3", "2 33.0 2.0 3");
    assertBatchedAndOnce(query, "tensor_decode_image");
  }

  @Test
  void anEncodeTakesItsArgumentFromTheOperator() {
    Dataset<Row> query =
        spark.sql(
            """
            SELECT id, hex(substring(
              tensor_encode_npy(tensor_flip(tensor_decode_image(png, mode => 'l'))), 129)) AS data
            FROM files""");
    assertThat(rows(query)).containsExactlyInAnyOrder("0 0900", "1 0901", "2 0902", "3 null");
    assertBatchedAndOnce(query, "tensor_encode_npy");
    assertThat(Plans.tensorExecs(query)).hasSize(1);
  }

  @Test
  void aBadFileFailsOnlyTheQueryThatReachesIt() {
    String query =
        "SELECT tensor_item(tensor_sum(tensor_decode_image(IF(id = 2, X'00', png), 'L'))) FROM files WHERE id < 3";
    assertThat(rows(spark.sql(query + " LIMIT 2"))).containsExactly("9.0", "10.0");
    assertThatThrownBy(spark.sql(query)::collect)
        .hasMessageContaining("tensor_decode_image: not a");
  }

  @Test
  void aGuardedDecodeSeesOnlyItsRows() {
    assertThat(
            rows(
                spark.sql(
                    """
                    SELECT tensor_item(tensor_sum(IF(id = 1, tensor_decode_image(data, 'L'), NULL)))
                    FROM (SELECT id, IF(id = 1, png, X'00') AS data FROM files) WHERE id < 2""")))
        .containsExactlyInAnyOrder("null", "10.0");
  }

  @Test
  void modesMayBeColumnsAndNullGivesNull() {
    assertThat(
            rows(
                spark.sql(
                    """
                    SELECT id, tensor_decode_image(png, get(array('L', 'RGBA'), int(id))).shape[2],
                      tensor_decode_npy(NULL), tensor_encode_npy(NULL), tensor_encode_image(NULL)
                    FROM files WHERE id < 3""")))
        .containsExactlyInAnyOrder(
            "0 1 null null null", "1 4 null null null", "2 null null null null");
  }

  @Test
  void npyMayBeBigEndianAndInFortranOrder() {
    String header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
    String file =
        "934E554D50590100%02X00%s000100020003000400050006"
            .formatted(
                header.length(),
                HexFormat.of().formatHex(header.getBytes(StandardCharsets.US_ASCII)));
    assertThat(rows(spark.sql("SELECT tensor_to_string(tensor_decode_npy(X'" + file + "'))")))
        .containsExactly("int16[2, 3] [[1, 3, 5], [2, 4, 6]]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tensor_decode_image(png, 'BGR')      | tensor_decode_image: unknown mode 'BGR'
          tensor_encode_image(array(1), 'gif') | tensor_encode_image: unknown format 'gif'
          tensor_decode_npy(id)                | tensor_decode_npy: data must be BINARY
          tensor_sum(png)                      | tensor_decode_image
          """)
  void literalsAndTypesAreCheckedAtAnalysis(String call, String message) {
    assertThatThrownBy(() -> spark.sql("SELECT " + call + " FROM files"))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tensor_decode_image(substring(png, 1, 50)) | tensor_decode_image: the PNG image ends early
          tensor_decode_npy(png)                     | tensor_decode_npy: not a .npy file
          tensor_encode_image(array(array(id)))      | tensor_encode_image: png holds 1 to 4 bands
          """)
  void badValuesNameTheFunction(String call, String message) {
    assertThatThrownBy(() -> spark.sql("SELECT " + call + " FROM files").collectAsList())
        .hasStackTraceContaining(message);
  }

  @Test
  void aFolderOfImagesGivesARowEach() throws IOException {
    Path images = Files.createDirectory(folder.resolve("images"));
    Row one = spark.sql("SELECT png FROM files WHERE id = 1").first();
    Files.write(images.resolve("one.png"), one.<byte[]>getAs(0));
    SparkSession splitting = TestSpark.on("jvm");
    splitting.conf().set("spark.sql.files.maxPartitionBytes", 32);
    Dataset<Row> read = splitting.read().format("tensor").option("mode", "L").load(images + "");
    assertThat(rows(read.selectExpr("name", "index", "tensor_to_string(tensor)")))
        .containsExactly("one.png 0 uint8[1, 2, 1] [[[1], [9]]]");

    Files.write(images.resolve("cut.png"), Arrays.copyOf(one.<byte[]>getAs(0), 50));
    Dataset<Row> damaged = spark.read().format("tensor").load(images + "");
    assertThat(damaged.count()).isEqualTo(2);
    assertThatThrownBy(damaged::collectAsList)
        .hasStackTraceContaining("cut.png: the PNG image ends early");
  }
}
