package io.sparktensor.spark.source;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableUtils;
import org.jspecify.annotations.Nullable;

/**
 * A Hadoop configuration on its way to the tasks. Hadoop's own form starts a gzip stream for each
 * of a thousand entries, which is a large part of a short query's time. As a {@link Writable} it
 * needs no registration with Kryo.
 */
final class HadoopSettings implements Writable {
  private String[] keysAndValues = {};
  private @Nullable Configuration configuration;

  /** Hadoop calls this before {@link #readFields}. */
  HadoopSettings() {}

  HadoopSettings(Configuration configuration) {
    List<String> flat = new ArrayList<>();
    configuration.forEach(entry -> Collections.addAll(flat, entry.getKey(), entry.getValue()));
    this.keysAndValues = flat.toArray(String[]::new);
    this.configuration = configuration;
  }

  @Override
  public void write(DataOutput output) throws IOException {
    WritableUtils.writeStringArray(output, keysAndValues);
  }

  @Override
  public void readFields(DataInput input) throws IOException {
    keysAndValues = WritableUtils.readStringArray(input);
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
