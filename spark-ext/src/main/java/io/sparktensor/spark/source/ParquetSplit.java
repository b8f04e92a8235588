package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.parquet.ExtraType;
import io.sparktensor.spark.format.parquet.ParquetFile;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.TensorSchema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.util.HadoopCodecs;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** Goes through the row groups of a Parquet file whose middle lies in a split. */
final class ParquetSplit implements SplitReader {
  private final TensorFileScan scan;
  private final Configuration conf;
  private final CompressionCodecFactory codecs;
  private final ParquetFile file;
  private final Iterator<BlockMetaData> groups;

  /** The file's name for each field of the scan that is read as a tensor, by its ordinal. */
  private final Map<Integer, String> tensorNames = new TreeMap<>();

  private final @Nullable ParquetSqlColumns others;
  private @Nullable ParquetTensors tensors;
  private long leftInGroup;

  /** Borrows {@code bytes}. */
  ParquetSplit(TensorFileScan scan, PartitionedFile split, ByteSource bytes) throws IOException {
    this.scan = scan;
    this.conf = scan.conf();
    this.codecs = HadoopCodecs.newFactory(conf, 0);
    this.file = ParquetFile.open(bytes, split.start(), split.length());
    this.groups = ParquetPushdown.rowGroups(file, scan.filters(), conf).iterator();
    scan.requireRelated(FileKind.PARQUET, storedNames());
    List<StructField> otherFields = new ArrayList<>();
    Map<String, DataType> otherTypes = new HashMap<>();
    StructField[] fields = scan.schema().fields();
    for (int ordinal = 0; ordinal < fields.length; ordinal++) {
      String name = storedName(fields[ordinal]);
      if (name != null && isReadAsTensor(fields[ordinal], name)) {
        tensorNames.put(ordinal, name);
      } else {
        otherFields.add(fields[ordinal]);
        if (name != null) {
          otherTypes.put(name, fields[ordinal].dataType());
        }
      }
    }
    this.others =
        otherFields.isEmpty() || !groups.hasNext()
            ? null
            : new ParquetSqlColumns(
                file,
                new StructType(otherFields.toArray(StructField[]::new)),
                otherTypes,
                codecs,
                conf,
                scan.settings().options().batchBytes());
  }

  static boolean recognizes(ByteSource file) throws IOException {
    return ParquetFile.recognizes(file);
  }

  static FileColumns columns(Path path, ByteSource bytes, Configuration conf) throws IOException {
    return new ParquetTypes(ParquetFile.open(bytes, 0, 0), conf).columns(path);
  }

  private List<String> storedNames() {
    return file.schema().getFields().stream().map(Type::getName).toList();
  }

  private @Nullable String storedName(StructField field) {
    boolean caseSensitive = ParquetSettings.isOn(conf, SQLConf.CASE_SENSITIVE());
    List<String> names =
        storedNames().stream()
            .filter(caseSensitive ? field.name()::equals : field.name()::equalsIgnoreCase)
            .toList();
    if (names.size() > 1) {
      throw new TensorException("column '%s' could be any of %s".formatted(field.name(), names));
    }
    return names.isEmpty() ? null : names.get(0);
  }

  private boolean isReadAsTensor(StructField field, String name) {
    if (TensorSchema.isTensor(field.dataType())
        && !file.holdsTensors(name)
        && file.extraType(List.of(name)) != ExtraType.UNTYPED
        && groups.hasNext()) {
      throw new TensorException("column '%s' does not hold tensors in this file".formatted(name));
    }
    return file.holdsTensors(name) && TensorSchema.isPartOfTensor(field.dataType());
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (leftInGroup == 0) {
      if (!groups.hasNext()) {
        return null;
      }
      BlockMetaData group = groups.next();
      leftInGroup = group.getRowCount();
      if (others != null) {
        others.start(group);
      }
      if (!tensorNames.isEmpty()) {
        List<String> names = List.copyOf(tensorNames.values());
        tensors = new ParquetTensors(file, group, names, codecs, scan.settings());
      }
    }
    int limit = (int) Math.min(leftInGroup, Batch.MAX_ROWS);
    if (others != null) {
      limit = Math.min(limit, others.available());
    }
    List<TensorColumn> read = tensors == null ? List.of() : tensors.read(limit);
    int rows = read.isEmpty() ? limit : read.get(0).rows();
    leftInGroup -= rows;
    List<ColumnVector> vectors = others == null ? new ArrayList<>() : others.take(rows);
    Iterator<TensorColumn> columns = read.iterator();
    for (int ordinal : tensorNames.keySet()) {
      StructType fields = (StructType) scan.schema().apply(ordinal).dataType();
      vectors.add(ordinal, new TensorColumnVector(columns.next(), fields));
    }
    return new Vectors(rows, vectors);
  }

  @Override
  public void close() throws IOException {
    codecs.release();
    if (others != null) {
      others.close();
    }
  }
}
