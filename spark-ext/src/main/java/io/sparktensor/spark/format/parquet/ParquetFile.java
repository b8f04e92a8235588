package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ByteSource;
import io.sparktensor.spark.format.arrow.CanonicalTensor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** A Parquet file's footer, and the tensor columns that it describes. */
public final class ParquetFile {
  private static final byte[] MAGIC = "PAR1".getBytes(StandardCharsets.US_ASCII);
  private static final int TAIL_BYTES = Integer.BYTES + 4;

  /** What Spark's reader keeps for each value besides the value: levels, a key and a flag. */
  private static final int VALUE_OVERHEAD_BYTES = 13;

  /** Without options, Parquet 1.17 takes a footer's size limit to be -1, and refuses that. */
  private static final ParquetReadOptions DEFAULTS = ParquetReadOptions.builder().build();

  private final ByteSource file;
  private final ParquetMetadata footer;
  private final Map<String, StoredTensors> tensors = new HashMap<>();

  private ParquetFile(ByteSource file, ParquetMetadata footer) {
    this.file = file;
    this.footer = footer;
    String arrow = footer.getFileMetaData().getKeyValueMetaData().get(ArrowSchema.KEY);
    Map<String, CanonicalTensor> canonical = arrow == null ? Map.of() : ArrowSchema.tensors(arrow);
    footer.getFileMetaData().getSchema().getColumns().stream()
        .collect(Collectors.groupingBy(leaf -> leaf.getPath()[0]))
        .forEach((name, leaves) -> describe(name, leaves, canonical.get(name)));
  }

  private void describe(
      String name, List<ColumnDescriptor> leaves, @Nullable CanonicalTensor canonical) {
    if (canonical != null) {
      tensors.put(name, CanonicalRows.stored(name, canonical, leaves));
    } else {
      StructRows.stored(leaves).ifPresent(struct -> tensors.put(name, struct));
    }
  }

  public static boolean recognizes(ByteSource file) throws IOException {
    return file.startsWith(MAGIC);
  }

  /** Borrows {@code file}, and keeps the row groups whose middle lies in the given range. */
  public static ParquetFile open(ByteSource file, long start, long length) throws IOException {
    long tail = file.size() - TAIL_BYTES;
    ByteBuffer end = tail < MAGIC.length ? null : file.read(tail, TAIL_BYTES);
    if (end == null || !end.slice(Integer.BYTES, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))) {
      throw new TensorException(
          "the Parquet file is truncated: its %s bytes do not end with a footer"
              .formatted(file.size()));
    }
    int size = end.getInt();
    if (size <= 0 || size > tail - MAGIC.length) {
      throw new TensorException(
          "the Parquet footer claims %s bytes of a file of %s".formatted(size, file.size()));
    }
    return Damage.in(
        "the Parquet footer",
        () ->
            new ParquetFile(
                file,
                new ParquetMetadataConverter(DEFAULTS)
                    .readParquetMetadata(
                        SourceStream.buffered(file, tail - size, size),
                        ParquetMetadataConverter.range(start, start + length))));
  }

  public ParquetMetadata footer() {
    return footer;
  }

  public boolean holdsTensors(String column) {
    return tensors.containsKey(column);
  }

  /** Starts on a tensor column's rows in a row group. Call it within {@link Damage#in}. */
  public TensorRows rows(String column, BlockMetaData group, CompressionCodecFactory codecs) {
    return Objects.requireNonNull(tensors.get(column))
        .open(
            leaf -> {
              ColumnChunkMetaData chunk =
                  group.getColumns().stream()
                      .filter(each -> Arrays.equals(each.getPath().toArray(), leaf.getPath()))
                      .findFirst()
                      .orElseThrow(() -> new TensorException("a row group lacks it"));
              return new Leaf(leaf, new Pages(file, chunk, codecs), chunk.getValueCount());
            });
  }

  /** Estimates the memory that the chosen columns of a row group take once they are decoded. */
  public double decodedBytes(BlockMetaData group, Predicate<String> chosen) throws IOException {
    double bytes = 0;
    for (ColumnChunkMetaData chunk : group.getColumns()) {
      if (chosen.test(chunk.getPath().toArray()[0])) {
        double values = (double) chunk.getValueCount();
        bytes += values * VALUE_OVERHEAD_BYTES;
        bytes += Math.max((double) chunk.getTotalUncompressedSize(), values * valueBytes(chunk));
      }
    }
    return bytes;
  }

  /** A dictionary stores a repeated value once, so the chunk's size says little about its rows. */
  private double valueBytes(ColumnChunkMetaData chunk) throws IOException {
    if (chunk.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BINARY
        && chunk.hasDictionaryPage()) {
      PageHeader first =
          Util.readPageHeader(
              SourceStream.buffered(file, chunk.getStartingPos(), chunk.getTotalSize()));
      if (first.isSetDictionary_page_header()) {
        return (double) first.getUncompressed_page_size()
            / Math.max(1, first.getDictionary_page_header().getNum_values());
      }
    }
    return Values.width(chunk.getPrimitiveType());
  }
}
