package io.sparktensor.gpu.search;

/**
 * The exact merit of a pair, in float64. {@code search.cl} adds in the same order, so every device
 * gives the same bits. Not thread-safe.
 */
final class Merits {
  /** Element i is added to sum i modulo this, and then the sums are added in order. */
  private static final int SUMS = 8;

  private final Measure measure;
  private final Vectors queries;
  private final double[] query;
  private final double[] other;

  Merits(Measure measure, Vectors queries) {
    this.measure = measure;
    this.queries = queries;
    this.query = new double[queries.length];
    this.other = new double[queries.length];
  }

  double of(int queryIndex, Vectors stored, int index) {
    if (measure == Measure.HAMMING) {
      int bits = 0;
      for (int word = 0; word < stored.stride / Long.BYTES; word++) {
        bits += Long.bitCount(queries.word(queryIndex, word) ^ stored.word(index, word));
      }
      return -bits;
    }
    queries.read(queryIndex, query);
    stored.read(index, other);
    if (measure == Measure.L2) {
      for (int i = 0; i < other.length; i++) {
        other[i] -= query[i];
      }
      return -Math.sqrt(dot(other, other));
    }
    double product = dot(query, other);
    double queryNorm = queries.norm(queryIndex);
    double norm = stored.norm(index);
    if (measure == Measure.DOT || queryNorm * norm == 0) {
      return product;
    }
    // The square of a rounded root would leave a vector's cosine with itself just short of 1.
    return queryNorm == norm && Math.sqrt(product) == norm
        ? 1
        : Math.max(-1, Math.min(product / (queryNorm * norm), 1));
  }

  static double dot(double[] a, double[] b) {
    double[] sums = new double[SUMS];
    int whole = a.length & -SUMS;
    for (int first = 0; first < whole; first += SUMS) {
      for (int sum = 0; sum < SUMS; sum++) {
        sums[sum] += a[first + sum] * b[first + sum];
      }
    }
    for (int i = whole; i < a.length; i++) {
      sums[i - whole] += a[i] * b[i];
    }
    double total = 0;
    for (double sum : sums) {
      total += sum;
    }
    return total;
  }
}
