package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Sort;
import java.util.Objects;

/** Guesses how long the JVM takes over a stage. Most measured times are within a factor of two. */
final class Effort {
  private static final double NANOS_PER_ELEMENT = 0.3;
  private static final double NANOS_PER_TERM = 0.02;
  private static final double NANOS_PER_PRODUCT = 0.1;
  private static final double NANOS_PER_SORTED = 20;

  private Effort() {}

  /** The sizes are constants. */
  static double nanos(Stage stage, Sizes sizes) {
    Node root = stage.root();
    Reduce reduce = stage.reduce();
    Node widest =
        reduce != null || root.standsAlone()
            ? Objects.requireNonNullElse(reduce, root).sources().get(0)
            : root;
    double elements =
        (double) Math.max(sizes.elements(widest).number(), sizes.elements(root).number());
    if (root instanceof Product) {
      long columns = sizes.lengths(root).get(root.rank() - 1).number();
      return NANOS_PER_PRODUCT * (double) sizes.elements(widest).number() * (double) columns;
    }
    return elements
        * (NANOS_PER_ELEMENT
            + stage.weight() * NANOS_PER_TERM
            + (root instanceof Sort ? NANOS_PER_SORTED : 0));
  }
}
