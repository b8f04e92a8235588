package io.sparktensor.spark.shim;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.FunctionSignature;
import org.apache.spark.sql.catalyst.plans.logical.NamedParametersSupport;
import org.apache.spark.sql.execution.datasources.parquet.VectorizedParquetRecordReader;
import scala.Option;

/** The calls that gained parameters in Spark 4.1, as they are up to 4.0. */
public final class Signatures {
  private Signatures() {}

  /** Puts named arguments in their positions, and defaults in the gaps. */
  public static List<Expression> rearrange(
      FunctionSignature signature, List<Expression> arguments, String function) {
    return Scala.list(
        NamedParametersSupport.defaultRearrange(signature, Scala.seq(arguments), function));
  }

  /** Opens the reader on the row groups that {@code footer} lists. */
  public static void open(
      VectorizedParquetRecordReader reader,
      FileSplit split,
      TaskAttemptContext task,
      ParquetMetadata footer)
      throws IOException, InterruptedException {
    reader.initialize(split, task, Option.apply(footer));
  }
}
