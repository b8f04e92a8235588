package io.sparktensor.spark.source;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/**
 * A Hadoop configuration on its way to the tasks. Hadoop's own form starts a gzip stream for each
 * of a thousand entries, which is a large part of a short query's time.
 */
final class HadoopSettings implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String[] keysAndValues;
  private transient @Nullable Configuration configuration;

  HadoopSettings(Configuration configuration) {
    List<String> flat = new ArrayList<>();
    configuration.forEach(entry -> Collections.addAll(flat, entry.getKey(), entry.getValue()));
    this.keysAndValues = flat.toArray(String[]::new);
    this.configuration = configuration;
  }

  /** Returns the configuration that an executor's tasks share. */
  synchronized Configuration get() {
    if (configuration == null) {
      configuration = new Configuration(false);
      for (int i = 0; i < keysAndValues.length; i += 2) {
        configuration.set(keysAndValues[i], keysAndValues[i + 1]);
      }
    }
    return configuration;
  }
}
