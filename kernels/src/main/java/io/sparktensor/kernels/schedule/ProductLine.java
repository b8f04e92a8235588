package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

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

  KernelScope walk() {
    return walk;
  }

  /** Returns its number among the lines of its row. */
  Term number() {
    return number;
  }

  /** Reads {@code a}. */
  Term left(Term k) {
    return read(a, coordinates, List.of(k));
  }

  /** Reads {@code b}. */
  Term right(Term k, Term column) {
    return read(b, coordinates.subList(0, b.rank() - 2), List.of(k, column));
  }

  /** Reads {@code a} for a tile, which may reach past its end. It is 0 there. */
  Term paddedLeft(Term k) {
    return padded(k, this::left);
  }

  /** Reads {@code b} for a tile. It is 0 past its last row, and repeats its last column. */
  Term paddedRight(Term k, Term column) {
    Term last = columns(walk.stage(), walk.sizes()).minus(Term.index(1));
    return padded(k, within -> right(within, column.min(last)));
  }

  private Term padded(Term k, UnaryOperator<Term> read) {
    Term depth = depth(walk.stage(), walk.sizes());
    Term element = read.apply(k.min(depth.minus(Term.index(1))));
    return k.less(depth).select(element, element.like(0));
  }

  private Term read(Node source, List<Term> before, List<Term> after) {
    List<Term> at = new ArrayList<>(before);
    at.addAll(after);
    return walk.composer().source(source, Position.ofCoordinates(walk.sizes().lengths(source), at));
  }

  void store(Term column, Term sum) {
    walk.store(flat(column), sum);
  }

  /** Returns where an element of the result is. */
  Term result(Term column) {
    Term bytes = Term.integer(Scalar.LONG, walk.stage().root().dtype().bytes());
    return walk.row()
        .pointer(walk.stage().target())
        .offset(flat(column).to(Scalar.LONG).times(bytes));
  }

  private Term flat(Term column) {
    return number.times(columns(walk.stage(), walk.sizes())).plus(column);
  }
}
