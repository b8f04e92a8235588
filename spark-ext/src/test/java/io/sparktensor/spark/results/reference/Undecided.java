package io.sparktensor.spark.results.reference;

/** More than one answer is right, as when a rounded sum is truncated to an integer. */
public final class Undecided extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private Undecided(String cause) {
    super(cause);
  }

  static void unless(boolean decided, String cause) {
    if (!decided) {
      throw new Undecided(cause);
    }
  }
}
