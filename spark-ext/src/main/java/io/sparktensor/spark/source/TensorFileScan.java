package io.sparktensor.spark.source;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.settings.TaskSettings;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SerializableWritable;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.types.UTF8String;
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
    Iterator<?> results = new DeferredErrors(new SplitIterator(this, split));
    return (Iterator<InternalRow>) results;
  }

  /** Makes the vector of the tensors, with these of their fields. */
  interface TensorVectors {
    ColumnVector of(StructType fields) throws IOException;
  }

  /** Returns a batch of an array or an image. {@code first} is the index of its first row. */
  SplitReader.Vectors vectors(String path, String name, long first, int rows, TensorVectors tensors)
      throws IOException {
    try (Scope scope = new Scope()) {
      List<ColumnVector> vectors = new ArrayList<>();
      for (StructField field : schema.fields()) {
        ColumnVector vector =
            switch (ArrayColumn.of(field)) {
              case PATH -> constant(path, rows);
              case NAME -> constant(name, rows);
              case INDEX -> indices(first, rows);
              case TENSOR -> tensors.of((StructType) field.dataType());
            };
        vectors.add(scope.own(vector));
      }
      scope.release();
      return new SplitReader.Vectors(rows, vectors);
    }
  }

  private static ColumnVector constant(String text, int rows) {
    ConstantColumnVector vector = new ConstantColumnVector(rows, DataTypes.StringType);
    vector.setUtf8String(UTF8String.fromString(text));
    return vector;
  }

  private static ColumnVector indices(long first, int rows) {
    OnHeapColumnVector vector = new OnHeapColumnVector(rows, DataTypes.LongType);
    IntStream.range(0, rows).forEach(row -> vector.putLong(row, first + row));
    return vector;
  }
}
