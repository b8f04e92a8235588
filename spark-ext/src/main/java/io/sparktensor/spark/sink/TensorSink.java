package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import org.apache.hadoop.mapreduce.Job;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.types.StructType;

/** Not yet written. */
public final class TensorSink {
  private TensorSink() {}

  public static OutputWriterFactory prepare(
      SparkSession session,
      Job job,
      scala.collection.immutable.Map<String, String> options,
      StructType schema) {
    throw new TensorException("the tensor format only reads");
  }
}
