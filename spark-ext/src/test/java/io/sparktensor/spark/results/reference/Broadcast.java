package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.IntStream;

/** NumPy's broadcasting of operands to one shape. */
final class Broadcast {
  private Broadcast() {}

  /** Applies {@code operator} to the arguments {@code a} and {@code b}, cast to {@code dtype}. */
  static NaiveTensor pairs(Arguments arguments, DType dtype, BinaryOperator<Element> operator) {
    return map(
        dtype,
        List.of(operand(arguments.get("a"), dtype), operand(arguments.get("b"), dtype)),
        xs -> operator.apply(xs.get(0), xs.get(1)));
  }

  static NaiveTensor map(
      DType dtype, List<NaiveTensor> operands, Function<List<Element>, Element> operator) {
    return new NaiveTensor(
        dtype,
        shape(operands.stream().map(NaiveTensor::shape).toList()),
        index -> operator.apply(operands.stream().map(t -> get(t, index)).toList()));
  }

  /** Casts a value, but refuses a weak integer that the dtype cannot hold. */
  static NaiveTensor operand(Object value, DType dtype) {
    NaiveTensor t = Conversions.tensor(value);
    if (Promotion.isWeak(value) && !dtype.isFloat()) {
      Refusal.unless(
          t.elements().stream().allMatch(x -> x.whole().equals(x.cast(dtype).whole())),
          "the dtype cannot hold the number");
    }
    return t.cast(dtype);
  }

  static int[] shape(List<int[]> shapes) {
    int[] result = new int[shapes.stream().mapToInt(shape -> shape.length).max().orElseThrow()];
    Arrays.fill(result, 1);
    for (int[] shape : shapes) {
      for (int k = 0; k < shape.length; k++) {
        int axis = result.length - shape.length + k;
        if (result[axis] == 1) {
          result[axis] = shape[k];
        }
        Refusal.unless(shape[k] == 1 || shape[k] == result[axis], "the shapes do not broadcast");
      }
    }
    return result;
  }

  /** The element of {@code t} at an index of the broadcast shape. */
  static Element get(NaiveTensor t, int[] index) {
    int skipped = index.length - t.rank();
    return t.get(
        IntStream.range(0, t.rank()).map(k -> t.size(k) == 1 ? 0 : index[skipped + k]).toArray());
  }
}
