package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Changes an image's colours, as torchvision does. The last three axes are height, width and bands.
 *
 * <p>Changes in a row become one node, which reads each band once. What it computes of a whole
 * pixel, such as its grey or hue, does not depend on the last axis, so a loop nest computes it
 * once.
 */
public final class Colours {
  /** One row's factor. */
  @FunctionalInterface
  public interface Factor {
    double of(Rows rows, int row);
  }

  /** Stored levels: all of a pixel's bands, and the one that the element being computed is. */
  private record Pixel(List<Term> bands, Term own) {
    Pixel map(UnaryOperator<Term> change) {
      return new Pixel(bands.stream().map(change).toList(), change.apply(own));
    }
  }

  /** {@code mean} is the image's mean grey, for the change of contrast. */
  private interface Change {
    Pixel of(Pixel pixel, Term mean);
  }

  private static final int RGB = 3;
  private static final double[] GREY_WEIGHTS = {0.2989, 0.587, 0.114};

  /** Bit k tells whether red is the lowest band at a hue of k sixths of a turn. */
  private static final int RED_IS_LOWEST = 0b011100_011100_011100;

  private final Node image;
  private final Levels levels;
  private final int bandAxis;
  private final int bands;
  private final List<Change> changes = new ArrayList<>();
  private final List<Node> means = new ArrayList<>();
  private boolean mixesBands;

  public Colours(Node image) {
    this.image = image;
    this.bandAxis = image.rank() - 1;
    this.bands = image.rank() < 3 ? 0 : image.shape().length(bandAxis);
    if (bands != 1 && bands != RGB) {
      throw new TensorException(
          "shape %s is not height, width and 1 or 3 bands; tensor_transpose moves the bands last, and tensor_unsqueeze adds one"
              .formatted(image.shape()));
    }
    this.levels = new Levels(image.dtype());
  }

  public Colours brightness(Factor factor) {
    Term gain = term(levels.working(), factor);
    changes.add((pixel, mean) -> pixel.map(x -> levels.clamped(gain.times(levels.number(x)))));
    return this;
  }

  /** May be called once. */
  public Colours contrast(Factor factor) {
    Shape pixels = image.shape().leading(bandAxis);
    AxisSet plane = new AxisSet(pixels, 0b11 << (bandAxis - 2));
    Node mean = Sums.mean(new Reduction(grey(pixels), plane, false, false));
    means.add(Reindex.repeating(Casts.cast(mean, levels.working()), image.shape(), Term::axis));
    changes.add((pixel, grey) -> pixel.map(blend(factor, grey)));
    return this;
  }

  public Colours saturation(Factor factor) {
    return mixing(factor, pixel -> pixel.map(blend(factor, levels.number(grey(pixel)))));
  }

  public Colours hue(Factor turns) {
    if (bands == RGB && !image.dtype().isFloat() && image.dtype().bytes() > Short.BYTES) {
      throw new TensorException(
          "a hue is computed in float32, which cannot hold the levels of %s; cast the image to uint8, or to floats from 0 to 1"
              .formatted(image.dtype()));
    }
    if (bands == RGB && !changes.isEmpty()) {
      // A hue fills a loop by itself: two loops take less time than one that does it all.
      return new Colours(Elementwise.stored(image())).hue(turns);
    }
    return mixing(turns, pixel -> turned(pixel, term(DType.FLOAT32, turns)));
  }

  /** Makes each band the pixel's grey, in the rows whose factor is not 0. */
  Colours greyIf(Factor chosen) {
    Term isGrey = term(DType.FLOAT32, chosen).isNonZero();
    return mixing(
        chosen,
        pixel -> {
          Term grey = grey(pixel);
          return pixel.map(x -> isGrey.select(grey, x));
        });
  }

  /** Returns the image after the changes so far. */
  public Node image() {
    return changes.isEmpty() ? image : compute(image.shape(), mixesBands, Pixel::own);
  }

  /** Returns the grey of {@link #image}, as one band. */
  public Node grey() {
    return bands == 1 ? image() : grey(image.shape().with(bandAxis, 1));
  }

  private Node grey(Shape shape) {
    return compute(shape, true, this::grey);
  }

  private Node compute(Shape shape, boolean readsBands, Function<Pixel, Term> result) {
    List<Node> sources = new ArrayList<>();
    for (int band = 0; readsBands && band < bands; band++) {
      Term fixed = Term.index(band);
      sources.add(Reindex.repeating(image, shape, i -> i == bandAxis ? fixed : Term.axis(i)));
    }
    int read = sources.size();
    if (shape.equals(image.shape())) {
      sources.add(image);
    }
    int own = sources.size() - 1;
    sources.addAll(means);
    return new Elementwise(
        image.dtype(),
        shape,
        sources,
        x -> {
          Pixel pixel = new Pixel(x.subList(0, read), x.get(own));
          for (Change change : changes) {
            pixel = change.of(pixel, x.get(x.size() - 1));
          }
          return result.apply(pixel);
        });
  }

  private Colours mixing(Factor factor, UnaryOperator<Pixel> change) {
    if (bands == RGB) {
      mixesBands = true;
      changes.add((pixel, mean) -> change.apply(pixel));
    } else {
      // One band stays as it is. The factor is still read, so that a bad one is refused.
      Term never = term(DType.FLOAT32, factor).isNan();
      changes.add((pixel, mean) -> pixel.map(x -> never.select(x.like(0), x)));
    }
    return this;
  }

  private Term grey(Pixel pixel) {
    if (bands == 1) {
      return pixel.bands().get(0);
    }
    Term sum = weighted(pixel, 0).plus(weighted(pixel, 1));
    return levels.stored(levels.rounded(sum).plus(weighted(pixel, 2)));
  }

  private Term weighted(Pixel pixel, int band) {
    Term level = levels.number(pixel.bands().get(band));
    return levels.rounded(level.times(Term.real(level.type(), GREY_WEIGHTS[band])));
  }

  /** Moves a level away from {@code grey}, or towards it for a factor below 1. */
  private UnaryOperator<Term> blend(Factor factor, Term grey) {
    Term gain = term(levels.working(), factor);
    Term rest = term(levels.working(), (rows, row) -> 1 - factor.of(rows, row));
    Term base = levels.rounded(rest.times(grey));
    return x -> levels.clamped(levels.rounded(gain.times(levels.number(x))).plus(base));
  }

  /** Goes to hue, saturation and value and back, in float32 for every dtype. */
  private Pixel turned(Pixel pixel, Term turns) {
    List<Term> rgb = pixel.bands().stream().map(levels::fraction).toList();
    Term red = rgb.get(0);
    Term green = rgb.get(1);
    Term blue = rgb.get(2);
    Term one = red.like(1);
    Term six = red.like(6);
    Term value = red.max(green).max(blue);
    Term least = red.min(green).min(blue);
    Term isGrey = value.equalTo(least);
    Term chroma = value.minus(least);
    Term saturation = chroma.over(isGrey.select(one, value));

    Term isRed = value.equalTo(red);
    Term isGreen = value.equalTo(green);
    Term divisor = isGrey.select(one, chroma);
    Term before = value.minus(isRed.select(blue, isGreen.select(red, green))).over(divisor);
    Term after = value.minus(isRed.select(green, isGreen.select(blue, red))).over(divisor);
    Term primary = isRed.select(red.like(0), isGreen.select(red.like(2), red.like(4)));
    Term hue = wrapped(primary.plus(before).minus(after).over(six).plus(one));

    Term sixths = wrapped(hue.plus(turns)).times(six);
    Term within = wrapped(sixths);
    Term sector = sixths.to(Scalar.INT);
    UnaryOperator<Term> level =
        band -> {
          // Each band does what red does, a third of a turn after the band before it.
          Term lag = Term.index(6).minus(band.plus(band)).to(Scalar.INT);
          Term ends = sector.like(RED_IS_LOWEST).shiftRight(sector.plus(lag)).and(sector.like(3));
          Term start = ends.and(ends.like(1));
          Term slope = ends.shiftRight(ends.like(1)).minus(start);
          Term fade = start.to(Scalar.FLOAT).plus(slope.to(Scalar.FLOAT).times(within));
          Term faded = value.times(one.minus(saturation.times(fade)));
          // torchvision clamps all bands but the highest. Unsigned levels are always in range.
          return levels.ofFraction(
              image.dtype().isUnsignedInteger()
                  ? faded
                  : ends.isNonZero().select(faded.max(faded.like(0)).min(one), faded));
        };
    return new Pixel(
        List.of(Term.index(0), Term.index(1), Term.index(2)).stream().map(level).toList(),
        level.apply(Term.axis(bandAxis)));
  }

  private static Term wrapped(Term turns) {
    return turns.minus(Term.math("floor", turns));
  }

  private static Term term(DType dtype, Factor factor) {
    return Casts.fromBits(
        dtype,
        Term.rowValue(Scalar.LONG, (rows, row) -> Elements.floatBits(dtype, factor.of(rows, row))));
  }
}
