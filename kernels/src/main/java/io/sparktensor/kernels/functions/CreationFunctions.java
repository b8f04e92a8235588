package io.sparktensor.kernels.functions;

import java.util.List;

/** Functions that make a tensor from a few numbers. */
final class CreationFunctions {
  static final List<Declaration> ALL = List.of();

  private CreationFunctions() {}
}
