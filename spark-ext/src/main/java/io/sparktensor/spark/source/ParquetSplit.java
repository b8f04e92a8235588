package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.column.TensorColumnVector;
import io.sparktensor.spark.column.TensorSchema;
import io.sparktensor.spark.format.ByteSource;
import io.sparktensor.spark.format.parquet.Damage;
import io.sparktensor.spark.format.parquet.ParquetFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.Footer;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.hadoop.util.HadoopCodecs;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** Goes through the row groups of a Parquet file whose middle lies in a split. */
final class ParquetSplit implements SplitReader {
  private final Scan scan;
  private final PartitionedFile split;
  private final Configuration conf;
  private final CompressionCodecFactory codecs;
  private final ParquetFile file;
  private final Iterator<BlockMetaData> groups;

  /** The file's name for each field of the scan that is read as a tensor, by its ordinal. */
  private final Map<Integer, String> tensorNames = new TreeMap<>();

  private final List<StructField> otherFields = new ArrayList<>();
  private @Nullable ParquetOthers others;
  private @Nullable ParquetTensors tensors;
  private long leftInGroup;

  /** Borrows {@code bytes}. */
  ParquetSplit(Scan scan, PartitionedFile split, ByteSource bytes) throws IOException {
    this.scan = scan;
    this.split = split;
    this.conf = scan.hadoopConf().value().value().get();
    this.codecs = HadoopCodecs.newFactory(conf, 0);
    this.file = ParquetFile.open(bytes, split.start(), split.length());
    this.groups = file.footer().getBlocks().iterator();
    scan.requireRelated(storedNames());
    StructField[] fields = scan.schema().fields();
    for (int ordinal = 0; ordinal < fields.length; ordinal++) {
      String name = storedName(fields[ordinal]);
      if (name != null && isReadAsTensor(fields[ordinal], name)) {
        tensorNames.put(ordinal, name);
      } else {
        otherFields.add(fields[ordinal]);
      }
    }
  }

  static boolean recognizes(ByteSource file) throws IOException {
    return ParquetFile.recognizes(file);
  }

  /** Returns the columns that Spark would find, but for the tensors. */
  static StructType schema(SparkSession session, FileStatus status, ByteSource bytes)
      throws IOException {
    ParquetFile file = ParquetFile.open(bytes, 0, 0);
    FileMetaData metadata = file.footer().getFileMetaData();
    var converter = new ParquetToSparkSchemaConverter(session.sessionState().conf());
    // Spark's writer records types that Parquet lacks. Without that record this is empty.
    FileMetaData bare =
        new FileMetaData(
            new MessageType("none"), metadata.getKeyValueMetaData(), metadata.getCreatedBy());
    StructType recorded =
        ParquetFileFormat.readSchemaFromFooter(
            new Footer(status.getPath(), new ParquetMetadata(bare, List.of())), converter);
    StructType schema = new StructType();
    for (Type column : metadata.getSchema().getFields()) {
      String name = column.getName();
      if (file.holdsTensors(name)) {
        schema = schema.add(name, TensorSchema.TYPE);
      } else if (recorded.getFieldIndex(name).isDefined()) {
        schema = schema.add(recorded.apply(name));
      } else {
        schema = schema.add(converter.convert(new MessageType("one", column)).apply(0));
      }
    }
    return schema;
  }

  /** Puts the session's settings for Parquet where tasks will find them. */
  static void configure(SparkSession session, Configuration conf) {
    ParquetOthers.configure(session.sessionState().conf(), conf);
  }

  private List<String> storedNames() {
    return file.footer().getFileMetaData().getSchema().getFields().stream()
        .map(Type::getName)
        .toList();
  }

  private @Nullable String storedName(StructField field) {
    boolean caseSensitive = conf.getBoolean(SQLConf.CASE_SENSITIVE().key(), false);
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
    if (!file.holdsTensors(name) && TensorSchema.isTensor(field.dataType())) {
      throw new TensorException("column '%s' does not hold tensors in this file".formatted(name));
    }
    return file.holdsTensors(name) && TensorSchema.isPartOfTensor(field.dataType());
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    while (leftInGroup <= 0) {
      if (!groups.hasNext()) {
        return null;
      }
      BlockMetaData group = groups.next();
      leftInGroup = group.getRowCount();
      if (!tensorNames.isEmpty() && leftInGroup > 0) {
        List<String> names = List.copyOf(tensorNames.values());
        tensors = new ParquetTensors(file, group, names, codecs, scan.settings());
      }
    }
    int limit = (int) Math.min(leftInGroup, Options.MAX_BATCH_ROWS);
    if (!otherFields.isEmpty()) {
      limit = Math.min(limit, others().available());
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

  private ParquetOthers others() throws IOException {
    if (others == null) {
      int capacity = Damage.in("a column's first page", this::rowsOfOthersInBatch);
      others = new ParquetOthers(file.footer().getFileMetaData(), conf, capacity);
      others.open(
          split, file.footer(), new StructType(otherFields.toArray(StructField[]::new)), conf);
    }
    return others;
  }

  private int rowsOfOthersInBatch() throws IOException {
    Set<String> names = new HashSet<>();
    otherFields.forEach(field -> names.add(storedName(field)));
    double rows = conf.getInt(SQLConf.PARQUET_VECTORIZED_READER_BATCH_SIZE().key(), 1);
    for (BlockMetaData group : file.footer().getBlocks()) {
      if (group.getRowCount() > 0) {
        double rowBytes = file.decodedBytes(group, names::contains) / group.getRowCount();
        rows = Math.min(rows, scan.settings().options().batchBytes() / rowBytes);
      }
    }
    return Math.max(1, (int) rows);
  }

  @Override
  public void close() throws IOException {
    codecs.release();
    if (others != null) {
      others.close();
    }
  }
}
