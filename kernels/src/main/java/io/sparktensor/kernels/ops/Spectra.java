package io.sparktensor.kernels.ops;

import static io.sparktensor.kernels.ops.ComplexLanes.LANE;
import static io.sparktensor.kernels.ops.ComplexLanes.PLACE;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Complex;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fourier;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Spectra of real signals along the last axis. */
public final class Spectra {
  /** The convolution for a longer signal could pass a tensor's size. */
  public static final int MAX_LENGTH = 1 << 27;

  private Spectra() {}

  /** {@code n} cuts the signal, or pads it with zeros. */
  public static Node rfft(Node t, @Nullable Long n, boolean onGpu) {
    int axis = Axes.resolve(-1, t.shape());
    int length = t.shape().length(axis);
    int samples = samples(n == null ? length : n, t.shape());
    Node signal =
        Pads.along(
            inFloats(t), axis, 0, Math.max(samples - length, 0), Pads.Mode.CONSTANT, Pads.ZERO);
    Shape lanes = t.shape().leading(axis);
    return spectrum(LeadingAxes.merged(signal, lanes), samples, lanes, onGpu);
  }

  /**
   * Transforms the first samples of each lane of [lanes, length], to [lanes..., frequencies, 2].
   */
  private static Node spectrum(Node signal, int samples, Shape lanes, boolean onGpu) {
    int half = samples / 2;
    if (lanes.size() == 0) {
      return Reindex.reshaping(signal, lanes.followedBy(half + 1L, 2));
    }
    if (samples % 2 != 0) {
      Node real = every(signal, samples, 1, 0);
      Node zero = Elementwise.of(real.dtype(), real, x -> x.like(0));
      return LeadingAxes.split(
          new ComplexLanes(real, zero).transform(half + 1, onGpu).pairs(), lanes);
    }
    // The odd samples ride as imaginary parts, which halves the work.
    ComplexLanes packed = new ComplexLanes(every(signal, half, 2, 0), every(signal, half, 2, 1));
    if (packed.isDirect(onGpu)) {
      return new Fourier(packed.real(), packed.imaginary(), true, lanes);
    }
    ComplexLanes mixed = packed.transform(onGpu);
    Term end = Term.parameter(half);
    Term own = PLACE.less(end).select(PLACE, Term.index(0));
    Term mirror = PLACE.isNonZero().select(end.minus(PLACE), Term.index(0));
    Complex root = Complex.turn(PLACE, Term.parameter(samples), mixed.type());
    ComplexLanes untangled =
        mixed
            .view(half + 1L, own)
            .combine(mixed.view(half + 1L, mirror), (x, y) -> Complex.untangle(x, y, root).get(0));
    return LeadingAxes.split(untangled.pairs(), lanes);
  }

  private static Node every(Node signal, int count, int step, int first) {
    Term place = PLACE.times(Term.index(step)).plus(Term.index(first));
    return Reindex.selecting(signal, signal.shape().with(1, count), List.of(LANE, place)::get);
  }

  /** As in NumPy, the imaginary parts that a real signal cannot have are ignored. */
  public static Node irfft(Node t, @Nullable Long n, boolean onGpu) {
    Shape shape = t.shape();
    int axis = shape.rank() - 2;
    if (axis < 0 || shape.length(axis + 1) != 2) {
      throw new TensorException(
          "shape %s is no spectrum; its last two axes must be the frequencies and (real, imaginary)"
              .formatted(shape));
    }
    int samples = samples(n == null ? 2L * (shape.length(axis) - 1) : n, shape);
    Shape lanes = shape.leading(axis);
    long missing = Math.max(samples / 2 + 1L - shape.length(axis), 0);
    Node spectrum = Pads.along(inFloats(t), axis, 0, missing, Pads.Mode.CONSTANT, Pads.ZERO);
    if (lanes.size() == 0) {
      return Reindex.reshaping(spectrum, lanes.followedBy(samples));
    }
    Term end = Term.parameter(samples);
    Term mirror = end.minus(PLACE);
    Term isReal = PLACE.isNonZero().not().or(PLACE.equalTo(mirror));
    Node signal =
        ComplexLanes.of(LeadingAxes.merged(spectrum, lanes))
            .view(samples, PLACE.min(mirror))
            .map(
                x ->
                    new Complex(x.real(), x.zero().real())
                        .where(isReal, x.conjugate().where(PLACE.less(mirror), x)))
            .transform(onGpu)
            .real();
    return LeadingAxes.split(
        Elementwise.of(signal.dtype(), signal, x -> x.over(end.to(x.type()))), lanes);
  }

  /** Follows {@code torch.stft} with a periodic Hann window, centred and reflected. */
  public static Node spectrogram(Node t, int size, long hop, double power, boolean onGpu) {
    int axis = Axes.resolve(-1, t.shape());
    int length = t.shape().length(axis);
    int margin = size / 2;
    if (length <= margin) {
      throw new TensorException(
          "the last axis of shape %s is too short to reflect for n_fft %s; it needs %s samples or more"
              .formatted(t.shape(), size, margin + 1));
    }
    long frames = (length + 2L * margin - size) / hop + 1;
    Shape signals = t.shape().leading(axis);
    Shape framed = Shape.ofLongs(signals.size() * frames, size);
    Node padded =
        Pads.along(
            LeadingAxes.merged(inFloats(t), signals),
            1,
            margin,
            margin,
            Pads.Mode.REFLECT,
            Pads.ZERO);
    Term count = Term.parameter(frames);
    Term sample = LANE.remainder(count).times(Term.parameter(Math.min(hop, length))).plus(PLACE);
    Node windowed =
        Elementwise.of(
            padded.dtype(),
            Reindex.repeating(
                Elementwise.stored(padded), framed, List.of(LANE.over(count), sample)::get),
            Reindex.repeating(hann(padded.dtype(), size), framed, any -> PLACE),
            Term::times);
    Node powers =
        powers(ComplexLanes.of(spectrum(windowed, size, framed.leading(1), onGpu)), power);
    Term frame = Term.axis(0).times(count).plus(Term.axis(2));
    return LeadingAxes.split(
        Reindex.selecting(
            powers,
            Shape.ofLongs(signals.size(), margin + 1L, frames),
            List.of(frame, Term.axis(1))::get),
        signals);
  }

  /**
   * As a squared sine, which is accurate near its ends too. PyTorch's window of one sample is 1.
   */
  private static Node hann(DType dtype, int size) {
    Term sine =
        Complex.turn(Term.axis(0), Term.parameter(2L * size), Scalar.holding(dtype)).imaginary();
    return Elementwise.stored(
        new Elementwise(
            dtype, Shape.of(size), List.of(), none -> size == 1 ? sine.like(1) : sine.times(sine)));
  }

  private static Node powers(ComplexLanes spectrum, double power) {
    DType dtype = spectrum.real().dtype();
    if (power == 2) {
      return Elementwise.of(dtype, spectrum.real(), spectrum.imaginary(), Spectra::squares);
    }
    Node magnitudes =
        Elementwise.of(
            dtype,
            spectrum.real(),
            spectrum.imaginary(),
            (re, im) ->
                dtype == DType.FLOAT64
                    ? Term.math("hypot", re, im)
                    : Term.math("sqrt", squares(re.to(Scalar.DOUBLE), im.to(Scalar.DOUBLE)))
                        .to(Scalar.FLOAT));
    WeakNumber exponent =
        WeakNumber.literal("tensor_spectrogram", DType.FLOAT64, Double.doubleToLongBits(power));
    return power == 1 ? magnitudes : Arithmetic.power(new Operand.Strong(magnitudes), exponent);
  }

  private static Term squares(Term a, Term b) {
    return a.times(a).plus(b.times(b));
  }

  private static int samples(long count, Shape shape) {
    if (count < 1 || count > MAX_LENGTH) {
      throw new TensorException(
          "shape %s gives a signal of %s samples; use 1 to %s, or pass n"
              .formatted(shape, Math.max(count, 0), MAX_LENGTH));
    }
    return (int) count;
  }

  private static Node inFloats(Node t) {
    return t.dtype() == DType.FLOAT64 ? t : Casts.cast(t, DType.FLOAT32);
  }
}
