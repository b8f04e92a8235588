package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.settings.TaskSettings;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SerializableWritable;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Function1;
import scala.collection.Iterator;

/**
 * What a query reads of each file. Spark sends it to the tasks, which apply it to their splits.
 *
 * @param schema the columns to read, out of {@code dataSchema}
 * @param filters conditions that Spark checks again, so a reader may give rows that fail them
 */
record TensorFileScan(
    StructType schema,
    StructType dataSchema,
    StructType partitionSchema,
    List<Filter> filters,
    ReadOptions options,
    TaskSettings settings,
    Broadcast<SerializableWritable<HadoopSettings>> hadoopConf)
    implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {

  Configuration conf() {
    return hadoopConf.value().value().get();
  }

  /** Returns what each field of the schema stands for in a file of arrays or an image. */
  List<ArrayColumn> columns() {
    return Arrays.stream(schema.fields()).map(ArrayColumn::of).toList();
  }

  /**
   * Refuses a table that has none of the scan's tensor columns or, if the scan has none, none of
   * its columns at all. It is a stray file, which would otherwise read as rows of NULLs. A shard
   * with no columns is not one, and neither is a file whose columns were merged with the others'.
   */
  void requireRelated(FileKind kind, List<String> fileColumns) {
    if (fileColumns.isEmpty() || options.mergesSchemas(kind, conf())) {
      return;
    }
    List<StructField> all = List.of(dataSchema.fields());
    List<StructField> tensors =
        all.stream().filter(field -> TensorSchema.isTensor(field.dataType())).toList();
    List<String> wanted =
        (tensors.isEmpty() ? all : tensors).stream().map(StructField::name).toList();
    if (!wanted.isEmpty()
        && wanted.stream()
            .noneMatch(name -> fileColumns.stream().anyMatch(name::equalsIgnoreCase))) {
      throw new TensorException(
          "its columns are %s, with none of %s; option pathGlobFilter picks files, and mergeSchema reads them all"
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
