package io.sparktensor.kernels.functions;

import java.util.List;

/** Functions that change an image's colours. */
final class ColourFunctions {
  static final List<Declaration> ALL = List.of();

  private ColourFunctions() {}
}
