package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.settings.TaskSettings;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SerializableWritable;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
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
    RowFilter rowFilter,
    ReadOptions options,
    TaskSettings settings,
    Tasks tasks,
    Broadcast<SerializableWritable<HadoopSettings>> hadoopConf)
    implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {

  static TensorFileScan of(
      SparkSession session,
      StructType schema,
      StructType dataSchema,
      StructType partitionSchema,
      List<Filter> filters,
      RowFilter rowFilter,
      ReadOptions options,
      Configuration conf) {
    return new TensorFileScan(
        schema,
        dataSchema,
        partitionSchema,
        filters,
        rowFilter,
        options,
        TaskSettings.of(session.sessionState().conf()),
        Tasks.of(session),
        JavaSparkContext.fromSparkContext(session.sparkContext())
            .broadcast(new SerializableWritable<>(new HadoopSettings(conf))));
  }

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
    SplitIterator.Opener opener =
        owned -> {
          ByteSource file = owned.own(TaskFile.open(split.toPath(), split.fileSize(), conf()));
          return FileKind.of(file, options).reader(this, split, file);
        };
    Iterator<?> results =
        new DeferredErrors(
            new SplitIterator(this, split.toPath(), split.partitionValues(), opener));
    return (Iterator<InternalRow>) results;
  }

  /** Makes the vector of the tensors, with these of their fields. */
  interface TensorVectors {
    ColumnVector of(StructType fields) throws IOException;
  }

  /** Makes the vector of a column other than the path and the name. */
  interface Columns {
    ColumnVector of(ArrayColumn column, DataType type) throws IOException;
  }

  /** Gives these fields of some tensors, which are read when a query first uses their data. */
  TensorColumnVector tensors(
      int rows,
      IntFunction<@Nullable TensorType> types,
      Supplier<TensorColumn> reader,
      StructType fields) {
    // Spark can skip a damaged file only if the failure comes from this reader's own call.
    return options.ignoreCorruptFiles() && fields.getFieldIndex(TensorSchema.DATA).isDefined()
        ? new TensorColumnVector(reader.get(), fields)
        : TensorColumnVector.deferred(types, rows, reader, fields);
  }

  /** Returns a batch of an array or an image. {@code first} is the index of its first row. */
  SplitReader.Vectors vectors(String path, String name, long first, int rows, TensorVectors tensors)
      throws IOException {
    return vectors(
        path,
        name,
        rows,
        (column, type) ->
            column == ArrayColumn.INDEX
                ? indices(rows, row -> first + row)
                : tensors.of((StructType) type));
  }

  SplitReader.Vectors vectors(String path, String name, int rows, Columns others)
      throws IOException {
    try (Scope scope = new Scope()) {
      List<ColumnVector> vectors = new ArrayList<>();
      for (StructField field : schema.fields()) {
        ArrayColumn column = ArrayColumn.of(field);
        ColumnVector vector =
            switch (column) {
              case PATH -> constant(path, rows);
              case NAME -> constant(name, rows);
              default -> others.of(column, field.dataType());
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

  static ColumnVector indices(int rows, IntToLongFunction indices) {
    OnHeapColumnVector vector = new OnHeapColumnVector(rows, DataTypes.LongType);
    IntStream.range(0, rows).forEach(row -> vector.putLong(row, indices.applyAsLong(row)));
    return vector;
  }
}
