package io.sparktensor.kernels.fusion;

/** One row's part of a buffer. All scratch regions share a buffer; the others have one each. */
public record Region(Kind kind, int index) {
  /** What the buffer holds. */
  public enum Kind {
    INPUT,
    CONSTANT,
    OUTPUT,
    SCRATCH
  }
}
