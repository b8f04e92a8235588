package io.sparktensor.gpu.search;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.DeviceSearch;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.testing.Jvms;
import io.sparktensor.gpu.testing.SearchCase;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SearchTest {
  private static final int ROUNDS = Integer.getInteger("search.rounds", 1);
  private static final List<DType> DTYPES =
      List.of(
          DType.FLOAT32,
          DType.FLOAT16,
          DType.BFLOAT16,
          DType.FLOAT64,
          DType.INT8,
          DType.UINT8,
          DType.INT32);

  private static Stream<SearchCase> cases(int rounds) {
    Random random = new Random(14);
    List<SearchCase> cases = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      for (Measure measure : Measure.values()) {
        for (SearchCase.Spread spread : SearchCase.Spread.values()) {
          for (DType dtype :
              measure == Measure.HAMMING
                  ? List.of(DType.UINT8)
                  : List.of(DType.FLOAT32, DTYPES.get(1 + cases.size() / 2 % 6))) {
            Criteria criteria =
                Criteria.of(
                    measure,
                    1 + random.nextInt(random.nextBoolean() ? 4 : 40),
                    null,
                    random.nextInt(4) == 0);
            cases.add(
                SearchCase.of(
                    random,
                    criteria,
                    dtype,
                    spread,
                    1 + random.nextInt(70),
                    1 + random.nextInt(40),
                    1 + random.nextInt(400),
                    random.nextInt(3) == 0 ? 5 : 1));
          }
        }
      }
    }
    return cases.stream();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void everyDeviceFindsTheNaiveMatchesAndTheSameBitsInAnyBlocks(String device) {
    cases(ROUNDS)
        .forEach(
            each -> {
              List<List<Matches.Match>> found = each.search(TestDevices.context(device), 150);
              each.check(found);
              assertThat(found).isEqualTo(each.search(TestDevices.context("jvm"), 37));
            });
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void tiesFallToTheSmallerTieAndTheThresholdIsInclusive(String device) {
    for (Measure measure : Measure.values()) {
      // Sums of these integers are exact in any order.
      SearchCase all =
          SearchCase.of(
              new Random(3),
              Criteria.of(measure, 200, null, false),
              DType.INT8,
              SearchCase.Spread.DUPLICATES,
              9,
              3,
              300,
              1);
      double threshold =
          measure.convert(all.search(TestDevices.context("jvm"), 300).get(0).get(120).merit());
      Double bound = measure == Measure.COSINE ? null : (Double) threshold;
      SearchCase some =
          new SearchCase(
              Criteria.of(measure, measure == Measure.COSINE ? 300 : 200, bound, false),
              DType.INT8,
              all.queries(),
              all.stored(),
              1);

      List<Matches.Match> found = some.search(TestDevices.context(device), 100).get(0);

      assertThat(found)
          .hasSizeGreaterThan(120)
          .isSortedAccordingTo(
              Comparator.comparingDouble((Matches.Match match) -> -match.merit())
                  .thenComparingLong(Matches.Match::tie));
      if (bound != null) {
        assertThat(found).isEqualTo(some.naive(0));
      }
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void manyQueriesTakeTurnsOnTheDevice(String device) {
    SearchCase many =
        SearchCase.of(
            new Random(5),
            Criteria.of(Measure.L2, 3, null, true),
            DType.FLOAT32,
            SearchCase.Spread.RANDOM,
            200,
            700,
            300,
            3);
    Context context = TestDevices.context(device);
    Devices.limit(new Limits(Limits.AUTO, 3 << 20));
    try {
      many.check(many.search(context, 200));
    } finally {
      Devices.limit(new Limits(Limits.AUTO, Limits.AUTO));
    }
    assertThat(Devices.leasedBytes()).isZero();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void aVectorsCosineWithItselfIsOne(String device) {
    Criteria ones = Criteria.of(Measure.COSINE, 2, 1.0, false);
    for (DType dtype : List.of(DType.FLOAT32, DType.FLOAT64)) {
      List<double[]> vectors =
          SearchCase.of(new Random(6), ones, dtype, SearchCase.Spread.RANDOM, 21, 1, 100, 1)
              .stored();

      assertThat(
              new SearchCase(ones, dtype, vectors, vectors, 1)
                  .search(TestDevices.context(device), 60))
          .hasSize(100)
          .allSatisfy(
              found -> assertThat(found).extracting(Matches.Match::merit).containsExactly(1.0));
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  @Tag("slow")
  void vectorsThatOnlyFloat16ConfusesChangeTheScreenButNotTheAnswer(String device) {
    for (Measure measure : List.of(Measure.COSINE, Measure.DOT, Measure.L2)) {
      SearchCase near =
          SearchCase.of(
              new Random(7),
              Criteria.of(measure, 3, null, false),
              DType.FLOAT32,
              SearchCase.Spread.NEAR,
              100,
              130,
              3000,
              1);
      near.check(near.search(TestDevices.context(device), 130));
    }
  }

  @Test
  void queriesLeaveASmallDeviceRoomForABlock() {
    Context context = TestDevices.context(Devices.OPENCL_AS_GPU);
    Devices.limit(new Limits(Limits.AUTO, 32 << 20));
    try {
      assertThat(DeviceSearch.queryBytes(context, 1)).isEqualTo(4 << 20);
    } finally {
      Devices.limit(Limits.DEFAULT);
    }
  }

  @Test
  void floatsTakeOverAfterWastefulHalvesAndThenGiveWay() {
    ScreenChoice choice = new ScreenChoice();
    int[] ranges = {0, 8000, 0, 0};
    choice.count(true, ranges, 50);
    assertThat(choice.wantsHalves()).isTrue();

    choice.count(true, ranges, 1000);
    int blocks = 0;
    for (; !choice.wantsHalves(); blocks++) {
      choice.count(false, ranges, 1000);
    }
    assertThat(blocks).isEqualTo(64);
  }

  @Test
  void theVectorApiFindsTheSame() throws Exception {
    ProcessBuilder command =
        Jvms.command(System.getProperty("java.class.path"), WithVectorApi.class);
    command.command().add(1, "--add-modules=jdk.incubator.vector");

    Jvms.Ended ended = Jvms.run(command);

    assertThat(ended.status()).as(ended.output()).isZero();
  }

  static final class WithVectorApi {
    private WithVectorApi() {}

    public static void main(String[] arguments) {
      assertThat(VectorPanels.isAvailable()).isTrue();
      cases(1).forEach(each -> each.check(each.search(Devices.select("jvm"), 150)));
    }
  }
}
