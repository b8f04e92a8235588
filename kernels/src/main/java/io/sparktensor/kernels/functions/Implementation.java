package io.sparktensor.kernels.functions;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.TensorType;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * How a function is computed. Code that treats functions differently asks this, not their names.
 */
public sealed interface Implementation {
  /**
   * By generated kernels. The operation gives the {@linkplain Declaration.Result#parts parts} of
   * the result.
   */
  record Fused(Function<Arguments, List<Node>> operation, List<Preparation> onGpu)
      implements Implementation {}

  /**
   * Work on a constant argument that is done once, and that the operation finds in {@link
   * Arguments#prepared}.
   *
   * @param function an internal function of one tensor, which may give several parts
   */
  record Preparation(
      Parameter<?> parameter,
      boolean forTensorCores,
      Predicate<TensorType> suits,
      String function) {}

  /** By plain Java on the host, row by row. Each takes one tensor, and then settings. */
  enum Codec implements Implementation {
    DECODE_IMAGE,
    ENCODE_IMAGE,
    DECODE_NPY,
    ENCODE_NPY
  }

  /** By a model's own runtime, on batches of rows. */
  enum Model implements Implementation {
    ONNX
  }

  /**
   * By folding the rows of a group into a state. Streams store a kind's position, so add new ones
   * at the end.
   */
  enum Aggregate implements Implementation {
    SUM,
    MEAN,
    MIN,
    MAX,
    COUNT,
    VAR,
    STD,
    COV
  }

  /** By the query language itself, outside the engine. */
  enum Builtin implements Implementation {
    TRY,
    LET,
    REF,
    RANDOM_UNIFORM,
    STACK
  }
}
