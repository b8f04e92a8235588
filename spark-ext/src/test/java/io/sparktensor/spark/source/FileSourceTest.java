package io.sparktensor.spark.source;

import static io.sparktensor.spark.format.NumpyFiles.npy;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.format.NumpyFiles;
import io.sparktensor.spark.testing.OwnJvm;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What users expect of any of Spark's file sources, and files that are huge or many. */
class FileSourceTest {
  @TempDir Path folder;
  private final SparkSession spark = TestSpark.on("jvm");

  private void write(String name, int value) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.write(folder.resolve(name), npy("|u1", false, new byte[] {(byte) value, 1}, 1, 2));
  }

  private DataFrameReader reader() {
    return spark.read().format("tensor");
  }

  private static Dataset<Row> sums(Dataset<Row> tensors) {
    return tensors.selectExpr("tensor_item(tensor_sum(tensor), 'int')");
  }

  private static List<Integer> values(Dataset<Row> sums) {
    return sums.collectAsList().stream().map(row -> row.getInt(0)).sorted().toList();
  }

  @Test
  void globsFiltersAndRecursionPickFiles() throws IOException {
    write("a1.npy", 10);
    write("b1.npy", 20);
    write("deep/down/a2.npy", 30);
    Files.writeString(folder.resolve("notes.txt"), "not a tensor");
    assertThat(values(sums(reader().load(folder + "/a*")))).containsExactly(11);
    assertThat(values(sums(reader().option("pathGlobFilter", "*.npy").load(folder.toString()))))
        .containsExactly(11, 21);
    assertThat(
            values(
                sums(
                    reader()
                        .option("pathGlobFilter", "a*")
                        .option("recursiveFileLookup", true)
                        .load(folder.toString()))))
        .containsExactly(11, 31);
  }

  @Test
  void tryTensorHidesNoDamagedFile() throws IOException {
    spark
        .sql("SELECT id AS index, tensor(sequence(id, 50000)) AS tensor FROM range(0, 2, 1, 1)")
        .write()
        .format("tensor")
        .option("compression", "zstd")
        .save(folder + "/written");
    byte[] file =
        Files.readAllBytes(Path.of(URI.create(reader().load(folder + "/written").inputFiles()[0])));
    Arrays.fill(file, file.length / 4, file.length / 2, (byte) -1);
    Files.write(folder.resolve("a.arrow"), file);
    Dataset<Row> rows = reader().load(folder + "/a.arrow");
    for (String column :
        List.of(
            "try_tensor(tensor_sum(tensor))",
            "IF(index >= 0, try_tensor(tensor_sum(tensor)), NULL)",
            "try_tensor(tensor_sum(coalesce(tensor_flip(tensor), tensor(0))))")) {
      assertThat(Failures.messageOf(rows.selectExpr(column)::collect))
          .as(column)
          .contains("a.arrow");
    }
  }

  @Test
  void ignoreCorruptFilesHidesNoMistakeAndNoGoodArray() throws IOException {
    byte[] text = npy("{'descr': '<U1', 'fortran_order': False, 'shape': (1,), }", new byte[4]);
    Files.write(
        folder.resolve("a.npz"),
        NumpyFiles.npz(
            false, Map.of("classes.npy", text, "x.npy", npy("|u1", false, new byte[] {4, 5}, 2))));
    Supplier<DataFrameReader> lenient = () -> reader().option("ignoreCorruptFiles", true);
    assertThat(values(sums(lenient.get().load(folder.toString())))).containsExactly(4, 5);
    assertThat(
            Failures.messageOf(() -> lenient.get().option("mode", "rbg").load(folder.toString())))
        .contains("option mode", "rbg");
    assertThat(
            Failures.messageOf(
                () -> lenient.get().schema("image INT").load(folder.toString()).collect()))
        .contains("a.npz: ", "no column image");
  }

  @Test
  void aStreamReadsEachNewFileOnce() throws IOException, TimeoutException {
    write("in/first.npy", 10);
    spark.conf().set("spark.sql.streaming.schemaInference", true);
    StreamingQuery query =
        sums(spark.readStream().format("tensor").load(folder + "/in"))
            .writeStream()
            .format("memory")
            .queryName("arrived")
            .start();
    try {
      query.processAllAvailable();
      write("second.npy", 20);
      Files.move(folder.resolve("second.npy"), folder.resolve("in/second.npy"));
      query.processAllAvailable();
      assertThat(values(spark.table("arrived"))).containsExactly(11, 21);
    } finally {
      query.stop();
    }
  }

  @Test
  void smallFilesShareTasks() throws IOException {
    for (int file = 0; file < 20_000; file++) {
      write(file + ".npy", file % 2);
    }
    Row totals =
        reader()
            .load(folder.toString())
            .selectExpr(
                "spark_partition_id() AS task", "tensor_item(tensor_sum(tensor), 'int') AS total")
            .selectExpr("max(task) + 1", "sum(total)")
            .first();
    // Spark's own packing: a file counts as 4 MiB, and a task takes 128 MiB.
    assertThat(totals.getInt(0)).isLessThanOrEqualTo(625);
    assertThat(totals.getLong(1)).isEqualTo(30_000);
  }

  @Test
  @Tag("slow")
  void aFileOfFourGibIsReducedByManyTasksInAHeapOfOne() throws IOException, InterruptedException {
    int rows = 4100;
    long rowBytes = 1 << 20;
    byte[] header =
        npy(
            "{'descr': '<i8', 'fortran_order': False, 'shape': (%s, %s), }"
                .formatted(rows, rowBytes / Long.BYTES),
            new byte[0]);
    try (RandomAccessFile sparse =
        new RandomAccessFile(folder.resolve("large.npy").toFile(), "rw")) {
      sparse.write(header);
      for (int row = 0; row < rows; row++) {
        sparse.seek(header.length + row * (rowBytes + Long.BYTES));
        sparse.write(1 + row % 200);
      }
      sparse.setLength(header.length + rows * rowBytes);
    }
    Path log = folder.resolve("log");
    Process job =
        OwnJvm.command(
                List.of("-Xmx1g"), LargeFileJob.class, folder.resolve("large.npy").toString())
            .redirectOutput(log.toFile())
            .start();
    assertThat(job.waitFor()).as(Files.readString(log)).isZero();
    assertThat(Files.readString(log)).contains("4100 rows are right; several tasks: true");
  }

  /** Runs in a JVM of its own, with a small heap. */
  static final class LargeFileJob {
    private LargeFileJob() {}

    public static void main(String[] arguments) throws IOException {
      try (SparkSession spark = TestSpark.on("jvm")) {
        Row result =
            spark
                .read()
                .format("tensor")
                .load(arguments[0])
                .selectExpr(
                    "spark_partition_id() AS task",
                    "tensor_item(tensor_sum(tensor), 'int') = 1 + index % 200 AS agrees")
                .selectExpr("count_if(agrees)", "max(task) > 0")
                .first();
        System.out.println(result.get(0) + " rows are right; several tasks: " + result.get(1));
      }
    }
  }
}
