package io.sparktensor.spark.results;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.testing.Needs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One line of a file of cases in the corpus's format. Without {@code expected}, an error. */
record CorpusCase(
    String name,
    String sql,
    Map<String, NaiveTensor> inputs,
    @Nullable NaiveTensor expected,
    double rtol,
    double atol) {

  /** The project's own cases, a resource that {@code make.py} beside it writes. */
  static final String FURTHER = "further.jsonl";

  /** PyTorch's resizes, a resource that {@code make_resize.py} beside it writes. */
  static final String RESIZE = "resize.jsonl";

  /** Reads one of those resources, or a file in the corpus's {@code ops} folder. */
  static List<CorpusCase> read(String file) throws IOException {
    ObjectMapper mapper = new ObjectMapper();
    List<CorpusCase> cases = new ArrayList<>();
    for (String line : lines(file)) {
      JsonNode json = mapper.readTree(line);
      Map<String, NaiveTensor> inputs = new TreeMap<>();
      json.path("inputs").properties().forEach(e -> inputs.put(e.getKey(), tensor(e.getValue())));
      cases.add(
          new CorpusCase(
              json.get("name").asText(),
              json.get("sql").asText(),
              inputs,
              json.path("error").asBoolean() ? null : tensor(json.get("expect")),
              json.get("rtol").asDouble(),
              json.get("atol").asDouble()));
    }
    return cases;
  }

  private static List<String> lines(String file) throws IOException {
    if (!file.equals(FURTHER) && !file.equals(RESIZE)) {
      return Files.readAllLines(Needs.corpus().resolve("ops").resolve(file));
    }
    try (InputStream resource = CorpusCase.class.getResourceAsStream("/cases/" + file)) {
      return new String(resource.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
    }
  }

  private static NaiveTensor tensor(JsonNode json) {
    JsonNode shape = json.get("shape");
    return NaiveTensor.ofBytes(
        DType.of(json.get("dtype").asText()),
        IntStream.range(0, shape.size()).map(axis -> shape.get(axis).asInt()).toArray(),
        Base64.getDecoder().decode(json.get("data").asText()));
  }

  /** The corpus's rule: integers are equal, floats are close, and NaN equals NaN. */
  boolean agree(Element expect, Element got) {
    if (!expect.dtype().isFloat()) {
      return expect.bits() == got.bits();
    }
    if (!Double.isFinite(expect.low())) {
      return Double.compare(expect.low(), got.low()) == 0;
    }
    double tolerance = atol + rtol * Math.abs(expect.low());
    // Only the reference gives a range; for a result, low and high are the same.
    return got.low() - expect.low() <= tolerance && expect.low() - got.high() <= tolerance;
  }
}
