package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.fusion.Region;
import java.util.List;

/** Source code, and how to launch its kernels, which run in order. */
public record Program(String source, List<Kernel> kernels) {
  /**
   * One kernel. It takes the table, the word where its rows' entries start, the number of rows and
   * of items, and then the buffer of each of {@code regions}.
   *
   * @param lanes work-items for each {@code span} items
   */
  public record Kernel(List<Region> regions, int span, int lanes, int groupSize) {
    /** Returns how many work-items to launch, in whole groups. */
    public long workItems(int items) {
      long needed = (items + span - 1L) / span * lanes;
      return (needed + groupSize - 1) / groupSize * groupSize;
    }
  }
}
