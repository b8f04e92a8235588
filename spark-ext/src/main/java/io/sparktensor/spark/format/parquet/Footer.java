package io.sparktensor.spark.format.parquet;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.SourceStream;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;

/**
 * A Parquet footer. What would make parquet-mr refuse all of it is set aside here: a row group with
 * no columns, an encrypted column, and a type that it does not know.
 *
 * @param extraTypes by the leaf's path
 * @param encrypted the paths of the encrypted leaves
 */
record Footer(
    ParquetMetadata metadata,
    Map<List<String>, ExtraType> extraTypes,
    Set<List<String>> encrypted) {

  static final byte[] MAGIC = "PAR1".getBytes(StandardCharsets.US_ASCII);
  static final byte[] ENCRYPTED_MAGIC = "PARE".getBytes(StandardCharsets.US_ASCII);

  private static final int TAIL_BYTES = Integer.BYTES + 4;

  /** Without options, Parquet 1.17 takes a footer's size limit to be -1, and refuses that. */
  private static final ParquetReadOptions DEFAULTS = ParquetReadOptions.builder().build();

  /** Keeps the row groups that have rows, and whose middle lies in the given range. */
  static Footer read(ByteSource file, long start, long length) throws IOException {
    long tail = file.size() - TAIL_BYTES;
    ByteBuffer end = tail < MAGIC.length ? null : file.read(tail, TAIL_BYTES);
    if (end != null && endsWith(end, ENCRYPTED_MAGIC)) {
      throw encrypted("the Parquet file");
    }
    if (end == null || !endsWith(end, MAGIC)) {
      throw new TensorException(
          "the Parquet file is truncated: its %s bytes do not end with a footer"
              .formatted(file.size()));
    }
    int size = end.getInt();
    if (size <= 0 || size > tail - MAGIC.length) {
      throw new TensorException(
          "the Parquet footer claims %s bytes of a file of %s".formatted(size, file.size()));
    }
    return CorruptionErrors.in(
        "the Parquet footer",
        () -> {
          InputStream bytes = SourceStream.buffered(file, tail - size, size, file.shortestRead());
          FileMetaData stored = Util.readFileMetaData(bytes);
          List<RowGroup> groups = new ArrayList<>();
          for (RowGroup group : stored.getRow_groups()) {
            if (group.getNum_rows() > 0) {
              // Every group falls to some split, which notices if its place is wrong.
              long middle = Math.max(0, Math.min(middle(group), tail));
              if (middle >= start && middle - start < length) {
                groups.add(group);
              }
            }
          }
          return of(stored.setRow_groups(groups));
        });
  }

  private static boolean endsWith(ByteBuffer tail, byte[] magic) {
    return tail.slice(Integer.BYTES, magic.length).equals(ByteBuffer.wrap(magic));
  }

  static TensorException encrypted(String what) {
    return UnsupportedFile.of(
        what + " is encrypted, and this source has no keys; spark.read.parquet can be given them");
  }

  private static long middle(RowGroup group) {
    ColumnMetaData first = group.getColumns().get(0).getMeta_data();
    long bytes = 0;
    for (ColumnChunk chunk : group.getColumns()) {
      bytes += chunk.getMeta_data().getTotal_compressed_size();
    }
    long dictionary = first.getDictionary_page_offset();
    long data = first.getData_page_offset();
    return (dictionary > 0 ? Math.min(dictionary, data) : data) + bytes / 2;
  }

  private static Footer of(FileMetaData stored) throws IOException {
    Set<List<String>> encrypted = new HashSet<>();
    for (RowGroup group : stored.getRow_groups()) {
      for (ColumnChunk chunk : group.getColumns()) {
        if (chunk.isSetCrypto_metadata()) {
          encrypted.add(chunk.getMeta_data().getPath_in_schema());
          chunk.unsetCrypto_metadata();
        }
      }
    }
    List<Optional<ExtraType>> leafTypes = new ArrayList<>();
    for (SchemaElement element : stored.getSchema()) {
      if (element.isSetType()) {
        leafTypes.add(ExtraType.of(element));
      }
      if (element.isSetLogicalType() && !element.getLogicalType().isSet()) {
        element.unsetLogicalType();
      }
    }
    ParquetMetadata metadata = new ParquetMetadataConverter(DEFAULTS).fromParquetMetadata(stored);
    List<ColumnDescriptor> leaves = metadata.getFileMetaData().getSchema().getColumns();
    Map<List<String>, ExtraType> extraTypes = new HashMap<>();
    for (int leaf = 0; leaf < leaves.size(); leaf++) {
      List<String> path = List.of(leaves.get(leaf).getPath());
      leafTypes.get(leaf).ifPresent(type -> extraTypes.put(path, type));
    }
    return new Footer(metadata, extraTypes, encrypted);
  }
}
