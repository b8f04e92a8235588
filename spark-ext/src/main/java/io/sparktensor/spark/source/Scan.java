package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.column.TensorSchema;
import io.sparktensor.spark.settings.TaskSettings;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.SerializableWritable;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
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
    Broadcast<SerializableWritable<HadoopSettings>> hadoopConf)
    implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {

  /** Returns what each field of the schema stands for in a file of arrays or an image. */
  List<ArrayColumn> columns() {
    return Arrays.stream(schema.fields()).map(ArrayColumn::of).toList();
  }

  /**
   * Refuses a table that has none of the scan's tensor columns or, if the scan has none, none of
   * its columns at all. It is a stray file, which would otherwise read as rows of NULLs.
   */
  void requireRelated(List<String> fileColumns) {
    List<StructField> all = List.of(dataSchema.fields());
    List<StructField> tensors =
        all.stream().filter(field -> TensorSchema.isTensor(field.dataType())).toList();
    List<String> wanted =
        (tensors.isEmpty() ? all : tensors).stream().map(StructField::name).toList();
    if (!wanted.isEmpty()
        && wanted.stream()
            .noneMatch(name -> fileColumns.stream().anyMatch(name::equalsIgnoreCase))) {
      throw new TensorException(
          "its columns are %s, with none of %s; option pathGlobFilter picks files"
              .formatted(fileColumns, wanted));
    }
  }

  /** Spark closes the result when it moves on to the next file, and when the task ends. */
  @Override
  @SuppressWarnings("unchecked") // A columnar FileFormat passes its batches off as rows.
  public Iterator<InternalRow> apply(PartitionedFile split) {
    Iterator<?> results = new SplitIterator(this, split, new AnySplit(this, split));
    return (Iterator<InternalRow>) results;
  }
}
