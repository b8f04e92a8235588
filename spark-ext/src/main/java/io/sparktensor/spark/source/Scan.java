package io.sparktensor.spark.source;

import io.sparktensor.spark.settings.TaskSettings;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import scala.Function1;
import scala.collection.Iterator;

/**
 * What a query reads of each file. Spark sends it to the tasks, which apply it to their splits.
 *
 * @param columns what each field of {@code schema} stands for
 */
record Scan(
    StructType schema,
    List<ArrayColumn> columns,
    StructType partitionSchema,
    ReadOptions options,
    TaskSettings settings,
    Broadcast<SerializableConfiguration> hadoopConf)
    implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {

  /** Spark closes the result when it moves on to the next file, and when the task ends. */
  @Override
  @SuppressWarnings("unchecked") // A columnar FileFormat passes its batches off as rows.
  public Iterator<InternalRow> apply(PartitionedFile split) {
    Iterator<?> results = new SplitIterator(this, split, new ArraySplit(this, split));
    return (Iterator<InternalRow>) results;
  }
}
