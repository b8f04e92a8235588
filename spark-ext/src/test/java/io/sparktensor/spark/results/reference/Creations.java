package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The functions that make a tensor from a few numbers. */
final class Creations {
  private Creations() {}

  static NaiveTensor arange(Arguments arguments) {
    Element start = arguments.tensor("start").get();
    Element stop = arguments.tensor("stop").get();
    Element step =
        arguments.has("step") ? arguments.tensor("step").get() : Element.ofBits(DType.INT64, 1);
    Refusal.unless(step.low() != 0, "the step is 0");
    if (start.dtype().isFloat() || stop.dtype().isFloat() || step.dtype().isFloat()) {
      double stride = (start.low() + step.low()) - start.low();
      int count = (int) Math.max(0, Math.ceil((stop.low() - start.low()) / step.low()));
      return new NaiveTensor(
          DType.FLOAT64,
          new int[] {count},
          at ->
              Element.nearest(
                  DType.FLOAT64, start.low() + (at[0] == 1 ? step.low() : at[0] * stride)));
    }
    List<Element> numbers = new ArrayList<>();
    for (long x = start.bits();
        step.bits() > 0 ? x < stop.bits() : x > stop.bits();
        x += step.bits()) {
      numbers.add(Element.ofBits(DType.INT64, x));
    }
    return NaiveTensor.of(DType.INT64, new int[] {numbers.size()}, numbers);
  }

  static NaiveTensor full(Arguments arguments) {
    Object value = arguments.get("value");
    DType dtype = Arguments.dtype(arguments.text("dtype", Promotion.of(value).toString()));
    NaiveTensor fill =
        dtype == DType.BOOL || arguments.tensor("value").dtype().isFloat()
            ? arguments.tensor("value").cast(dtype)
            : Broadcast.operand(value, dtype);
    int[] shape = arguments.sizes("shape");
    Refusal.unless(
        Arrays.equals(shape, Broadcast.shape(List.of(shape, fill.shape()))),
        "the value is larger than the shape");
    return new NaiveTensor(dtype, shape, index -> Broadcast.get(fill, index));
  }

  static NaiveTensor oneHot(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int length = arguments.sizes("length")[0];
    for (Element x : t.elements()) {
      Refusal.unless(!x.dtype().isFloat() && x.low() >= 0 && x.low() < length, "it is no index");
    }
    int[] shape = Arrays.copyOf(t.shape(), t.rank() + 1);
    shape[t.rank()] = length;
    return new NaiveTensor(
        DType.BOOL,
        shape,
        index -> Element.ofTruth(t.get(Arrays.copyOf(index, t.rank())).bits() == index[t.rank()]));
  }
}
