package io.sparktensor.spark.sink;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.IOUtils;

/** Owns the spills of one output file. */
final class Spills implements Closeable {
  private final List<Spill> all = new ArrayList<>();

  Spill create() {
    Spill spill = new Spill();
    all.add(spill);
    return spill;
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(all.toArray(Closeable[]::new));
  }
}
