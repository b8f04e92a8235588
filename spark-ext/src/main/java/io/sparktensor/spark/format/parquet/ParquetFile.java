package io.sparktensor.spark.format.parquet;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.SourceStream;
import io.sparktensor.spark.format.arrow.IpcFile;
import io.sparktensor.spark.format.arrow.TensorExtensionTypes;
import java.io.IOException;
import java.io.InputStream;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/** A Parquet file's footer, and the columns that it describes. */
public final class ParquetFile {
  /** Where Arrow's writers leave their schema, which alone knows the extension types. */
  private static final String ARROW_SCHEMA = "ARROW:schema";

  /** Most chunks beside the tensors are smaller, and so are read whole, in the file's order. */
  private static final int VALUES_AT_ONCE_BYTES = 4 << 20;

  private final ByteSource file;
  private final Footer footer;
  private final Map<String, List<ColumnDescriptor>> leaves;
  private final Map<String, Field> extensions = new HashMap<>();

  private ParquetFile(ByteSource file, Footer footer) {
    this.file = file;
    this.footer = footer;
    this.leaves =
        schema().getColumns().stream().collect(Collectors.groupingBy(leaf -> leaf.getPath()[0]));
    String arrow = footer().getFileMetaData().getKeyValueMetaData().get(ARROW_SCHEMA);
    if (arrow != null) {
      IpcFile.fieldsOf(Base64.getDecoder().decode(arrow)).stream()
          .filter(field -> leaves.containsKey(field.getName()))
          .filter(TensorExtensionTypes::includes)
          .forEach(field -> extensions.put(field.getName(), field));
    }
  }

  public static boolean recognizes(ByteSource file) throws IOException {
    return file.startsWith(Footer.MAGIC) || file.startsWith(Footer.ENCRYPTED_MAGIC);
  }

  /** Borrows {@code file}, and keeps the row groups whose middle lies in the given range. */
  public static ParquetFile open(ByteSource file, long start, long length) throws IOException {
    Footer footer = Footer.read(file, start, length);
    return CorruptionErrors.in("the Parquet footer", () -> new ParquetFile(file, footer));
  }

  public ParquetMetadata footer() {
    return footer.metadata();
  }

  public MessageType schema() {
    return footer().getFileMetaData().getSchema();
  }

  public List<ColumnDescriptor> leaves(String column) {
    return leaves.getOrDefault(column, List.of());
  }

  public @Nullable ExtraType extraType(List<String> leafPath) {
    return footer.extraTypes().get(leafPath);
  }

  /** Tells whether a column is read as it is stored, so that its statistics describe its values. */
  public boolean isPlain(String column) {
    return !holdsTensors(column)
        && leaves(column).stream()
            .map(leaf -> List.of(leaf.getPath()))
            .noneMatch(path -> extraType(path) != null || footer.encrypted().contains(path));
  }

  public boolean holdsTensors(String column) {
    return extensions.containsKey(column) || StructRows.stored(leaves(column)).isPresent();
  }

  /**
   * Starts on a tensor column's rows in a row group. Call it within {@link CorruptionErrors#in}.
   */
  public TensorRows rows(String column, BlockMetaData group, CompressionCodecFactory codecs) {
    Field extension = extensions.get(column);
    StoredTensors stored =
        extension == null
            ? StructRows.stored(leaves(column)).orElseThrow()
            : ListRows.stored(TensorExtensionTypes.layout(extension), leaves(column));
    return stored.open(
        leaf -> new Leaf(schema(), pages(leaf, chunk(leaf, group), file.shortestRead(), codecs)));
  }

  /** Starts on the pages of a leaf that is not a tensor's, and reads the first. */
  public LeafPages values(PresentedLeaf leaf, BlockMetaData group, CompressionCodecFactory codecs)
      throws IOException {
    ColumnDescriptor stored = leaf.stored();
    return CorruptionErrors.in(
        LeafPages.part(stored),
        () ->
            new LeafPages(leaf, pages(stored, chunk(stored, group), VALUES_AT_ONCE_BYTES, codecs)));
  }

  private ColumnChunkMetaData chunk(ColumnDescriptor leaf, BlockMetaData group) {
    if (footer.encrypted().contains(List.of(leaf.getPath()))) {
      throw Footer.encrypted("it");
    }
    ColumnPath path = ColumnPath.get(leaf.getPath());
    return group.getColumns().stream()
        .filter(chunk -> chunk.getPath().equals(path))
        .findFirst()
        .orElseThrow(() -> new TensorException("a row group lacks it"));
  }

  private Pages pages(
      ColumnDescriptor leaf,
      ColumnChunkMetaData chunk,
      long ahead,
      CompressionCodecFactory codecs) {
    InputStream bytes =
        SourceStream.buffered(file, chunk.getStartingPos(), chunk.getTotalSize(), ahead);
    return new Pages(leaf, chunk, bytes, codecs);
  }
}
