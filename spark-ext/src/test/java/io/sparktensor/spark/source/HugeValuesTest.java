package io.sparktensor.spark.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.OwnJvm;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Small files whose values take hundreds of MiB, from {@code tables/make.py}. */
@Tag("slow")
class HugeValuesTest {
  private static final List<String> FILES = List.of("huge.arrows", "huge.parquet");
  private static final List<String> COLUMNS = List.of("binary", "string", "array", "tensor");

  @Test
  void aValueThatTheHeapCannotHoldIsRefusedByFileAndSize(@TempDir Path folder)
      throws IOException, InterruptedException {
    Path log = folder.resolve("log");
    Process job =
        OwnJvm.command(List.of("-Xmx1g", "-XX:+ExitOnOutOfMemoryError"), SmallHeapJob.class)
            .redirectOutput(log.toFile())
            .start();
    assertThat(job.waitFor()).as(Files.readString(log)).isZero();

    List<String> lines = Files.readAllLines(log).stream().filter(SmallHeapJob::printed).toList();
    for (String file : FILES) {
      for (String column : COLUMNS) {
        assertThat(lines)
            .filteredOn(line -> line.startsWith("> %s %s ".formatted(file, column)))
            .singleElement()
            .asString()
            .containsPattern("\\d{3,} MiB.* heap.* has \\d+ MiB")
            .contains(
                column.equals("tensor")
                    ? "a tensor takes 300 MiB"
                    : "/%s: column '%s': ".formatted(file, column));
      }
      assertThat(lines)
          .anyMatch(line -> line.matches("> %s binary .* 900 MiB.*".formatted(file)))
          .contains("> %s fits %s".formatted(file, 100 << 20), "> %s max 0".formatted(file));
    }
  }

  /** Runs in a JVM of its own, with a small heap. */
  static final class SmallHeapJob {
    private SmallHeapJob() {}

    static boolean printed(String line) {
      return line.startsWith("> ");
    }

    public static void main(String[] arguments) throws IOException {
      try (SparkSession spark = TestSpark.on("jvm")) {
        for (String file : FILES) {
          Dataset<Row> table =
              spark
                  .read()
                  .format("tensor")
                  .option("ignoreCorruptFiles", true)
                  .load(Tables.resource("tables/" + file));
          for (String column : COLUMNS) {
            print(file, column, Failures.messageOf(table.select(column)::collect));
          }
          print(file, "fits", table.selectExpr("length(fits)").head().get(0));
          // A kernel reads a tensor where it lies, outside the heap.
          print(
              file,
              "max",
              table.selectExpr("tensor_item(tensor_max(tensor), 'int')").head().get(0));
        }
      }
    }

    private static void print(String file, String query, Object result) {
      System.out.println("> %s %s %s".formatted(file, query, result));
    }
  }
}
