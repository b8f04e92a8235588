package io.sparktensor.kernels.dialect;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What differs between the languages that kernels are printed in. */
public interface Dialect {
  /** How many rows a launch has: at least one. */
  Term ROWS = Term.name(Scalar.INDEX, "rows");

  /** How many items those rows have. */
  Term ITEMS = Term.name(Scalar.INDEX, "items");

  String type(Scalar type);

  /** Tells whether the sums and products that make an element's address are done in 64 bits. */
  boolean addressesInLongs();

  String constant(Scalar type, long bits);

  /** Prints one step, or returns null where the shared C-like form serves. Arguments are atoms. */
  @Nullable String special(Term term, List<String> arguments);

  /** Declares an array of zeros. {@code lengths} are in brackets. */
  String array(Scalar type, String name, String lengths);

  String store(DType dtype, String pointer, String index, String value);

  /**
   * Wraps a body that may use {@code table}, {@code base}, {@code rows}, {@code items}, and the
   * buffers {@code b0} and up. It runs once for each {@code id}.
   */
  String kernel(int number, int buffers, int groupSize, String body);

  String program(List<String> kernels);

  /** Returns the name of kernel {@code number} of a program. */
  static String kernelName(int number) {
    return "kernel" + number;
  }
}
