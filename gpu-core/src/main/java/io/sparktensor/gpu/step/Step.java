package io.sparktensor.gpu.step;

import java.util.stream.IntStream;

/**
 * One piece of work on each batch. It reads and writes values: columns that are numbered through a
 * {@link StepList}, starting with the batch's own.
 */
public sealed interface Step permits HostStep, KernelStep, ModelStep, FoldStep {
  /** Returns the numbers of the values that it reads. */
  IntStream reads();

  /**
   * Does something for each kind of step. A new kind must be added here, and so reaches them all.
   */
  interface Visitor {
    void visit(HostStep step);

    void visit(KernelStep step);

    void visit(ModelStep step);

    void visit(FoldStep step);
  }

  void accept(Visitor visitor);
}
