package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Complex;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fourier;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** Complex numbers of shape [lanes, length], and their Fourier transform at any length. */
record ComplexLanes(Node real, Node imaginary) {
  static final Term LANE = Term.axis(0);
  static final Term PLACE = Term.axis(1);

  /** Takes a tensor of shape [lanes, length, 2] apart. */
  static ComplexLanes of(Node pairs) {
    Shape shape = Shape.of(pairs.shape().length(0), pairs.shape().length(1));
    return new ComplexLanes(
        Reindex.selecting(pairs, shape, List.of(LANE, PLACE, Term.index(0))::get),
        Reindex.selecting(pairs, shape, List.of(LANE, PLACE, Term.index(1))::get));
  }

  int lanes() {
    return real.shape().length(0);
  }

  int length() {
    return real.shape().length(1);
  }

  Scalar type() {
    return Scalar.holding(real.dtype());
  }

  /** Reads, for each {@link #LANE} and {@link #PLACE} of a new shape, some lane and place. */
  ComplexLanes view(long lanes, long length, Term lane, Term place) {
    Shape shape = Shape.ofLongs(lanes, length);
    List<Term> at = List.of(lane, place);
    return new ComplexLanes(
        Reindex.repeating(real, shape, at::get), Reindex.repeating(imaginary, shape, at::get));
  }

  ComplexLanes view(long length, Term place) {
    return view(lanes(), length, LANE, place);
  }

  ComplexLanes map(UnaryOperator<Complex> body) {
    return combine(this, (x, same) -> body.apply(x));
  }

  ComplexLanes combine(ComplexLanes other, BinaryOperator<Complex> body) {
    List<Node> sources = List.of(real, imaginary, other.real, other.imaginary);
    List<Term> x = Node.operands(sources);
    Complex result = body.apply(new Complex(x.get(0), x.get(1)), new Complex(x.get(2), x.get(3)));
    return computed(real.dtype(), real.shape(), sources, result);
  }

  private static ComplexLanes computed(
      DType dtype, Shape shape, List<Node> sources, Complex element) {
    return new ComplexLanes(
        new Elementwise(dtype, shape, sources, any -> element.real()),
        new Elementwise(dtype, shape, sources, any -> element.imaginary()));
  }

  /** Returns the tensor of shape [lanes, length, 2]. */
  Node pairs() {
    Shape shape = real.shape().followedBy(2);
    return Elementwise.of(
        real.dtype(),
        Reindex.repeating(real, shape, Term::axis),
        Reindex.repeating(imaginary, shape, Term::axis),
        (re, im) -> Term.axis(2).isNonZero().select(im, re));
  }

  /** Tells whether one {@link Fourier} takes this length. */
  boolean isDirect(boolean onGpu) {
    return length() <= Fourier.maxLength(real.dtype(), onGpu) && Fourier.isSmooth(length());
  }

  /** Returns the lowest frequencies of the transform. */
  ComplexLanes transform(int frequencies, boolean onGpu) {
    return Fourier.isSmooth(length())
        ? transform(onGpu).view(frequencies, PLACE)
        : byConvolution(frequencies, onGpu);
  }

  ComplexLanes transform(boolean onGpu) {
    if (isDirect(onGpu)) {
      return of(new Fourier(real, imaginary, false, Shape.of(lanes())));
    }
    return Fourier.isSmooth(length()) ? inTwoFactors(onGpu) : byConvolution(length(), onGpu);
  }

  /** Cooley and Tukey: sees a lane as a matrix, and transforms its columns and then its rows. */
  private ComplexLanes inTwoFactors(boolean onGpu) {
    int height = Fourier.maxLength(real.dtype(), onGpu);
    while (length() % height != 0) {
      height--;
    }
    int width = length() / height;
    Term rows = Term.index(height);
    Term columns = Term.parameter(width);
    ComplexLanes byColumn =
        view(
                (long) lanes() * width,
                height,
                LANE.over(columns),
                PLACE.times(columns).plus(LANE.remainder(columns)))
            .transform(onGpu);
    Term row = LANE.remainder(rows);
    Complex turn = Complex.turn(row.times(PLACE), Term.parameter(length()), type());
    return byColumn
        .view((long) lanes() * height, width, LANE.over(rows).times(columns).plus(PLACE), row)
        .map(turn::times)
        .transform(onGpu)
        .view(lanes(), length(), LANE.times(rows).plus(PLACE.remainder(rows)), PLACE.over(rows));
  }

  /** Bluestein: a convolution with a chirp, by three transforms of one of a few easy lengths. */
  private ComplexLanes byConvolution(int frequencies, boolean onGpu) {
    long least = length() + frequencies - 1L;
    long power = Long.highestOneBit(least - 1);
    long padded = least <= power / 2 * 3 ? power / 2 * 3 : 2 * power;
    Term last = Term.parameter(length() - 1L);
    ComplexLanes chirp = chirp();
    ComplexLanes chirps = chirp.view(lanes(), length(), Term.index(0), PLACE);
    ComplexLanes signal =
        combine(chirps, Complex::times)
            .view(padded, PLACE.min(last))
            .map(x -> x.where(PLACE.lessOrEqual(last), x.zero()));
    Term distance =
        PLACE.less(Term.parameter(frequencies)).select(PLACE, Term.parameter(padded).minus(PLACE));
    Term scale = Term.integer(type(), 1).over(Term.parameter(padded).to(type()));
    ComplexLanes filter =
        chirp
            .view(padded, distance.min(last))
            .map(x -> x.conjugate().times(scale).where(distance.lessOrEqual(last), x.zero()));
    return signal
        .transform(onGpu)
        .combine(
            filter.transform(onGpu).view(lanes(), padded, Term.index(0), PLACE),
            (x, y) -> x.times(y).conjugate())
        .transform(onGpu)
        .view(frequencies, PLACE)
        .combine(chirps.view(frequencies, PLACE), (x, y) -> x.conjugate().times(y));
  }

  /** Returns one lane of exp(-pi i k^2 / length). */
  private ComplexLanes chirp() {
    Term period = Term.parameter(2L * length());
    Term k = PLACE.to(Scalar.LONG);
    Term phase = k.times(k).remainder(period.to(Scalar.LONG)).to(Scalar.INDEX);
    Complex element = Complex.turn(phase, period, type());
    return of(
        Elementwise.stored(
            computed(real.dtype(), Shape.of(1, length()), List.of(), element).pairs()));
  }
}
