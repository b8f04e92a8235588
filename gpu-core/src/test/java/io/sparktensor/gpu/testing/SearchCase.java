package io.sparktensor.gpu.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.DeviceSearch;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.search.Criteria;
import io.sparktensor.gpu.search.Matches;
import io.sparktensor.gpu.search.Measure;
import io.sparktensor.gpu.search.Search;
import io.sparktensor.gpu.search.Vectors;
import io.sparktensor.gpu.search.VectorsBuilder;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Queries and stored vectors, and what a naive search in float64 finds. A vector's number gives its
 * key, its identity and its tie.
 */
public record SearchCase(
    Criteria criteria, DType dtype, List<double[]> queries, List<double[]> stored, int keys) {
  /** How the vectors lie. */
  public enum Spread {
    RANDOM,
    /** So close to three centres that float32 cannot rank them. */
    CLUSTERED,
    /** So close to them that float16 cannot. */
    NEAR,
    /** Few distinct ones, zero among them. */
    DUPLICATES,
    /** Norms from the dtype's smallest to its largest. */
    EXTREME,
    /** Each is nearer to all queries than the one before it. */
    APPROACHING
  }

  public static SearchCase of(
      Random random,
      Criteria criteria,
      DType dtype,
      Spread spread,
      int length,
      int queries,
      int stored,
      int keys) {
    double[][] centres = new double[3][];
    Arrays.setAll(centres, any -> random.doubles(length, -1, 1).toArray());
    IntFunction<double[]> vector =
        number -> {
          double[] centre = centres[random.nextInt(centres.length)];
          double scale =
              switch (spread) {
                case DUPLICATES -> random.nextInt(3);
                case EXTREME ->
                    Math.pow(
                        10,
                        random.nextDouble(-1, 1)
                                * (dtype == DType.FLOAT64 ? 90 : dtype == DType.FLOAT16 ? 4 : 38)
                            - (dtype == DType.FLOAT64 ? 0 : 2));
                default -> 1;
              };
          double[] values = new double[length];
          Arrays.setAll(
              values,
              i ->
                  rounded(
                      dtype,
                      scale
                          * switch (spread) {
                            case RANDOM, EXTREME -> random.nextDouble(-1, 1);
                            case CLUSTERED -> centre[i] + 1e-6 * random.nextGaussian();
                            case NEAR -> centre[i] + 2e-3 * random.nextGaussian();
                            case DUPLICATES -> centre[i];
                            case APPROACHING ->
                                centres[0][i] + random.nextDouble(-1, 1) / (number + 1);
                          }));
          return values;
        };
    return new SearchCase(
        criteria,
        dtype,
        IntStream.range(0, queries).mapToObj(vector).toList(),
        IntStream.range(0, stored).mapToObj(vector).toList(),
        keys);
  }

  private static double rounded(DType dtype, double value) {
    return dtype.isFloat()
        ? Elements.toDouble(dtype, Elements.floatBits(dtype, value))
        : Math.max(Elements.min(dtype), Math.min((long) (value * 100), Elements.max(dtype)));
  }

  private int key(int number, int count) {
    return number * keys / count;
  }

  private static long tie(int number) {
    return number * 0x9E3779B97F4A7C15L;
  }

  private Vectors block(List<double[]> all, int from, int to) {
    VectorsBuilder builder = new VectorsBuilder(criteria.measure(), 0, Long.MAX_VALUE);
    for (int number = from; number < to; number++) {
      double[] values = all.get(number);
      ByteBuffer data = ByteBuffer.allocate(values.length * dtype.bytes());
      for (double value : values) {
        long bits = dtype.isFloat() ? Elements.floatBits(dtype, value) : (long) value;
        IntStream.range(0, dtype.bytes()).forEach(at -> data.put((byte) (bits >> (8 * at))));
      }
      HeapTensor tensor =
          new HeapTensor(new TensorType(dtype, Shape.of(values.length)), data.array());
      assertThat(
              builder.tryAdd(
                  tensor,
                  new Vectors.Label(tie(number), number % 7, number),
                  new byte[key(number, all.size())]))
          .isTrue();
    }
    return builder.build();
  }

  /** Returns each query's matches, with the stored vectors in blocks of so many. */
  public List<List<Matches.Match>> search(Context context, int blockRows) {
    try (Search search =
        DeviceSearch.start(context, criteria, block(queries, 0, queries.size()), Metrics.NONE)) {
      for (int from = 0; from < stored.size(); from += blockRows) {
        search.offer(block(stored, from, Math.min(from + blockRows, stored.size())), false);
      }
      Matches matches = search.finish();
      return IntStream.range(0, queries.size()).mapToObj(matches::ranked).toList();
    }
  }

  /**
   * Checks matches against the naive ones. Its sums round in another order, so merits that differ
   * by no more than that may swap.
   */
  public void check(List<List<Matches.Match>> found) {
    for (int query = 0; query < queries.size(); query++) {
      List<Matches.Match> wanted = naive(query);
      List<Matches.Match> got = found.get(query);
      assertThat(got.stream().map(Matches.Match::place).distinct()).hasSameSizeAs(wanted);
      for (int rank = 0; rank < wanted.size(); rank++) {
        int place = (int) got.get(rank).place();
        double[] other = stored.get(place);
        double rounding =
            1e-14
                * (criteria.measure() == Measure.COSINE
                    ? 1
                    : criteria.measure() == Measure.DOT
                        ? norm(queries.get(query)) * norm(other)
                        : -wanted.get(rank).merit());
        assertThat(mayMatch(query, place)).isTrue();
        assertThat(got.get(rank).merit())
            .as("query %s, rank %s", query, rank)
            .isCloseTo(merit(queries.get(query), other), within(Math.abs(rounding)))
            .isCloseTo(wanted.get(rank).merit(), within(Math.abs(rounding)));
      }
    }
  }

  private boolean mayMatch(int query, int number) {
    return key(query, queries.size()) == key(number, stored.size())
        && !(criteria.distinct() && query % 7 == number % 7);
  }

  public List<Matches.Match> naive(int query) {
    return IntStream.range(0, stored.size())
        .filter(number -> mayMatch(query, number))
        .mapToObj(
            number ->
                new Matches.Match(
                    0 + merit(queries.get(query), stored.get(number)), tie(number), number))
        .filter(match -> match.merit() >= criteria.floor())
        .sorted(
            Comparator.comparingDouble((Matches.Match match) -> -match.merit())
                .thenComparingLong(Matches.Match::tie))
        .limit(criteria.k())
        .toList();
  }

  private double merit(double[] a, double[] b) {
    IntStream all = IntStream.range(0, a.length);
    return switch (criteria.measure()) {
      case DOT -> all.mapToDouble(i -> a[i] * b[i]).sum();
      case COSINE ->
          norm(a) * norm(b) == 0 ? 0 : all.mapToDouble(i -> a[i] * b[i]).sum() / norm(a) / norm(b);
      case L2 -> -norm(all.mapToDouble(i -> a[i] - b[i]).toArray());
      case HAMMING -> -all.map(i -> Integer.bitCount(((int) a[i] ^ (int) b[i]) & 255)).sum();
    };
  }

  private static double norm(double[] values) {
    return Math.sqrt(Arrays.stream(values).map(value -> value * value).sum());
  }
}
