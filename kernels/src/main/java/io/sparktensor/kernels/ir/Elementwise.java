package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Computes each element from its sources' elements at the same position, and from that position.
 */
public final class Elementwise extends Node {
  private final Term body;
  private final boolean stored;

  /** {@code body} gets the sources' stored elements and gives a stored element. */
  public Elementwise(
      DType dtype, Shape shape, List<Node> sources, Function<List<Term>, Term> body) {
    super(dtype, shape, sources);
    requireShape(sources, shape);
    this.body = body.apply(operands(sources));
    this.stored = false;
    if (this.body.type() != Scalar.holding(dtype)) {
      throw new IllegalArgumentException(this.body.type() + " does not hold " + dtype);
    }
  }

  /** Gives {@code source} unchanged, on a condition. */
  public Elementwise(Node source, Check check) {
    this(source, List.of(check), false);
  }

  private Elementwise(Node source, List<Check> checks, boolean stored) {
    super(source.dtype(), source.shape(), List.of(source), checks);
    this.body = operands(List.of(source)).get(0);
    this.stored = stored;
  }

  /** Gives {@code source} from memory, for a reader that would compute each element many times. */
  public static Node stored(Node source) {
    return source instanceof Input || source.isStored()
        ? source
        : new Elementwise(source, List.of(), true);
  }

  @Override
  public boolean isStored() {
    return stored;
  }

  public static Elementwise of(DType dtype, Node source, UnaryOperator<Term> body) {
    return new Elementwise(dtype, source.shape(), List.of(source), x -> body.apply(x.get(0)));
  }

  public static Elementwise of(DType dtype, Node a, Node b, BinaryOperator<Term> body) {
    return new Elementwise(dtype, a.shape(), List.of(a, b), x -> body.apply(x.get(0), x.get(1)));
  }

  public Term body() {
    return body;
  }

  @Override
  public List<Term> terms() {
    return List.of(body);
  }

  @Override
  public int variant() {
    return stored ? 1 : 0;
  }
}
