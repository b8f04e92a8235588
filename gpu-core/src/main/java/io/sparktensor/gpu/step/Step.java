package io.sparktensor.gpu.step;

import java.util.stream.IntStream;

/**
 * One piece of work on each batch. It reads and writes values: columns that are numbered through a
 * {@link StepList}, starting with the batch's own.
 */
public sealed interface Step permits HostStep, KernelStep, FoldStep {
  /** Returns the numbers of the values that it reads. */
  IntStream reads();
}
