package io.sparktensor.spark.results;

import static io.sparktensor.spark.results.Move.one;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Steps that scan, sort, count or multiply whole lanes. */
final class LaneMoves {
  static final List<Move> ALL =
      List.of(
          one((dice, t) -> Call.of("tensor_cumsum").with("axis", dice.axis(t.rank()))),
          one((dice, t) -> along("tensor_softmax", dice, t)),
          one((dice, t) -> along("tensor_l2_normalize", dice, t)),
          one(LaneMoves::quantile),
          one((dice, t) -> Call.of("tensor_bincount").with("length", dice.size(0, 20))),
          one((dice, t) -> top("tensor_topk.values", dice, t)),
          one((dice, t) -> top("tensor_topk.indices", dice, t)),
          one(LaneMoves::weightedCount),
          one((dice, t) -> along("tensor_sort", dice, t)),
          one((dice, t) -> along("tensor_argsort", dice, t)),
          LaneMoves::search,
          one((dice, t) -> along("tensor_diff", dice, t).maybe(dice, "n", dice.size(0, 6))),
          one((dice, t) -> Call.of("tensor_gradient").with("axis", dice.axis(t.rank()))),
          one((dice, t) -> along("tensor_packbits", dice, t)),
          (dice, t) ->
              List.of(
                  Call.of("tensor_cast").with("dtype", "uint8"),
                  along("tensor_unpackbits", dice, t)),
          one(LaneMoves::matmul),
          one((dice, t) -> similarity("tensor_cosine_similarity", dice, t)),
          one((dice, t) -> similarity("tensor_l2_distance", dice, t)));

  private LaneMoves() {}

  private static Call along(String function, Dice dice, NaiveTensor t) {
    return Call.of(function).maybe(dice, "axis", dice.axis(t.rank()));
  }

  private static Call weightedCount(Dice dice, NaiveTensor t) {
    DType bins =
        dice.oneOf(List.of(DType.BOOL, DType.INT8, DType.UINT16, DType.INT64, DType.UINT64));
    return Call.of("tensor_bincount")
        .with("t", dice.tensor(bins, t.shape()))
        .with("length", dice.size(0, 12))
        .with("weights", Call.PREVIOUS);
  }

  /** The result so far is either sorted and searched, or searched for. */
  private static List<Call> search(Dice dice, NaiveTensor t) {
    Call search =
        Call.of("tensor_searchsorted").maybe(dice, "side", dice.oneOf(List.of("left", "right")));
    if (dice.gives("values")) {
      search.with("values", dice.tensor(partner(dice, t), dice.shape(dice.family().nextInt(3))));
      return List.of(Call.of("tensor_reshape").with("shape", -1), Call.of("tensor_sort"), search);
    }
    Object sorted = Call.of("tensor_sort").answer(dice.tensor(partner(dice, t), dice.shape(1)));
    return List.of(search.with("sorted", sorted).with("values", Call.PREVIOUS));
  }

  private static Call quantile(Dice dice, NaiveTensor t) {
    double[] shares =
        IntStream.range(0, dice.size(1, 3))
            .mapToDouble(
                i -> dice.size(0, 2) == 0 ? dice.size(0, 100) / 100.0 : dice.size(0, 4) / 4.0)
            .toArray();
    Call call = Call.of("tensor_quantile").with("q", dice.gives("q") ? shares : shares[0]);
    return call.maybe(dice, "skip_nan", dice.family().nextInt(4) > 0).someAxes(dice, t);
  }

  private static Call top(String function, Dice dice, NaiveTensor t) {
    return Call.of(function)
        .with("k", dice.size(0, dice.family().nextBoolean() ? 4 : 40))
        .maybe(dice, "axis", dice.axis(t.rank()))
        .maybe(dice, "largest", dice.family().nextBoolean());
  }

  private static Call matmul(Dice dice, NaiveTensor t) {
    boolean onTheLeft = dice.gives("a");
    int inner = t.rank() == 0 ? 1 : t.size(onTheLeft && t.rank() > 1 ? -2 : -1);
    int[] shape = {inner};
    if (dice.family().nextInt(4) > 0) {
      int outer = dice.size(1, t.rank() <= 2 ? 20 : 3);
      int[] batch = dice.broadcastable(Arrays.copyOf(t.shape(), Math.max(t.rank() - 2, 0)));
      IntStream matrix = onTheLeft ? IntStream.of(outer, inner) : IntStream.of(inner, outer);
      shape =
          IntStream.concat(Arrays.stream(batch).skip(Math.max(batch.length - 6, 0)), matrix)
              .toArray();
    }
    return Call.of("tensor_matmul").eitherSide(dice, dice.tensor(partner(dice, t), shape));
  }

  private static Call similarity(String function, Dice dice, NaiveTensor t) {
    NaiveTensor other = dice.tensor(partner(dice, t), dice.broadcastable(t.shape()));
    return Call.of(function).eitherSide(dice, other).maybe(dice, "axis", dice.axis(t.rank()));
  }

  private static DType partner(Dice dice, NaiveTensor t) {
    return dice.family().nextBoolean() ? t.dtype() : dice.dtype();
  }
}
