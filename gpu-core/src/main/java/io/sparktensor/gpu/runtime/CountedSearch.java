package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.search.Matches;
import io.sparktensor.gpu.search.Search;
import io.sparktensor.gpu.search.Vectors;

/** Gives a search on the host the metrics that a device's jobs give. */
record CountedSearch(Search search, Device device, Metrics metrics) implements Search {
  @Override
  public void offer(Vectors stored, boolean recurring) {
    long start = System.nanoTime();
    search.offer(stored, recurring);
    metrics.add(Metric.KERNEL_NANOS, System.nanoTime() - start);
    metrics.add(Metric.BATCHES, 1);
    metrics.ranOn(device);
  }

  @Override
  public Matches finish() {
    return search.finish();
  }
}
