package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Term;
import java.util.Map;

/**
 * How one row of a stage is walked: in one or two kernels, each a number of independent items.
 * Schedules are values, and part of a program's key.
 */
public interface Schedule {
  /** The usual size of a work-group on a GPU, and the largest. */
  int GROUP_SIZE = 256;

  default int passes() {
    return 1;
  }

  default int groupSize(int pass) {
    return GROUP_SIZE;
  }

  /** Returns how many work-items share each item. */
  default int lanes(int pass) {
    return 1;
  }

  /**
   * Returns how many neighbouring items, of any rows, share their {@link #lanes}. Past 1, {@link
   * #emit} is given the number of a work-group, and finds its items itself.
   */
  default int span(int pass) {
    return 1;
  }

  /**
   * Returns, by slot, the sizes that all rows of this schedule share. Its code has them as
   * constants.
   */
  default Map<Integer, Long> fixedSizes() {
    return Map.of();
  }

  Term items(int pass, Stage stage, Sizes sizes);

  default boolean hasPartials() {
    return false;
  }

  /** Returns the size of the stage's partials region. The sizes are constants. */
  default long partialBytes(Stage stage, Sizes sizes) {
    return 0;
  }

  /** Emits the code of one item. */
  void emit(int pass, KernelScope walk, Term item);
}
