package io.sparktensor.spark;

import io.sparktensor.spark.install.Installation;
import io.sparktensor.spark.shim.SparkVersion;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/**
 * Adds the tensor functions to every session of an application: {@code --conf
 * spark.sql.extensions=io.sparktensor.spark.TensorExtensions}. For a session that is already
 * running, see {@link Tensors#install}.
 */
public final class TensorExtensions implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    SparkVersion.check();
    Installation.into(extensions);
    return BoxedUnit.UNIT;
  }
}
