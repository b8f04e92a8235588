package io.sparktensor.spark.format.arrow;

import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.DecompressedSource;
import io.sparktensor.spark.format.DecompressedSource.Decompressor;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.flatbuf.BodyCompression;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.Union;
import org.apache.arrow.vector.types.UnionMode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/** Where the arrays of one record batch lie in the file. It reads none of them itself. */
public final class RecordBatch implements AutoCloseable {
  /** Marks a buffer that a compressed batch holds as it is. */
  private static final long NOT_COMPRESSED = -1;

  /** More than any file holds, and few enough that the position of a number cannot overflow. */
  private static final long MAX_VALUES = 1L << 56;

  private final ByteSource file;
  private final IpcMessage message;
  private final long rows;
  private final @Nullable Byte codec;
  private final List<IpcArray> columns = new ArrayList<>();
  private final Scope opened = new Scope();
  private int nodesSeen;
  private int buffersSeen;
  private int viewsSeen;

  /** Borrows {@code file}. To be called under {@link IpcMetadata#parse}. */
  private RecordBatch(
      ByteSource file,
      IpcMessage message,
      org.apache.arrow.flatbuf.RecordBatch header,
      List<Field> fields) {
    this.file = file;
    this.message = message;
    this.rows = header.length();
    BodyCompression compression = header.compression();
    this.codec = compression == null ? null : compression.codec();
    if (rows < 0 || (rows > Integer.MAX_VALUE && rows / Byte.SIZE > bodyBytes())) {
      throw damaged("declares %s rows in %s bytes".formatted(rows, bodyBytes()));
    }
    for (Field field : fields) {
      IpcArray column = node(header, field);
      if (column.length() != rows) {
        throw damaged(
            "has %s rows, but %s in column '%s'".formatted(rows, column.length(), field.getName()));
      }
      columns.add(column);
    }
    if (nodesSeen != header.nodesLength() || buffersSeen != header.buffersLength()) {
      throw damaged("has more arrays than the schema");
    }
  }

  /** The caller closes the batch, which ends the use of its buffers. */
  public static RecordBatch of(IpcFile file, IpcMessage message) {
    return IpcMetadata.parse(
        () -> new RecordBatch(file.bytes(), message, message.recordBatch(), file.fields()));
  }

  /** Returns a batch whose one column is a dictionary's values. The caller closes it. */
  public static RecordBatch ofDictionary(IpcFile file, IpcMessage message, Field values) {
    return IpcMetadata.parse(
        () -> new RecordBatch(file.bytes(), message, message.dictionary().data(), List.of(values)));
  }

  private long bodyBytes() {
    return message.end() - message.bodyStart();
  }

  private IpcArray node(org.apache.arrow.flatbuf.RecordBatch header, Field field) {
    long count = bufferCount(field);
    if (nodesSeen >= header.nodesLength() || count > header.buffersLength() - buffersSeen) {
      throw damaged("has fewer arrays than the schema");
    }
    FieldNode counts = header.nodes(nodesSeen++);
    if (counts.nullCount() < 0
        || counts.nullCount() > counts.length()
        || counts.length() > MAX_VALUES) {
      throw damaged(
          "declares %s NULLs in %s values".formatted(counts.nullCount(), counts.length()));
    }
    List<IpcBuffer> buffers = new ArrayList<>();
    for (long index = 0; index < count; index++) {
      var place = header.buffers(buffersSeen++);
      long offset = place.offset();
      long length = place.length();
      if (offset < 0 || length < 0 || length > bodyBytes() - offset) {
        throw damaged(
            "puts %s bytes at offset %s of its %s".formatted(length, offset, bodyBytes()));
      }
      buffers.add(new IpcBuffer(() -> open(message.bodyStart() + offset, length)));
    }
    List<IpcArray> children = new ArrayList<>();
    if (field.getDictionary() == null) {
      for (Field child : field.getChildren()) {
        children.add(node(header, child));
      }
    }
    return new IpcArray(field, counts.length(), counts.nullCount() > 0, buffers, children);
  }

  private long bufferCount(Field field) {
    ArrowType type = field.getType();
    if (field.getDictionary() != null) {
      return 2;
    }
    if (type instanceof NewerArrowType later) {
      long count = NewerArrowType.isView(later) ? ViewCounts.of(message, viewsSeen++) : 0;
      if (count < 0) {
        throw damaged("does not count the buffers of '%s'".formatted(field.getName()));
      }
      return Math.addExact(later.buffers(), count);
    }
    return switch (type.getTypeID()) {
      case Null -> 0;
      case Struct, FixedSizeList -> 1;
      case Utf8, LargeUtf8, Binary, LargeBinary -> 3;
      case Union ->
          (((ArrowType.Union) type).getMode() == UnionMode.Dense ? 2 : 1)
              + (message.header().version() < MetadataVersion.V5 ? 1 : 0);
      default -> 2;
    };
  }

  private ByteSource open(long start, long length) throws IOException {
    if (codec == null || length == 0) {
      return new ByteSlice(file, start, length);
    }
    if (length < Long.BYTES) {
      throw damaged("has a compressed buffer of only %s bytes".formatted(length));
    }
    long size = file.read(start, Long.BYTES).getLong();
    ByteSource rest = new ByteSlice(file, start + Long.BYTES, length - Long.BYTES);
    if (codec != CompressionType.LZ4_FRAME && codec != CompressionType.ZSTD) {
      throw new TensorException("compression %s is neither LZ4 nor ZSTD".formatted(codec));
    }
    Decompressor kind = codec == CompressionType.ZSTD ? Decompressor.ZSTD : Decompressor.LZ4;
    return size == NOT_COMPRESSED ? rest : opened.own(new DecompressedSource(rest, kind, size));
  }

  private TensorException damaged(String how) {
    return new TensorException("the record batch at byte %s %s".formatted(message.start(), how));
  }

  public long rows() {
    return rows;
  }

  public IpcArray column(int index) {
    return columns.get(index);
  }

  /**
   * Shares the rows out in proportion to the batch's bytes, so that the splits of a file agree
   * without talking. Compressed rows all go to the split in which the batch starts.
   */
  public long rowsBefore(long position) {
    if (position <= message.start()) {
      return 0;
    }
    if (position >= message.end() || codec != null) {
      return rows;
    }
    return BigInteger.valueOf(rows)
        .multiply(BigInteger.valueOf(position - message.start()))
        .divide(BigInteger.valueOf(message.end() - message.start()))
        .longValueExact();
  }

  @Override
  public void close() {
    opened.close();
  }
}
