package io.sparktensor.spark.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.TestSpark;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;

/** Files that release 0.1.0 wrote, by released/make.py, open whole. */
class ReleasedFilesTest {
  private static final List<String> IDS = List.of("0", "1", "2");
  private static final List<String> LABELS = Arrays.asList("é0", "é1", null);

  // The dtype, the shape, and the little-endian bytes of each row.
  private static final List<String> ID_TENSORS =
      List.of(
          "int64 [] 0000000000000000", "int64 [] 0100000000000000", "int64 [] 0200000000000000");
  private static final List<String> GRIDS =
      List.of(
          "int16 [2, 2] 0000010002000000",
          "int16 [2, 2] 010001000200FFFF",
          "int16 [2, 2] 020001000200FEFF");
  private static final List<String> MASKS =
      List.of("bool [3] 010100", "bool [3] 000100", "bool [3] 000101");

  /** 0.5, 1.5 and 2.5, each before -256. */
  private static final List<String> HALVES =
      List.of("bfloat16 [2] 003F80C3", "bfloat16 [2] C03F80C3", "bfloat16 [2] 204080C3");

  private static final List<String> GAPS = Arrays.asList(HALVES.get(0), null, HALVES.get(2));
  private static final List<String> RAGGED =
      Arrays.asList("float32 [1] 00000000", null, "float32 [3] 000000000000803F00000040");

  private final SparkSession spark = TestSpark.on("jvm");

  private Dataset<Row> open(String source, String name) throws URISyntaxException {
    String file = getClass().getResource("/released/0.1.0/" + name).toURI().getPath();
    return spark.read().format(source).load(file);
  }

  private static List<String> values(Dataset<Row> rows, String column) {
    String text =
        rows.schema().apply(column).dataType() instanceof StructType
            ? "concat(%1$s.dtype, ' ', string(%1$s.shape), ' ', hex(%1$s.data))"
            : "string(%s)";
    return rows.selectExpr(text.formatted(column)).collectAsList().stream()
        .map(row -> row.getString(0))
        .toList();
  }

  private static List<List<String>> columns(Dataset<Row> rows, String... names) {
    assertThat(rows.columns()).containsExactly(names);
    return Arrays.stream(names).map(name -> values(rows, name)).toList();
  }

  private static List<List<String>> arrays(Dataset<Row> rows, String... names) {
    assertThat(values(rows, "name")).containsOnly(names);
    return Arrays.stream(names)
        .map(name -> values(rows.where(rows.col("name").equalTo(name)), "tensor"))
        .toList();
  }

  @Test
  void arrow() throws URISyntaxException {
    assertThat(columns(open("tensor", "fixed.arrow"), "id", "label", "grid", "mask", "gaps"))
        .containsExactly(IDS, LABELS, GRIDS, MASKS, GAPS);
    assertThat(columns(open("tensor", "ragged.arrow"), "id", "ragged", "ragged_half"))
        .containsExactly(
            IDS, RAGGED, Arrays.asList(null, "bfloat16 [1] 803F", "bfloat16 [2] 803F0040"));
  }

  @Test
  void filesOfArrays() throws URISyntaxException {
    assertThat(arrays(open("tensor", "grid.npy"), "grid")).containsExactly(GRIDS);
    assertThat(arrays(open("tensor", "arrays.npz"), "id", "grid", "mask"))
        .containsExactly(ID_TENSORS, GRIDS, MASKS);
    assertThat(arrays(open("tensor", "arrays.safetensors"), "id", "grid", "half"))
        .containsExactly(ID_TENSORS, GRIDS, HALVES);
  }

  @Test
  void zarr() throws URISyntaxException {
    assertThat(arrays(open("tensor", "arrays.zarr"), "id", "grid", "mask"))
        .containsExactly(ID_TENSORS, GRIDS, MASKS);
  }

  @Test
  void parquetByEitherReader() throws URISyntaxException {
    for (String source : List.of("tensor", "parquet")) {
      Dataset<Row> rows = open(source, "table.parquet");
      assertThat(columns(rows, "id", "label", "grid", "gaps", "ragged"))
          .containsExactly(IDS, LABELS, GRIDS, GAPS, RAGGED);
      assertThat(values(rows.selectExpr("tensor_item(tensor_sum(ragged)) AS sum"), "sum"))
          .containsExactly("0.0", null, "3.0");
    }
  }
}
