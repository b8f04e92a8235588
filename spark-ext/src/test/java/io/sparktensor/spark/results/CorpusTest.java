package io.sparktensor.spark.results;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.testing.TestSpark;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The cases that NumPy, ONNX and PyTorch answered, through Spark SQL. {@code
 * -Dcorpus.devices=gpu,jvm} picks devices, {@code -Dcorpus.files=more.jsonl} files, and {@code
 * -Dcorpus.match=sin|cos} cases.
 */
class CorpusTest {
  private static final int COLUMNS = 12;
  private static final int MANY = 12;
  private static final Pattern INPUT = Pattern.compile("\\b[abc]\\b(?!'| =>)");

  static Stream<Arguments> filesAndDevices() {
    String files =
        System.getProperty(
            "corpus.files", "core.jsonl,more.jsonl,wider.jsonl," + CorpusCase.FURTHER);
    return Stream.of(files.split(","))
        .flatMap(file -> Stream.of(devices(file)).map(device -> Arguments.of(file, device)));
  }

  /** The further cases are sized to reach the GPU's schedules. */
  private static String[] devices(String file) {
    String openCl = file.equals(CorpusCase.FURTHER) ? Devices.OPENCL_AS_GPU : "opencl";
    return System.getProperty("corpus.devices", openCl + ",jvm").split(",");
  }

  @ParameterizedTest
  @MethodSource("filesAndDevices")
  void everyCaseGivesItsAnswer(String file, String device) throws Exception {
    Pattern chosen = Pattern.compile(System.getProperty("corpus.match", ""));
    check(
        CorpusCase.read(file).stream().filter(each -> chosen.matcher(each.sql()).find()).toList(),
        TestSpark.on(device),
        device.contains("opencl"));
  }

  static void check(List<CorpusCase> cases, SparkSession spark, boolean slowBuilds)
      throws InterruptedException {
    Checks checks = new Checks();
    List<CorpusCase> answered = cases.stream().filter(each -> each.expected() != null).toList();
    // PoCL takes half a second for any program, so there cases are the columns of one row, unless
    // many have one expression. Those are the rows of one batch.

    Map<String, Long> uses =
        answered.stream().collect(groupingBy(CorpusCase::sql, Collectors.counting()));
    Predicate<CorpusCase> asColumn =
        each -> slowBuilds && !each.inputs().isEmpty() && uses.get(each.sql()) < MANY;
    List<CorpusCase> columns = answered.stream().filter(asColumn).toList();
    for (int from = 0; from < columns.size(); from += COLUMNS) {
      List<CorpusCase> some = columns.subList(from, Math.min(from + COLUMNS, columns.size()));
      checks.add(
          some.stream().map(CorpusCase::name).toList().toString(),
          () -> assertColumns(spark, some));
    }
    answered.stream()
        .filter(asColumn.negate())
        .collect(groupingBy(CorpusCase::sql, LinkedHashMap::new, toList()))
        .forEach((sql, group) -> checks.add(sql, () -> assertAnswers(spark, group)));
    for (CorpusCase each : cases) {
      if (each.expected() == null) {
        checks.add(each.name() + ": " + each.sql(), () -> assertError(spark, each));
      }
    }
    checks.run();
  }

  private static void assertAnswers(SparkSession spark, List<CorpusCase> cases) {
    Query query = query(cases);
    // An expression of literals alone may be folded while planning, and then no device runs.
    List<Row> results =
        cases.get(0).inputs().isEmpty() ? query.on(spark).collectAsList() : query.collect(spark);
    assertAgree(cases, results.stream().map(row -> row.getStruct(0)).toList());
  }

  private static void assertColumns(SparkSession spark, List<CorpusCase> cases) {
    List<String> fields = new ArrayList<>();
    List<Object> cells = new ArrayList<>();
    List<String> expressions = new ArrayList<>();
    for (CorpusCase each : cases) {
      int number = expressions.size();
      each.inputs()
          .forEach(
              (name, input) -> {
                fields.add(name + number + " TENSOR");
                cells.add(input.toRow());
              });
      expressions.add(
          INPUT.matcher(each.sql()).replaceAll(name -> name.group() + number)
              + " AS result"
              + number);
    }
    Row row =
        Query.collect(
                Query.table(
                        spark,
                        Query.schema(String.join(", ", fields)),
                        List.of(RowFactory.create(cells.toArray())),
                        1)
                    .selectExpr(expressions.toArray(String[]::new)))
            .get(0);
    assertAgree(cases, IntStream.range(0, row.size()).mapToObj(row::getStruct).toList());
  }

  private static void assertAgree(List<CorpusCase> cases, List<Row> results) {
    assertThat(results).hasSameSizeAs(cases);
    List<String> mismatches = new ArrayList<>();
    for (int i = 0; i < cases.size(); i++) {
      CorpusCase each = cases.get(i);
      each.expected()
          .mismatch(NaiveTensor.ofRow(results.get(i)), each::agree)
          .ifPresent(mismatch -> mismatches.add(each.name() + ": " + mismatch));
    }
    assertThat(mismatches).isEmpty();
  }

  private static void assertError(SparkSession spark, CorpusCase each) {
    String message = query(List.of(each)).error(spark);
    assertThat(message).containsPattern("^tensor\\w*: \\S");
    assertThat(each.sql()).contains(message.substring(0, message.indexOf(':')) + "(");
  }

  private static Query query(List<CorpusCase> cases) {
    return new Query(
        cases.get(0).sql(),
        Query.schema("a TENSOR, b TENSOR, c TENSOR"),
        cases.stream().map(CorpusTest::row).toList());
  }

  private static Row row(CorpusCase each) {
    return RowFactory.create(
        Stream.of("a", "b", "c")
            .map(each.inputs()::get)
            .map(input -> input == null ? null : input.toRow())
            .toArray());
  }
}
