package io.sparktensor.spark.shim;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.FunctionSignature;
import org.apache.spark.sql.catalyst.plans.logical.NamedParametersSupport;
import org.apache.spark.sql.execution.datasources.parquet.VectorizedParquetRecordReader;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/** The calls that gained parameters in Spark 4.1, as they are from 4.1 on. */
public final class Signatures {
  private Signatures() {}

  /** Puts named arguments in their positions, and defaults in the gaps. */
  public static List<Expression> rearrange(
      FunctionSignature signature, List<Expression> arguments, String function) {
    return Scala.list(
        NamedParametersSupport.defaultRearrange(
            signature, Scala.seq(arguments), function, SQLConf.get().resolver()));
  }

  /** Opens the reader on the row groups that {@code footer} lists. */
  public static void open(
      VectorizedParquetRecordReader reader,
      FileSplit split,
      TaskAttemptContext task,
      ParquetMetadata footer)
      throws IOException, InterruptedException {
    HadoopInputFile file = HadoopInputFile.fromPath(split.getPath(), task.getConfiguration());
    SeekableInputStream stream = file.newStream();
    boolean taken = false;
    try {
      reader.initialize(
          split, task, Option.apply(file), Option.apply(stream), Option.apply(footer));
      taken = true;
    } finally {
      if (!taken) {
        stream.close();
      }
    }
  }
}
