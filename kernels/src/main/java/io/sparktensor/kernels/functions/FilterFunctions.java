package io.sparktensor.kernels.functions;

import java.util.List;

/** Functions that mix neighbouring elements. */
final class FilterFunctions {
  static final List<Declaration> ALL = List.of();

  private FilterFunctions() {}
}
