package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.RowValue;
import java.util.Arrays;
import java.util.Locale;

/**
 * What can be changed of an image's colours, in the order in which a jitter changes it. Users'
 * stored results depend on that order, and on every detail of {@link #draw}: see docs/random.md.
 */
public enum Adjustment {
  BRIGHTNESS(0),
  CONTRAST(1),
  SATURATION(2),
  HUE(3);

  private final int drawNumber;

  Adjustment(int drawNumber) {
    this.drawNumber = drawNumber;
  }

  public Colours apply(Colours colours, Colours.Factor factor) {
    return switch (this) {
      case BRIGHTNESS -> colours.brightness(factor);
      case CONTRAST -> colours.contrast(factor);
      case SATURATION -> colours.saturation(factor);
      case HUE -> colours.hue(factor);
    };
  }

  /** Returns each row's factor, refusing one that is out of range. */
  public Colours.Factor factor(WeakNumber factor) {
    RowValue checked =
        factor.map(
            bits -> {
              if (!allows(factor.real(bits))) {
                throw new TensorException(
                    "factor is %s; use %s".formatted(factor.text(bits), allowed()));
              }
              return bits;
            });
    return (rows, row) -> factor.real(checked.of(rows, row));
  }

  /**
   * Returns the bounds of a jitter's factor. Two numbers are those bounds. One number x stands for
   * max(0, 1 - x) to 1 + x, or for the hue -x to x.
   */
  public RandomBox.Interval range(double[] given) {
    double[] bounds =
        given.length != 1
            ? given
            : new double[] {this == HUE ? -given[0] : Math.max(0, 1 - given[0]), same() + given[0]};
    if (bounds.length != 2 || !allows(bounds[0]) || !allows(bounds[1]) || bounds[0] > bounds[1]) {
      throw new TensorException(
          "%s is %s; give one number %s, or the lowest and highest factor, each %s"
              .formatted(
                  this,
                  given.length == 1 ? Double.toString(given[0]) : Arrays.toString(given),
                  this == HUE ? "from 0 to 0.5" : "of 0 or more",
                  allowed()));
    }
    return new RandomBox.Interval(bounds[0], bounds[1]);
  }

  /** Applies a drawn factor. A range of only the factor that changes nothing is left out. */
  public Colours jitter(
      Colours colours, RandomBox.Interval range, WeakNumber key, WeakNumber seed) {
    boolean idle = range.low() == same() && range.high() == same();
    return idle ? colours : apply(colours, draw(range, key, seed));
  }

  /** Gives low + (high - low) * u in float64. The draw's number takes the place of the axis. */
  private Colours.Factor draw(RandomBox.Interval range, WeakNumber key, WeakNumber seed) {
    Draws.Uniform u = Draws.uniform("tensor_random_color_jitter", key, seed, drawNumber);
    return (rows, row) -> range.at(u.of(rows, row));
  }

  private double same() {
    return this == HUE ? 0 : 1;
  }

  private boolean allows(double factor) {
    return this == HUE ? Math.abs(factor) <= 0.5 : factor >= 0 && Double.isFinite(factor);
  }

  private String allowed() {
    return this == HUE ? "a number from -0.5 to 0.5" : "a finite number of 0 or more";
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
