package io.sparktensor.spark.source;

import static io.sparktensor.spark.format.NumpyFiles.npy;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadWarningsTest {
  @TempDir Path folder;
  private final SparkSession spark = TestSpark.on("jvm");
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private final Logger logger = (Logger) LogManager.getLogger(ReadWarnings.class);
  private final AbstractAppender appender =
      new AbstractAppender("warnings", null, null, true, Property.EMPTY_ARRAY) {
        @Override
        public void append(LogEvent event) {
          warnings.add(event.getMessage().getFormattedMessage());
        }
      };

  @BeforeEach
  void listen() throws IOException {
    appender.start();
    logger.addAppender(appender);
    logger.setLevel(Level.WARN);
    write("a.npy");
    write("b.npy");
  }

  @AfterEach
  void stopListening() {
    logger.removeAppender(appender);
  }

  @Test
  void eachReadWarnsOnceOfOptionsThatAreMisspeltOrForOtherFiles() {
    DataFrameReader reader = reader().option("verifyCheksum", false).option("mode", "L");
    Dataset<Row> rows = reader.load(folder.toString());
    rows.count();
    rows.collect();
    assertThat(warnings)
        .containsExactly(
            "options mode, verifyCheksum have no effect on a read of arrays; beside Spark's options"
                + " for files, it takes name, split, verifyChecksum, columns, tile, describe");

    reader().option("split", false).load(Tables.resource("tables/nan.parquet")).count();
    reader().option("splt", false).schema("index bigint").load(folder.toString()).count();
    assertThat(warnings).hasSize(3);
    assertThat(warnings.get(1)).startsWith("option split has no effect on a read of Parquet");
    assertThat(warnings.get(2)).startsWith("option splt has no effect");
  }

  @Test
  void optionsThatHaveAnEffectAreNotWarnedOf() throws IOException {
    // The first file is an array, but this one might be an image.
    write("c.png");
    reader()
        .option("SPLIT", false)
        .option("mode", "L")
        .option("pathGlobFilter", "*")
        .option("recursiveFileLookup", true)
        .option("ignoreCorruptFiles", true)
        .option("io.file.buffer.size", 8192)
        .load(folder.toString())
        .count();
    assertThat(warnings).isEmpty();
  }

  @Test
  void aStreamWarnsOnceForAllItsBatches() throws TimeoutException, StreamingQueryException {
    spark.conf().set("spark.sql.streaming.schemaInference", true);
    StreamingQuery query =
        spark
            .readStream()
            .format("tensor")
            .option("maxFilesPerTrigger", 1)
            .option("nmae", "a")
            .load(folder.toString())
            .writeStream()
            .format("noop")
            .trigger(Trigger.AvailableNow())
            .start();
    query.awaitTermination();
    assertThat(query.recentProgress()).hasSize(2);
    assertThat(warnings).singleElement().asString().startsWith("option nmae has no effect");
  }

  @Test
  void aPartitionThatTakesAColumnsNamePointsToTheOtherName() throws IOException {
    write("parts/name=cat/a.npy");
    reader().load(folder + "/parts").count();
    assertThat(warnings).singleElement().asString().contains("name=", "array_name");
  }

  private DataFrameReader reader() {
    return spark.read().format("tensor");
  }

  private void write(String name) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.write(folder.resolve(name), npy("|u1", false, new byte[] {1}, 1));
  }
}
