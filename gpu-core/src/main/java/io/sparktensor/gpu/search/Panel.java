package io.sparktensor.gpu.search;

import java.util.Arrays;

/**
 * The {@linkplain Screen forms} of a few queries, laid out to be multiplied with {@link #ROWS}
 * stored ones at a time. It is public for the generated subclass.
 */
public abstract class Panel {
  /** With more, the JIT no longer keeps all sums in AVX2's registers, and is half as fast. */
  public static final int ROWS = 4;

  /** Each form is padded with zeros to a multiple of this many elements. */
  static final int STEP = 4;

  /** Returns a panel of zeros for some of so many queries. */
  static Panel of(int depth, int queries) {
    return VectorPanels.isAvailable() ? VectorPanels.create(depth) : new Plain(depth, queries);
  }

  /** Returns how many queries it has. */
  public abstract int width();

  public abstract void set(int query, int element, float value);

  /**
   * Multiplies with the stored forms from {@code start} on, adding in the elements' order. Returns
   * false if every product is negative. Otherwise {@code products} has them, row after row.
   */
  public abstract boolean multiply(float[] stored, int start, float[] products);

  /** Its loops are of the kind that the JIT vectorises by itself. */
  private static final class Plain extends Panel {
    private static final int MAX_WIDTH = 256;

    private final float[][] elements;
    private final float[] sums;

    Plain(int depth, int queries) {
      this.sums = new float[Math.min(queries, MAX_WIDTH)];
      this.elements = new float[depth][sums.length];
    }

    @Override
    public int width() {
      return sums.length;
    }

    @Override
    public void set(int query, int element, float value) {
      elements[element][query] = value;
    }

    @Override
    public boolean multiply(float[] stored, int start, float[] products) {
      for (int row = 0; row < ROWS; row++) {
        Arrays.fill(sums, 0);
        for (int i = 0, at = start + row * elements.length;
            i < elements.length;
            i += STEP, at += STEP) {
          add(
              elements[i],
              stored[at],
              elements[i + 1],
              stored[at + 1],
              elements[i + 2],
              stored[at + 2],
              elements[i + 3],
              stored[at + 3]);
        }
        System.arraycopy(sums, 0, products, row * sums.length, sums.length);
      }
      return true;
    }

    private void add(
        float[] a, float w, float[] b, float x, float[] c, float y, float[] d, float z) {
      for (int query = 0; query < sums.length; query++) {
        sums[query] = sums[query] + a[query] * w + b[query] * x + c[query] * y + d[query] * z;
      }
    }
  }
}
