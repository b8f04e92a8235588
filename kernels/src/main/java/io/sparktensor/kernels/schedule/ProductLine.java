package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;

/** One line of a {@link Product}: a vector of {@code a}, its matrix, and its row of the result. */
final class ProductLine {
  private final KernelScope walk;
  private final Term number;
  private final Node a;
  private final Node b;
  private final List<Term> coordinates;

  ProductLine(KernelScope walk, Term number) {
    this.walk = walk;
    this.number = number;
    this.a = walk.stage().root().sources().get(0);
    this.b = walk.stage().root().sources().get(1);
    this.coordinates = Position.ofFlat(leading(walk.stage(), walk.sizes()), number).coordinates();
  }

  /** Returns the lengths of the axes that number the lines. */
  static List<Term> leading(Stage stage, Sizes sizes) {
    return sizes.lengths(stage.root()).subList(0, stage.root().rank() - 1);
  }

  /** Returns how many products each element of the result adds. */
  static Term depth(Stage stage, Sizes sizes) {
    return sizes.lengths(stage.root().sources().get(0)).get(stage.root().rank() - 1);
  }

  static Term columns(Stage stage, Sizes sizes) {
    return sizes.lengths(stage.root()).get(stage.root().rank() - 1);
  }

  static Term multiplyAdd(Term x, Term y, Term sum) {
    return sum.type().isFloat()
        ? Term.intrinsic("multiplyAdd", sum.type(), x, y, sum)
        : x.times(y).plus(sum);
  }

  /** Reads {@code a}, which is 0 past its end. */
  Term left(Term k) {
    return read(a, coordinates, k, List.of());
  }

  /** Reads {@code b}, which is 0 past its last row and repeats its last column. */
  Term right(Term k, Term column) {
    Term last = columns(walk.stage(), walk.sizes()).minus(Term.index(1));
    return read(b, coordinates.subList(0, b.rank() - 2), k, List.of(column.min(last)));
  }

  private Term read(Node source, List<Term> before, Term k, List<Term> after) {
    Term depth = depth(walk.stage(), walk.sizes());
    List<Term> at = new ArrayList<>(before);
    at.add(k.min(depth.minus(Term.index(1))));
    at.addAll(after);
    Term element =
        walk.composer().source(source, Position.ofCoordinates(walk.sizes().lengths(source), at));
    return k.less(depth).select(element, element.like(0));
  }

  void store(Term column, Term sum) {
    walk.store(number.times(columns(walk.stage(), walk.sizes())).plus(column), sum);
  }
}
