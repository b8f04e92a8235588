package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Complex;
import io.sparktensor.kernels.ir.Fourier;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.Function;

/** How one lane of a {@link Fourier} is read before its passes, and written after them. */
record FourierEnds(KernelScope walk, Term lane) {
  static Term lanes(Stage stage, Sizes sizes) {
    return sizes.lengths(stage.root().sources().get(0)).get(0);
  }

  Fourier fourier() {
    return (Fourier) walk.stage().root();
  }

  Complex read(Term i) {
    List<Node> parts = fourier().sources();
    Position at = Position.ofCoordinates(walk.sizes().lengths(parts.get(0)), List.of(lane, i));
    return new Complex(
        walk.composer().source(parts.get(0), at), walk.composer().source(parts.get(1), at));
  }

  /** Returns where the lane's result starts. */
  Term target() {
    Fourier fourier = fourier();
    long bytes = 2L * (fourier.length() + (fourier.ofReals() ? 1 : 0)) * fourier.dtype().bytes();
    Term offset = lane.to(Scalar.LONG).times(Term.integer(Scalar.LONG, bytes));
    return walk.row().pointer(walk.stage().target()).offset(offset);
  }

  /** Returns what untangles frequency {@code k} of a real signal. */
  static Complex root(Fourier fourier, Term k) {
    return Complex.turn(k, Term.index(2L * fourier.length()), Scalar.holding(fourier.dtype()));
  }

  /** Writes frequencies {@code first}, {@code first + step} and so on. */
  void write(
      Code code,
      Term target,
      Term first,
      int step,
      Function<Term, Complex> roots,
      Function<Term, Complex> transformed) {
    DType dtype = fourier().dtype();
    Term n = Term.index(fourier().length());
    if (!fourier().ofReals()) {
      code.loop(
          first, n, Term.index(step), k -> store(code, dtype, target, k, transformed.apply(k)));
      return;
    }
    code.loop(
        first,
        Term.index(fourier().length() / 2 + 1L),
        Term.index(step),
        k -> {
          Term mirror = k.isNonZero().select(n.minus(k), k);
          List<Complex> pair =
              Complex.untangle(transformed.apply(k), transformed.apply(mirror), roots.apply(k));
          store(code, dtype, target, k, pair.get(0));
          store(code, dtype, target, n.minus(k), pair.get(1));
        });
  }

  static void store(Code code, DType dtype, Term pointer, Term i, Complex value) {
    Term at = i.times(Term.index(2));
    code.store(dtype, pointer, at, value.real());
    code.store(dtype, pointer, at.plus(Term.index(1)), value.imaginary());
  }

  static Complex load(DType dtype, Term pointer, Term i) {
    Term at = i.times(Term.index(2));
    return new Complex(
        Term.load(dtype, pointer, at), Term.load(dtype, pointer, at.plus(Term.index(1))));
  }
}
