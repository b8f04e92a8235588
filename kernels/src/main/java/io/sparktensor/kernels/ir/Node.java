package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * A tensor in one row's graph. Nodes are compared by identity. Elements pass between nodes as they
 * would be stored, so each step rounds to its dtype and a move keeps every bit.
 */
public abstract sealed class Node
    permits Input,
        Reindex,
        Elementwise,
        Reduce,
        Scan,
        Sort,
        Select,
        Histogram,
        Product,
        TopProducts,
        Fourier {
  private final DType dtype;
  private final Shape shape;
  private final List<Node> sources;

  private final List<Check> checks;

  Node(DType dtype, Shape shape, List<Node> sources) {
    this(dtype, shape, sources, List.of());
  }

  Node(DType dtype, Shape shape, List<Node> sources, List<Check> ownChecks) {
    Set<Check> all = new LinkedHashSet<>();
    sources.forEach(source -> all.addAll(source.checks));
    all.addAll(ownChecks);
    this.checks = List.copyOf(all);
    this.dtype = dtype;
    this.shape = shape;
    this.sources = List.copyOf(sources);
  }

  public final DType dtype() {
    return dtype;
  }

  public final Shape shape() {
    return shape;
  }

  public final int rank() {
    return shape.rank();
  }

  /** Returns the nodes that this one reads. An empty tensor reads nothing. */
  public final List<Node> sources() {
    return isEmpty() ? List.of() : sources;
  }

  /** Returns what must hold for this node to be right, in the order of the operations. */
  public final List<Check> checks() {
    return checks;
  }

  /** Tells whether this always ends a stage, so that nothing after it fuses with it. */
  public boolean isStored() {
    return this instanceof Scan
        || this instanceof Sort
        || this instanceof Select
        || this instanceof Histogram
        || this instanceof Product
        || this instanceof TopProducts
        || this instanceof Fourier;
  }

  public final boolean isEmpty() {
    return shape.size() == 0;
  }

  /** Returns every term of this node, in a fixed order. */
  public abstract List<Term> terms();

  /** Returns what, beside the terms, sources, dtype and rank, decides this node's code. */
  public abstract int variant();

  /** Returns a placeholder for each source's stored element. */
  public static List<Term> operands(List<Node> sources) {
    List<Term> operands = new ArrayList<>();
    for (Node source : sources) {
      operands.add(Term.leaf(Op.OPERAND, Scalar.holding(source.dtype()), operands.size()));
    }
    return operands;
  }

  static void requireShape(List<Node> sources, Shape shape) {
    for (Node source : sources) {
      if (!source.shape().equals(shape)) {
        throw new IllegalArgumentException("a source of " + source.shape() + " for " + shape);
      }
    }
  }
}
