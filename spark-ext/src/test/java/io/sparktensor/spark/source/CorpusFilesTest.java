package io.sparktensor.spark.source;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.testing.Needs;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** The files that NumPy wrote, and those that must be refused. */
class CorpusFilesTest {
  private final Path files = Needs.corpus().resolve("files");

  @Test
  void numpyFilesReadAsExpected() throws IOException, NoSuchAlgorithmException {
    Map<String, JsonNode> cases = cases("(?i)(npy|npz|names)/.*\\.np[yz]");
    assertThat(cases).hasSizeGreaterThanOrEqualTo(22);
    for (Map.Entry<String, JsonNode> entry : cases.entrySet()) {
      DataFrameReader reader = TestSpark.on("jvm").read().format("tensor");
      for (Map.Entry<String, JsonNode> option : entry.getValue().path("options").properties()) {
        reader.option(option.getKey(), option.getValue().asText());
      }
      Path file = files.resolve(entry.getKey()).toAbsolutePath().normalize();
      List<Row> rows = reader.load(file.toString()).collectAsList();

      JsonNode expected = entry.getValue().get("rows");
      assertThat(rows).as(entry.getKey()).hasSize(expected.size());
      for (int position = 0; position < rows.size(); position++) {
        Row row = rows.get(position);
        JsonNode want = expected.get(position);
        Tensor tensor = Tensor.fromRow(row.getAs("tensor"));
        byte[] digest = MessageDigest.getInstance("SHA-256").digest(tensor.toBytes());
        String stem = file.getFileName().toString().replaceFirst("\\..*", "");
        assertThat(
                List.of(
                    row.getString(0),
                    row.getString(1),
                    row.getLong(2),
                    tensor.dtype().toString(),
                    Arrays.toString(tensor.shape()).replace(" ", ""),
                    HexFormat.of().formatHex(digest)))
            .containsExactly(
                "file:" + file,
                want.path("name").asText(stem),
                want.path("index").asLong(0),
                want.get("dtype").asText(),
                want.get("shape").toString(),
                want.get("sha256").asText());
      }
    }
  }

  @Test
  void badFilesAreRefusedByName() throws IOException {
    Set<String> names = cases("refuse/.*").keySet();
    assertThat(names).hasSizeGreaterThanOrEqualTo(15);
    DataFrameReader reader = TestSpark.on("jvm").read().format("tensor");
    for (String name : names) {
      assertThat(Failures.messageOf(() -> reader.load(files.resolve(name).toString()).collect()))
          .contains(name + ": ");
    }
    reader.option("ignoreCorruptFiles", true);
    assertThat(
            reader
                .load(files.resolve("refuse").toString(), files.resolve("npy/v1.npy").toString())
                .collectAsList())
        .hasSize(3);
  }

  private Map<String, JsonNode> cases(String pattern) throws IOException {
    JsonNode all = new ObjectMapper().readTree(files.resolve("expected.json").toFile());
    return all.properties().stream()
        .filter(entry -> entry.getKey().matches(pattern))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
