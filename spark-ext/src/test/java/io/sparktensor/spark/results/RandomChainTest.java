package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.testing.TestSpark;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random chains of functions agree with the naive reference. {@code -Dchains=N} runs more of them,
 * {@code -Dchains.first=N} starts at a later one, and {@code -Dchains.devices=jvm} picks devices.
 */
class RandomChainTest {
  private static final int FIRST = Integer.getInteger("chains.first", 0);
  private static final int COUNT = Integer.getInteger("chains", Moves.ALL.size());

  static String[] devices() {
    return System.getProperty("chains.devices", "opencl,jvm," + Devices.OPENCL_AS_GPU).split(",");
  }

  @ParameterizedTest
  @MethodSource("devices")
  @Tag("slow")
  void raggedBatchesAgreeWithTheReference(String device) throws Exception {
    check(TestSpark.on(device), numbers(device), false);
  }

  @ParameterizedTest
  @MethodSource("devices")
  @Tag("slow")
  void programsWithSizesAsConstantsAgreeWithTheReference(String device) throws Exception {
    SparkSession spark = TestSpark.on(device);
    spark.conf().set("spark.tensor.internal.specializeAfterBytes", 0);
    check(
        spark,
        numbers(device).map(number -> number + COUNT).filter(number -> number % 3 == 0),
        true);
  }

  @Test
  void theChainsReachEveryFunctionDtypeRankAndMode() {
    Set<String> seen = new HashSet<>();
    for (int number = 0; number < Moves.ALL.size(); number++) {
      for (Chain.Sample sample : Chain.number(number, false).samples()) {
        if (sample.expected() != null) {
          NaiveTensor input = sample.input();
          seen.addAll(List.of(input.dtype().toString(), "rank " + input.rank()));
          seen.add(input.count() == 0 ? "empty" : "not empty");
          Object dtype = input.dtype().toString();
          for (Call call : sample.calls()) {
            seen.add(call.function());
            boolean interpolates =
                call.function().equals("tensor_resize")
                    && !"nearest".equals(call.arguments().get("method"));
            seen.add(interpolates && "uint8".equals(dtype) ? "uint8 resize" : "");
            dtype = call.function().equals("tensor_cast") ? call.arguments().get("dtype") : null;
            Stream.of("mode", "longer", "skip_nan", "order", "ddof")
                .forEach(name -> seen.add(name + "=" + call.arguments().get(name)));
          }
        }
      }
    }
    assertThat(seen)
        .containsAll(Reference.functions())
        .containsAll(Stream.of(DType.values()).map(DType::toString).toList())
        .containsAll(IntStream.rangeClosed(0, 8).mapToObj(rank -> "rank " + rank).toList())
        .contains("mode=constant", "mode=edge", "mode=reflect", "mode=symmetric", "mode=wrap")
        .contains(
            "uint8 resize",
            "empty",
            "longer=trim",
            "longer=keep",
            "skip_nan=true",
            "order=F",
            "ddof=1");
  }

  /** PoCL takes seconds to build one chain's programs, so each of its two roles gets a sample. */
  private static IntStream numbers(String device) {
    if (!device.contains("opencl")) {
      return IntStream.range(FIRST, FIRST + COUNT);
    }
    int turn = device.equals(Devices.OPENCL_AS_GPU) ? 1 : 6;
    return IntStream.range(FIRST, FIRST + COUNT).filter(number -> number % 10 == turn);
  }

  private static void check(SparkSession spark, IntStream numbers, boolean uniform)
      throws InterruptedException {
    Checks checks = new Checks();
    for (int number : numbers.toArray()) {
      Chain chain = Chain.number(number, uniform);
      String name = "chain " + number + ": ";
      checks.add(name + chain.query().sql(), () -> assertAnswers(spark, chain));
      chain
          .refused()
          .ifPresent(
              query ->
                  checks.add(
                      name + query.sql() + " over " + describe(query.rows().get(0)),
                      () -> assertThat(query.error(spark)).containsPattern("^tensor\\w*: \\S")));
    }
    checks.run();
  }

  private static void assertAnswers(SparkSession spark, Chain chain) {
    Query query = chain.query();
    List<Row> results = query.collect(spark);
    assertThat(results).hasSameSizeAs(chain.samples());
    for (int i = 0; i < results.size(); i++) {
      NaiveTensor expected = chain.samples().get(i).expected();
      Row result = results.get(i).getStruct(0);
      String row = "row " + i + " " + describe(query.rows().get(i));
      assertThat(result == null).as("%s gives NULL", row).isEqualTo(expected == null);
      if (expected != null) {
        assertThat(expected.mismatch(NaiveTensor.ofRow(result))).as("%s", row).isEmpty();
      }
    }
  }

  private static String describe(Row row) {
    return Arrays.deepToString(
        IntStream.range(0, row.size())
            .mapToObj(row::get)
            .map(
                cell -> cell instanceof Row t ? t.get(0) + Arrays.toString((int[]) t.get(1)) : cell)
            .toArray());
  }
}
