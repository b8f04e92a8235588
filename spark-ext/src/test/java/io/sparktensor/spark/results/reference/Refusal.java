package io.sparktensor.spark.results.reference;

/** The arguments are bad input: the product must refuse them too. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private Refusal(String cause) {
    super(cause);
  }

  static void unless(boolean valid, String cause) {
    if (!valid) {
      throw new Refusal(cause);
    }
  }
}
