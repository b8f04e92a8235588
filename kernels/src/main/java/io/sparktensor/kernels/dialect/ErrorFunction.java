package io.sparktensor.kernels.dialect;

import java.util.DoubleSummaryStatistics;

/** The error function, which the JDK lacks: Taylor's series about the nearest of some points. */
final class ErrorFunction {
  private static final double SPACING = 0x1p-4;
  private static final int DEGREE = 10;

  /** From here on the function rounds to 1. */
  private static final int END = 6;

  private static final double[][] SERIES = tabulate();

  private ErrorFunction() {}

  static double of(double x) {
    double size = Math.abs(x);
    if (!(size < END)) {
      return Math.signum(x);
    }
    int point = (int) (size / SPACING + 0.5);
    double value = SERIES[point][0] + rise(SERIES[point], size - point * SPACING);
    return Math.copySign(Math.min(value, 1), x);
  }

  private static double rise(double[] series, double distance) {
    double sum = 0;
    for (int power = DEGREE; power > 0; power--) {
      sum = (sum + series[power]) * distance;
    }
    return sum;
  }

  /** The coefficients follow from y'' = -2 x y', and each value from the rises before it. */
  private static double[][] tabulate() {
    double[][] all = new double[(int) (END / SPACING) + 1][DEGREE + 1];
    DoubleSummaryStatistics value = new DoubleSummaryStatistics(); // a compensated sum
    for (int point = 0; point < all.length; point++) {
      double x = point * SPACING;
      double[] series = all[point];
      series[1] = 2 / Math.sqrt(Math.PI) * StrictMath.exp(-x * x);
      for (int n = 2; n <= DEGREE; n++) {
        series[n] = -2 * (x * series[n - 1] + series[n - 2] * (n - 2) / (n - 1)) / n;
      }
      if (point > 0) {
        value.accept(rise(all[point - 1], SPACING / 2));
        value.accept(-rise(series, -SPACING / 2));
      }
      series[0] = value.getSum();
    }
    return all;
  }
}
