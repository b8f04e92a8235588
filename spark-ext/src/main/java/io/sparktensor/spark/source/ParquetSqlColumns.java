package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.parquet.LeafPages;
import io.sparktensor.spark.format.parquet.ParquetFile;
import io.sparktensor.spark.format.parquet.PresentedLeaf;
import io.sparktensor.spark.row.ReadOnlyVector;
import io.sparktensor.spark.shim.Signatures;
import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.RebaseDateTime.RebaseSpec;
import org.apache.spark.sql.execution.datasources.parquet.ParquetReadSupport;
import org.apache.spark.sql.execution.datasources.parquet.VectorizedParquetRecordReader;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a Parquet split that are not tensors. Spark's own reader decodes them, from pages
 * that are read here, so that it needs no codec, encoding or type that it lacks.
 */
final class ParquetSqlColumns implements Closeable {
  /** Where Spark's reader gets its row groups. The field is protected, and its type not public. */
  private static final Field ROW_GROUPS =
      FieldUtils.getField(VectorizedParquetRecordReader.class, "reader", /* forceAccess= */ true);

  private final ParquetFile file;
  private final CompressionCodecFactory codecs;
  private final Configuration conf;
  private final long batchBytes;
  private final List<PresentedLeaf> leaves = new ArrayList<>();
  private final FileMetaData shown;
  private @Nullable VectorizedParquetRecordReader reader;
  private @Nullable RowGroup group;
  private int capacity;
  private int position;

  /**
   * Borrows {@code file} and {@code codecs}.
   *
   * @param wanted the types of those {@code columns} that the file has, under its names for them
   */
  ParquetSqlColumns(
      ParquetFile file,
      StructType columns,
      Map<String, DataType> wanted,
      CompressionCodecFactory codecs,
      Configuration shared,
      long batchBytes) {
    this.file = file;
    this.codecs = codecs;
    this.batchBytes = batchBytes;
    this.conf = new Configuration(shared);
    conf.set(ParquetInputFormat.READ_SUPPORT_CLASS, ParquetReadSupport.class.getName());
    conf.set(ParquetReadSupport.SPARK_ROW_REQUESTED_SCHEMA(), columns.json());
    ParquetTypes types = new ParquetTypes(file, conf);
    List<Type> fields = new ArrayList<>();
    for (Type column : file.schema().getFields()) {
      DataType type = wanted.get(column.getName());
      fields.add(type == null ? column : types.present(column, type, leaves));
    }
    FileMetaData stored = file.footer().getFileMetaData();
    this.shown =
        new FileMetaData(
            new MessageType(file.schema().getName(), fields),
            stored.getKeyValueMetaData(),
            stored.getCreatedBy());
  }

  /** The pages of one row group, which are opened in the file's order. */
  private final class RowGroup implements PageReadStore {
    private final BlockMetaData block;
    private final Map<ColumnDescriptor, LeafPages> pages = new HashMap<>();

    RowGroup(BlockMetaData block) throws IOException {
      this.block = block;
      for (PresentedLeaf leaf : leaves) {
        pages.put(leaf.shown(), file.values(leaf, block, codecs));
      }
    }

    int rowsInBatch() {
      double bytes = pages.values().stream().mapToDouble(LeafPages::decodedBytes).sum();
      int most = conf.getInt(SQLConf.PARQUET_VECTORIZED_READER_BATCH_SIZE().key(), 1);
      return Math.max(1, (int) Math.min(most, batchBytes / (bytes / block.getRowCount())));
    }

    @Override
    public PageReader getPageReader(ColumnDescriptor leaf) {
      try {
        // Spark may match a column by its field ID, where we went by its name.
        return pages.containsKey(leaf)
            ? pages.get(leaf)
            : file.values(new PresentedLeaf(leaf, leaf, null), block, codecs);
      } catch (IOException e) {
        throw ExceptionUtils.asRuntimeException(e);
      }
    }

    @Override
    public long getRowCount() {
      return block.getRowCount();
    }
  }

  /** Moves on to a row group, once every row of the last one has been taken. */
  void start(BlockMetaData block) throws IOException {
    group = new RowGroup(block);
    int rows = group.rowsInBatch();
    // A reader's capacity is fixed, and a new reader costs more than a small row group.
    if (rows < capacity / 2 || rows / 2 >= capacity || reader == null) {
      close();
      open(rows);
    }
  }

  private void open(int rows) throws IOException {
    RebaseSpec dates = ParquetSettings.datetimeRebase(shown, conf);
    RebaseSpec int96 = ParquetSettings.int96Rebase(shown, conf);
    boolean converts =
        ParquetSettings.isOn(conf, SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION())
            && !ParquetSettings.isFromParquetMr(shown);
    capacity = rows;
    position = 0;
    reader =
        new VectorizedParquetRecordReader(
            converts
                ? DateTimeUtils.getZoneId(conf.get(SQLConf.SESSION_LOCAL_TIMEZONE().key()))
                : null,
            dates.mode().toString(),
            dates.timeZone(),
            int96.mode().toString(),
            int96.timeZone(),
            false,
            rows);
    Class<?> source = ROW_GROUPS.getType();
    try {
      Signatures.open(
          reader,
          new FileSplit(EmptyFileSystem.file(conf), 0, 0, new String[0]),
          new TaskAttemptContextImpl(conf, new TaskAttemptID()),
          new ParquetMetadata(shown, file.footer().getBlocks()));
      ((Closeable) ROW_GROUPS.get(reader)).close();
      ROW_GROUPS.set(
          reader,
          Proxy.newProxyInstance(
              source.getClassLoader(),
              new Class<?>[] {source},
              (proxy, method, arguments) ->
                  method.getName().equals("readNextRowGroup") ? group : null));
    } catch (InterruptedException | IllegalAccessException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
  }

  /** Returns how many decoded rows of the row group wait. Call it only while it has more. */
  int available() throws IOException {
    VectorizedParquetRecordReader decoder = Objects.requireNonNull(reader);
    if (position == decoder.resultBatch().numRows()) {
      position = 0;
      if (!decoder.nextBatch()) {
        throw new TensorException("the row groups hold fewer rows than the footer claims");
      }
    }
    return decoder.resultBatch().numRows() - position;
  }

  /** Returns each column's next rows, which are good until this reads on. */
  List<ColumnVector> take(int rows) {
    ColumnarBatch batch = Objects.requireNonNull(reader).resultBatch();
    List<ColumnVector> vectors = new ArrayList<>();
    for (int ordinal = 0; ordinal < batch.numCols(); ordinal++) {
      vectors.add(new ReadOnlyVector(batch.column(ordinal), position, rows));
    }
    position += rows;
    return vectors;
  }

  @Override
  public void close() throws IOException {
    if (reader != null) {
      reader.close();
    }
  }
}
