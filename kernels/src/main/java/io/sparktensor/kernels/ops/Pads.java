package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Padding. A constant pad reads the nearest edge and then replaces it, so no read needs a guard.
 */
public final class Pads {
  /** The modes of {@code numpy.pad}. */
  public enum Mode {
    CONSTANT,
    EDGE,
    REFLECT,
    SYMMETRIC,
    WRAP
  }

  /** What {@link #padTo} does with an axis that is already too long. */
  public enum Longer {
    ERROR,
    TRIM,
    KEEP
  }

  /** The widths on one axis. */
  public record Pair(long before, long after) {
    public Pair {
      for (long width : new long[] {before, after}) {
        if (width < 0) {
          throw new TensorException("width " + width + " is negative; to cut, use tensor_slice");
        }
        if (width > Shape.MAX_ELEMENTS) {
          throw new TensorException(
              "width %s is too large; a tensor holds at most %s elements"
                  .formatted(width, Shape.MAX_ELEMENTS));
        }
      }
    }
  }

  /** A pair for each of some axes, or, if {@code everyAxis}, one pair for them all. */
  public record Widths(List<Pair> pairs, boolean everyAxis) {}

  /**
   * One axis of the result: the source starts at {@code before}, and is cut or filled to {@code
   * length}.
   */
  private record Span(int axis, long before, long length) {}

  static final WeakNumber ZERO = WeakNumber.literal("tensor_pad", DType.INT32, 0);

  private Pads() {}

  public static Node pad(Node t, Widths widths, Mode mode, WeakNumber value, Axes axes) {
    int[] padded =
        widths.everyAxis()
            ? axes.listOrAll(t.shape())
            : axes.orLeading(t.shape(), widths.pairs().size(), "widths");
    List<Span> spans = new ArrayList<>();
    boolean wide = false;
    for (int i = 0; i < padded.length; i++) {
      Pair pair = widths.pairs().get(widths.everyAxis() ? 0 : i);
      int length = t.shape().length(padded[i]);
      if (pair.before() + pair.after() == 0) {
        continue;
      }
      if (length == 0 && mode != Mode.CONSTANT) {
        throw new TensorException(
            "axis %s of shape %s is empty, so only mode 'constant' can pad it"
                .formatted(padded[i], t.shape()));
      }
      wide |= Math.max(pair.before(), pair.after()) >= length;
      spans.add(new Span(padded[i], pair.before(), pair.before() + length + pair.after()));
    }
    return mode == Mode.CONSTANT ? filled(t, spans, value) : extended(t, spans, mode, wide);
  }

  /** Pads one axis. */
  static Node along(Node t, int axis, long before, long after, Mode mode, WeakNumber value) {
    return pad(t, new Widths(List.of(new Pair(before, after)), false), mode, value, Axes.of(axis));
  }

  /** Pads the leading axes at their ends. */
  public static Node padTo(Node t, long[] lengths, WeakNumber value, Longer longer) {
    List<Span> spans = new ArrayList<>();
    for (int axis :
        Axes.DEFAULT.orLeading(t.shape(), lengths.length, "shape " + Arrays.toString(lengths))) {
      int length = t.shape().length(axis);
      if (lengths[axis] == Window.KEEP) {
        continue;
      }
      if (length > lengths[axis] && longer == Longer.ERROR) {
        throw new TensorException(
            "axis %s of shape %s is already longer than %s; pass longer => 'trim' or 'keep'"
                .formatted(axis, t.shape(), lengths[axis]));
      }
      spans.add(
          new Span(
              axis, 0, longer == Longer.KEEP ? Math.max(length, lengths[axis]) : lengths[axis]));
    }
    return filled(t, spans, value);
  }

  public static Node padToMultiple(Node t, long written, long multiple, WeakNumber value) {
    int axis = Axes.resolve(written, t.shape());
    long length = t.shape().length(axis);
    return filled(t, List.of(new Span(axis, 0, length + Math.floorMod(-length, multiple))), value);
  }

  private static Node filled(Node t, List<Span> spans, WeakNumber value) {
    Term fill = value.asFill(t.dtype());
    Term inside = Term.integer(Scalar.BOOL, 1);
    for (Span span : spans) {
      Term i = shifted(span);
      inside =
          inside
              .and(i.like(0).lessOrEqual(i))
              .and(i.less(Term.parameter(t.shape().length(span.axis()))));
    }
    Term isSource = inside;
    return Elementwise.of(
        t.dtype(), extended(t, spans, Mode.EDGE, false), x -> isSource.select(x, fill));
  }

  private static Term shifted(Span span) {
    return Term.axis(span.axis()).minus(Term.parameter(span.before()));
  }

  /** Only a {@code wide} pad, which reaches past a whole copy of the source, needs a division. */
  private static Node extended(Node t, List<Span> spans, Mode mode, boolean wide) {
    Window window = new Window(t);
    for (Span span : spans) {
      int length = t.shape().length(span.axis());
      Term i = shifted(span);
      Term last = Term.parameter(length - 1L);
      Term coordinate =
          switch (mode) {
            case CONSTANT, EDGE -> i.max(i.like(0)).min(last);
            case REFLECT -> bounced(i.abs(), Term.parameter(Math.max(length - 1, 1)), last, wide);
            case SYMMETRIC ->
                bounced(i.max(i.like(-1).minus(i)), Term.parameter(length), last, wide);
            case WRAP -> wrapped(span, length, wide);
          };
      window.set(span.axis(), span.length(), coordinate);
    }
    return window.repeating();
  }

  /** Walks {@code distance} from the start, turning round after every {@code period} steps. */
  private static Term bounced(Term distance, Term period, Term last, boolean wide) {
    if (!wide) {
      return distance.less(period).select(distance, last.minus(distance.minus(period)));
    }
    Term rest = distance.remainder(period);
    return distance.over(period).and(rest.like(1)).isNonZero().select(last.minus(rest), rest);
  }

  private static Term wrapped(Span span, int length, boolean wide) {
    Term period = Term.parameter(length);
    Term i = Term.axis(span.axis()).minus(Term.parameter(span.before() % length));
    Term ahead = i.plus(i.less(i.like(0)).select(period, i.like(0)));
    return wide ? ahead.remainder(period) : ahead.less(period).select(ahead, ahead.minus(period));
  }
}
