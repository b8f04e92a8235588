package io.sparktensor.spark.source;

import io.sparktensor.spark.settings.TaskSettings;
import java.io.Serializable;
import java.util.Arrays;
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
 * @param schema the columns to read, out of {@code dataSchema}
 */
record Scan(
    StructType schema,
    StructType dataSchema,
    StructType partitionSchema,
    ReadOptions options,
    TaskSettings settings,
    Broadcast<SerializableConfiguration> hadoopConf)
    implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {

  /** Returns what each field of the schema stands for in a file of arrays or an image. */
  List<ArrayColumn> columns() {
    return Arrays.stream(schema.fields()).map(ArrayColumn::of).toList();
  }

  /** Spark closes the result when it moves on to the next file, and when the task ends. */
  @Override
  @SuppressWarnings("unchecked") // A columnar FileFormat passes its batches off as rows.
  public Iterator<InternalRow> apply(PartitionedFile split) {
    Iterator<?> results = new SplitIterator(this, split, new AnySplit(this, split));
    return (Iterator<InternalRow>) results;
  }
}
