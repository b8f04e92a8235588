package io.sparktensor.spark.source;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Goes through a task's shares of the arrays of one store. */
final class StoreSplit implements SplitReader {
  record Part(String name, Share share) implements Serializable {}

  private final TensorFileScan scan;
  private final Store store;
  private final Iterator<Part> parts;
  private @Nullable SplitReader array;
  private String subject = "";

  /** Takes {@code store}. */
  StoreSplit(TensorFileScan scan, Store store, List<Part> parts) {
    this.scan = scan;
    this.store = store;
    this.parts = parts.iterator();
  }

  /**
   * Takes {@code store}, which is a file that Spark has split by its bytes. The wanted tiles of all
   * its arrays are shared out in that proportion.
   */
  static StoreSplit of(TensorFileScan scan, Store store, Share split) throws IOException {
    try (Scope opening = new Scope()) {
      opening.own(store);
      Map<String, Long> weights = new LinkedHashMap<>();
      for (String name : store.names(scan.rowFilter())) {
        try {
          weights.put(
              name, scan.options().describe() ? 1 : ArrayScan.of(scan, store, name).weight());
        } catch (TensorException e) {
          skipOrThrow(scan, e.in(store.subject(name)));
        }
      }
      Share own = split.of(weights.values().stream().reduce(0L, Math::addExact));
      List<Part> parts = new ArrayList<>();
      long before = 0;
      for (Map.Entry<String, Long> array : weights.entrySet()) {
        parts.add(new Part(array.getKey(), own.within(before, array.getValue())));
        before += array.getValue();
      }
      parts.removeIf(part -> part.share.isEmpty());
      opening.release();
      return new StoreSplit(scan, store, parts);
    }
  }

  /** A damaged array that is skipped does not cost the store its other arrays. */
  static void skipOrThrow(TensorFileScan scan, TensorException error) {
    if (!scan.options().ignoreCorruptFiles() || UnsupportedFile.caused(error)) {
      throw error;
    }
    LoggerFactory.getLogger(StoreSplit.class).warn("Skipped {}", error.getMessage());
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    while (array != null || parts.hasNext()) {
      try {
        if (array == null) {
          Part part = parts.next();
          subject = store.subject(part.name);
          if (scan.options().describe()) {
            return Description.of(scan, store, part.name);
          }
          array = new TileBatches(scan, store, part);
        }
        Vectors vectors = array.next();
        if (vectors != null) {
          return vectors;
        }
      } catch (TensorException e) {
        skipOrThrow(scan, e.in(subject));
      }
      closeArray();
    }
    return null;
  }

  private void closeArray() throws IOException {
    SplitReader closing = array;
    array = null;
    if (closing != null) {
      closing.close();
    }
  }

  @Override
  public void close() throws IOException {
    try (store) {
      closeArray();
    }
  }
}
