package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.ir.Rows;
import java.util.ArrayList;
import java.util.List;

/**
 * Draws the box of a random resized crop, by torchvision's method. Users' stored results depend on
 * every detail here: see docs/random.md.
 */
public final class RandomBox {
  private static final String FUNCTION = "tensor_random_resized_crop";
  private static final int ATTEMPTS = 10;

  /** The bounds of a draw. */
  public record Interval(double low, double high) {
    double at(double fraction) {
      return low + (high - low) * fraction;
    }
  }

  record Box(long top, long left, long height, long width) {}

  private final Interval scale;
  private final Interval ratio;
  private final Interval logRatio;
  private final List<Draws.Uniform> draws = new ArrayList<>();

  /** {@code scale} bounds the box's share of the area, and {@code ratio} its width over height. */
  public RandomBox(WeakNumber key, WeakNumber seed, Interval scale, Interval ratio) {
    this.scale = scale;
    this.ratio = ratio;
    this.logRatio = new Interval(StrictMath.log(ratio.low()), StrictMath.log(ratio.high()));
    for (int draw = 0; draw < 2 * ATTEMPTS + 2; draw++) {
      draws.add(Draws.uniform(FUNCTION, key, seed, draw));
    }
  }

  /** Returns a row's box in an image that is not empty. */
  Box within(long height, long width, Rows rows, int row) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      double area = (double) (height * width) * scale.at(draws.get(2 * attempt).of(rows, row));
      double aspect = StrictMath.exp(logRatio.at(draws.get(2 * attempt + 1).of(rows, row)));
      long boxWidth = (long) Math.rint(Math.sqrt(area * aspect));
      long boxHeight = (long) Math.rint(Math.sqrt(area / aspect));
      if (0 < boxWidth && boxWidth <= width && 0 < boxHeight && boxHeight <= height) {
        double down = draws.get(2 * ATTEMPTS).of(rows, row);
        double across = draws.get(2 * ATTEMPTS + 1).of(rows, row);
        return new Box(
            (long) (down * (double) (height - boxHeight + 1)),
            (long) (across * (double) (width - boxWidth + 1)),
            boxHeight,
            boxWidth);
      }
    }
    return central(height, width);
  }

  /** Returns the largest central box whose ratio is in range. */
  private Box central(long height, long width) {
    double aspect = (double) width / (double) height;
    long boxHeight = aspect < ratio.low() ? side((double) width / ratio.low()) : height;
    long boxWidth = aspect > ratio.high() ? side((double) height * ratio.high()) : width;
    return new Box((height - boxHeight) / 2, (width - boxWidth) / 2, boxHeight, boxWidth);
  }

  private static long side(double length) {
    return Math.max(1, (long) Math.rint(length));
  }
}
