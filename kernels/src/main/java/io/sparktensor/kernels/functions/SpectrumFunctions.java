package io.sparktensor.kernels.functions;

import java.util.List;

/** Functions that go between signals and their spectra. */
final class SpectrumFunctions {
  static final List<Declaration> ALL = List.of();

  private SpectrumFunctions() {}
}
