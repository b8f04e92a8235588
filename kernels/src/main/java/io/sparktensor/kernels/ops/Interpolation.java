package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.ir.Term;

/** How a resize finds a value between elements. */
public enum Interpolation {
  NEAREST(0),
  BILINEAR(1),
  BICUBIC(2);

  private final int radius;

  Interpolation(int radius) {
    this.radius = radius;
  }

  /** Returns the distance, in elements, from which on the filter is zero. */
  int radius() {
    return radius;
  }

  /** Tells whether some weights are negative, so that a result may leave its elements' range. */
  boolean overshoots() {
    return this == BICUBIC;
  }

  /** Returns the weight of an element at a signed distance: a triangle, or Keys's cubic. */
  Term filter(Term distance, boolean antialias) {
    Term x = distance.abs();
    Term one = x.like(1);
    Term zero = x.like(0);
    if (this != BICUBIC) {
      return x.less(one).select(one.minus(x), zero);
    }
    // PyTorch takes Pillow's slope with antialiasing, and OpenCV's without.
    double slope = antialias ? -0.5 : -0.75;
    Term near = x.polynomial(slope + 2, -(slope + 3), 0, 1);
    Term far = x.polynomial(slope, -5 * slope, 8 * slope, -4 * slope);
    return x.less(one).select(near, x.less(x.like(2)).select(far, zero));
  }
}
