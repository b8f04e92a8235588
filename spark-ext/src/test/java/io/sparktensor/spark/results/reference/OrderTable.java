package io.sparktensor.spark.results.reference;

/** More lines of {@link Reference}. */
final class OrderTable {
  private OrderTable() {}

  static void define() {
    Reference.define("tensor_roll", "t shift axis", Rearrangements::roll);
    Reference.define("tensor_repeat", "t count axis", Rearrangements::repeat);
    Reference.define("tensor_broadcast_to", "t shape", Rearrangements::broadcastTo);
    Reference.define("tensor_stack", "tensors axis", Rearrangements::stack);
    Reference.define("tensor_take_along_axis", "t indices axis", Rearrangements::takeAlongAxis);
    Reference.define("tensor_diff", "t n axis", Neighbours::diff);
    Reference.define("tensor_gradient", "t axis", Neighbours::gradient);
    Reference.define("tensor_packbits", "t axis", Neighbours::packBits);
    Reference.define("tensor_unpackbits", "t axis", Neighbours::unpackBits);
    Reference.define("tensor_sort", "t axis", Orderings::sort);
    Reference.define("tensor_argsort", "t axis", Orderings::argsort);
    Reference.define("tensor_searchsorted", "sorted values side", Orderings::searchSorted);
    Reference.define(
        "tensor_median",
        "t axes keepdims skip_nan",
        a -> Reductions.inFloats(a, Orderings::median));
    Reference.define("tensor_bincount", "t length weights", Orderings::binCount);
    Reference.define(
        "tensor_argmin", "t axis keepdims skip_nan", a -> Reductions.argExtreme(a, -1));
    Reference.define("tensor_argmax", "t axis keepdims skip_nan", a -> Reductions.argExtreme(a, 1));
  }
}
