package io.sparktensor.spark.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.testing.TestSpark;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Appends to one folder that overlap in time. */
class IsolatedCommitterTest {
  private static CompletableFuture<Void> paused;
  private static CompletableFuture<Void> resumed;

  private final SparkSession spark = TestSpark.on("jvm");

  @TempDir File folder;

  /** Another job makes each partition folder just before this one would move it into place. */
  public static final class ContestedFileSystem extends RawLocalFileSystem {
    @Override
    public URI getUri() {
      return URI.create("contested:///");
    }

    @Override
    public boolean rename(Path from, Path to) throws IOException {
      if (to.getName().contains("=")) {
        create(new Path(to, "_other")).close();
      }
      return super.rename(from, to);
    }
  }

  /** Leaves a mark when it commits. */
  public static final class ChosenCommitter extends FileOutputCommitter {
    public ChosenCommitter(Path output, TaskAttemptContext context) throws IOException {
      super(output, context);
    }

    @Override
    public void commitJob(JobContext context) throws IOException {
      super.commitJob(context);
      Files.createFile(java.nio.file.Path.of(getOutputPath().toUri().getPath(), "_chosen"));
    }
  }

  private Dataset<Row> rows(int first, int end, int tasks) {
    return spark.range(first, end, 1, tasks).selectExpr("id", "id % 2 AS half");
  }

  private static DataFrameWriter<Row> append(Dataset<Row> rows) {
    return rows.write().format("tensor").mode("append").option("maxRecordsPerFile", 2);
  }

  private List<Long> ids() {
    return spark.read().format("tensor").load(folder.getPath()).collectAsList().stream()
        .map(row -> row.<Long>getAs("id"))
        .sorted()
        .toList();
  }

  private static List<Long> range(int first, int end) {
    return LongStream.range(first, end).boxed().toList();
  }

  /**
   * Appends rows 0 to 19 in two tasks, and pauses at row 17 for the whole of an append of rows 20
   * to 29. With one core to spare, that can start only when the first task has committed.
   */
  private CompletableFuture<Void> overlappingAppends(boolean firstFails) throws Exception {
    paused = new CompletableFuture<>();
    resumed = new CompletableFuture<>();
    FilterFunction<Row> pauses =
        row -> {
          if (row.getLong(0) == 17) {
            paused.complete(null);
            resumed.get(1, TimeUnit.MINUTES);
            if (firstFails) {
              throw new IllegalStateException("row 17 fails");
            }
          }
          return true;
        };
    CompletableFuture<Void> first =
        CompletableFuture.runAsync(
            () -> append(rows(0, 20, 2).filter(pauses)).save(folder.getPath()));
    try {
      paused.get(1, TimeUnit.MINUTES);
      append(rows(20, 30, 1)).save(folder.getPath());
    } finally {
      resumed.complete(null);
    }
    return first;
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void bothAppendsKeepEveryRow(int algorithm) throws Exception {
    spark.conf().set(FileOutputCommitter.FILEOUTPUTCOMMITTER_ALGORITHM_VERSION, algorithm);

    overlappingAppends(/* firstFails= */ false).get();

    assertThat(ids()).isEqualTo(range(0, 30));
    assertThat(folder.list((parent, name) -> name.startsWith("_"))).containsExactly("_SUCCESS");
  }

  @Test
  void anAppendThatFailsAddsNoRowThroughTheOther() throws Exception {
    assertThatThrownBy(overlappingAppends(/* firstFails= */ true)::get)
        .hasRootCauseMessage("row 17 fails");

    assertThat(ids()).isEqualTo(range(20, 30));
    assertThat(folder.list((parent, name) -> name.startsWith("_"))).containsExactly("_SUCCESS");
  }

  @Test
  void aPartitionThatAnotherJobMakesAtTheSameTimeIsShared() {
    append(rows(0, 8, 2))
        .partitionBy("half")
        .option("fs.contested.impl", ContestedFileSystem.class.getName())
        .save("contested:" + folder);

    assertThat(new File(folder, "half=0").listFiles(File::isDirectory)).isEmpty();
    assertThat(ids()).isEqualTo(range(0, 8));
  }

  @Test
  void aDynamicOverwriteReplacesOnlyItsPartitions() {
    append(rows(0, 4, 2)).partitionBy("half").save(folder.getPath());
    append(rows(4, 5, 1))
        .partitionBy("half")
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .save(folder.getPath());

    assertThat(ids()).containsExactly(1L, 3L, 4L);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spark.sql.sources.outputCommitterClass",
        "mapreduce.outputcommitter.named.classname"
      })
  void aCommitterThatTheUserChoseStays(String key) {
    spark.conf().set(key, ChosenCommitter.class.getName());
    if (key.contains("named")) {
      spark
          .conf()
          .set(
              "mapreduce.outputcommitter.factory.class",
              "org.apache.hadoop.mapreduce.lib.output.NamedCommitterFactory");
    }

    append(rows(0, 4, 2)).save(folder.getPath());

    assertThat(new File(folder, "_chosen")).exists();
    assertThat(ids()).isEqualTo(range(0, 4));
  }
}
