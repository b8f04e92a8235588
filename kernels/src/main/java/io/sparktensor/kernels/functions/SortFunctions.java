package io.sparktensor.kernels.functions;

import java.util.List;

/** Functions that order elements. */
final class SortFunctions {
  static final List<Declaration> ALL = List.of();

  private SortFunctions() {}
}
