package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.A;
import static io.sparktensor.kernels.functions.Parameters.B;
import static io.sparktensor.kernels.functions.Parameters.LAST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.functions.Declaration.Trait;
import io.sparktensor.kernels.functions.Implementation.Preparation;
import io.sparktensor.kernels.ops.CosineProducts;
import io.sparktensor.kernels.ops.Matrices;
import io.sparktensor.kernels.ops.PackedMatrices;
import io.sparktensor.kernels.ops.Similarity;
import java.util.List;

/** Functions of vectors and matrices. */
final class VectorFunctions {
  private static final Declaration NORMS =
      function("cosine_norms", T).with(Trait.INTERNAL).as(a -> CosineProducts.norms(a.get(T)));

  private static final Declaration PACK_LINES = packing("pack_lines", 1);
  private static final Declaration PACK_COLUMNS = packing("pack_columns", 0);

  static final List<Declaration> ALL =
      List.of(
          NORMS,
          PACK_LINES,
          PACK_COLUMNS,
          function("tensor_softmax", T, LAST_AXIS)
              .doc(
                  "Gives exp(t) over its sum along an axis, without overflow, in the dtype of tensor_mean.")
              .example(
                  "tensor_to_string(tensor_softmax(tensor(array(1000, 1000))))",
                  "float64[2] [0.5, 0.5]")
              .as(a -> Similarity.softmax(a.get(T), a.get(LAST_AXIS))),
          function("tensor_l2_normalize", T, LAST_AXIS)
              .doc(
                  "Scales each vector along an axis to length 1, in the dtype of tensor_mean. A zero vector stays zero.")
              .example(
                  "tensor_to_string(tensor_l2_normalize(tensor(array(3, 4))))",
                  "float64[2] [0.6, 0.8]")
              .as(a -> Similarity.l2Normalize(a.get(T), a.get(LAST_AXIS))),
          function("tensor_matmul", A, B)
              .doc(
                  "Multiplies matrices, vectors or stacks of matrices, as numpy.matmul does. With a constant matrix on either side, a whole batch is one product.")
              .example(
                  "tensor_to_string(tensor_matmul(tensor(array(1, 2)), array(array(1, 10), array(2, 20))))",
                  "int32[2] [5, 50]")
              .preparing(
                  new Preparation(
                      A, true, type -> PackedMatrices.suits(type, 1), PACK_LINES.name()))
              .preparing(
                  new Preparation(
                      B, true, type -> PackedMatrices.suits(type, 0), PACK_COLUMNS.name()))
              .as(a -> Matrices.multiply(a.get(A), a.prepared(A), a.get(B), a.prepared(B))),
          function("tensor_cosine_similarity", A, B, LAST_AXIS)
              .doc(
                  "Gives the cosine of the angle between vectors along an axis, or 0 if one is zero. They broadcast. Against many constant vectors, tensor_matmul of normalised ones is much faster.")
              .example(
                  "tensor_item(tensor_cosine_similarity(tensor(array(3, 4)), array(1, 0)))", "0.6")
              .preparing(new Preparation(A, false, CosineProducts::suits, NORMS.name()))
              .preparing(new Preparation(B, false, CosineProducts::suits, NORMS.name()))
              .as(
                  a ->
                      Similarity.cosine(
                          a.get(A), a.prepared(A), a.get(B), a.prepared(B), a.get(LAST_AXIS))),
          function("tensor_l2_distance", A, B, LAST_AXIS)
              .doc(
                  "Gives the Euclidean distance between vectors along an axis. They broadcast. Integers give float64, and never wrap.")
              .example("tensor_item(tensor_l2_distance(tensor(array(1, 1)), array(4, 5)))", "5.0")
              .as(a -> Similarity.l2Distance(a.get(A), a.get(B), a.get(LAST_AXIS))));

  private VectorFunctions() {}

  private static Declaration packing(String name, int axis) {
    return function(name, T)
        .with(Trait.INTERNAL)
        .asParts(a -> PackedMatrices.prepare(a.get(T), axis));
  }
}
