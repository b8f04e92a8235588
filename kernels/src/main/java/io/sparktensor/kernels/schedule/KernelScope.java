package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.Function;

/**
 * What a schedule writes one kernel with, for one row.
 *
 * @param locate finds an item, counted over all the rows of the launch
 */
public record KernelScope(
    Code code,
    Stage stage,
    Sizes sizes,
    Composer composer,
    Composer.Row row,
    Function<Term, Located> locate) {
  /** A row, and an item within it. */
  public record Located(KernelScope walk, Term item) {}

  Position rootAt(Term flat) {
    return Position.ofFlat(sizes.lengths(stage.root()), flat);
  }

  void store(Term flat, Term element) {
    code.store(stage.root().dtype(), row.pointer(stage.target()), flat, element);
  }

  /** Returns the state of a reduction's element number {@code i} for one output. */
  List<Term> step(Reduce reduce, Position output, Term i) {
    return composer.step(reduce, output, Position.ofFlat(sizes.folded(reduce), i));
  }

  /** Merges the states that {@code part} gives for from, from + stride, and so on. */
  List<Term> fold(Fold fold, Term from, Term below, Term stride, Function<Term, List<Term>> part) {
    Accumulator total = new Accumulator(this, fold, composer.start(fold));
    code.loop(from, below, stride, i -> total.merge(part.apply(i)));
    return total.state();
  }

  /**
   * Returns where part {@code number} of the stage's partials starts, if each has so many bytes.
   */
  Term partials(Term number, Term bytes) {
    return row.pointer(stage.partials()).offset(number.to(Scalar.LONG).times(bytes));
  }

  Term foldedLength(Reduce reduce) {
    return Sizes.product(sizes.folded(reduce));
  }
}
