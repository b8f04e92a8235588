package io.sparktensor.spark.row.arrow;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.arrow.IpcArray;
import io.sparktensor.spark.format.arrow.IpcArray.Range;
import io.sparktensor.spark.format.arrow.IpcBuffer;
import io.sparktensor.spark.format.arrow.IpcFile;
import io.sparktensor.spark.format.arrow.IpcMessage;
import io.sparktensor.spark.format.arrow.LocatedTensors;
import io.sparktensor.spark.format.arrow.NewerArrowType;
import io.sparktensor.spark.format.arrow.RecordBatch;
import io.sparktensor.spark.format.arrow.TensorCells;
import io.sparktensor.spark.format.arrow.TensorLayout;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.parquet.io.api.Binary;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;

/** Makes the decoders of one column, record batch by record batch, and counts what they append. */
final class Decoders {
  static final Decoder NULLS = (index, target) -> appendNull(target);

  /** Of one value outside a tensor column, which lies on the heap. */
  private static final long MAX_VALUE_BYTES = 1 << 30;

  /** Of buffers that are read in any order, and so are held whole. */
  private static final long MAX_HELD_BYTES = 256 << 20;

  private static final int VIEW_BYTES = 16;
  private static final int INLINE_VIEW_BYTES = 12;

  private final IpcFile file;
  private final HostMemory memory;
  private final IdentityHashMap<Field, Dictionary> dictionaries = new IdentityHashMap<>();
  private long valueBytes;

  Decoders(IpcFile file, HostMemory memory) {
    this.file = file;
    this.memory = memory;
  }

  /** Appends one row's value, and returns about how many bytes it takes. */
  long append(Decoder decoder, long row, WritableColumnVector target) throws IOException {
    valueBytes = Long.BYTES;
    decoder.append(row, target);
    return valueBytes;
  }

  private void spend(long count, int bytesEach) {
    if (count > (MAX_VALUE_BYTES - valueBytes) / bytesEach) {
      throw UnsupportedFile.of("a value is past the limit of " + MAX_VALUE_BYTES + " bytes");
    }
    valueBytes += count * bytesEach;
    UnsupportedFile.requireRoomForValue(valueBytes);
  }

  private static void appendNull(WritableColumnVector target) {
    if (target.dataType() instanceof StructType) {
      target.appendStruct(true);
    } else {
      target.appendNull();
    }
  }

  /** The node's field must be {@link SqlTypes#isReadable} as {@code type}. */
  Decoder of(IpcArray node, DataType type) throws IOException {
    if (node.buffers().isEmpty()) {
      return NULLS;
    }
    Decoder present = present(node, type);
    if (!node.hasNulls()) {
      return present;
    }
    return (index, target) -> {
      if (node.isNull(index)) {
        appendNull(target);
      } else {
        present.append(index, target);
      }
    };
  }

  private Decoder present(IpcArray node, DataType type) throws IOException {
    if (node.field().getDictionary() != null) {
      return lookUps(node, type);
    }
    if (SqlTypes.isReadAsTensor(node.field(), type)) {
      return tensors(node);
    }
    if (NewerArrowType.isView(node.type())) {
      return views(node);
    }
    return switch (node.type().getTypeID()) {
      case Utf8, LargeUtf8, Binary, LargeBinary ->
          (index, target) -> {
            Range range = node.bytes(index);
            appendBytes(node.data(), range.start(), range.length(), target);
          };
      case FixedSizeBinary -> {
        int width = ((ArrowType.FixedSizeBinary) node.type()).getByteWidth();
        yield (index, target) -> appendBytes(node.values(), index * width, width, target);
      }
      case List, LargeList, FixedSizeList ->
          lists(node, node.children(), ((ArrayType) type).elementType());
      case Map -> maps(node, (MapType) type);
      case Struct -> structs(node, (StructType) type);
      default -> ScalarDecoders.of(node);
    };
  }

  private void appendBytes(IpcBuffer source, long start, long length, WritableColumnVector target)
      throws IOException {
    spend(length, 1);
    byte[] bytes = source.bytesAt(start, (int) length);
    target.appendByteArray(bytes, 0, bytes.length);
  }

  private Decoder views(IpcArray node) throws IOException {
    List<IpcBuffer> data = node.buffers().subList(2, node.buffers().size());
    List<IpcBuffer> compressed = new ArrayList<>();
    for (IpcBuffer buffer : data) {
      if (buffer.isCompressed()) {
        compressed.add(buffer);
      }
    }
    hold(compressed, 0, "the compressed views of a record batch");
    IpcBuffer views = node.values();
    return (index, target) -> {
      long view = index * VIEW_BYTES;
      long length = views.integerAt(view, Integer.BYTES);
      if (length <= INLINE_VIEW_BYTES) {
        appendBytes(views, view + 4, length, target);
        return;
      }
      long buffer = views.integerAt(view + 8, Integer.BYTES);
      if (buffer < 0 || buffer >= data.size()) {
        throw new TensorException("a view names buffer %s of %s".formatted(buffer, data.size()));
      }
      appendBytes(
          data.get((int) buffer), views.integerAt(view + 12, Integer.BYTES), length, target);
    };
  }

  /** Returns the bytes held, with those held {@code already}. */
  private static long hold(List<IpcBuffer> buffers, long already, String what) throws IOException {
    long total = already;
    for (IpcBuffer buffer : buffers) {
      total += buffer.size();
      if (total > MAX_HELD_BYTES) {
        throw new TensorException(
            "%s take more than the limit of %s bytes; write plain values or smaller record batches"
                .formatted(what, MAX_HELD_BYTES));
      }
    }
    UnsupportedFile.requireRoom(total, "holding " + what);
    for (IpcBuffer buffer : buffers) {
      buffer.hold();
    }
    return total;
  }

  /** {@code parts} are a list's elements, or a map's keys and values. */
  private Decoder lists(IpcArray node, List<IpcArray> parts, DataType... types) throws IOException {
    List<Decoder> decoders = new ArrayList<>();
    for (int part = 0; part < types.length; part++) {
      decoders.add(of(parts.get(part), types[part]));
    }
    int entryBytes =
        Arrays.stream(types)
            .mapToInt(type -> type instanceof NumericType ? type.defaultSize() : Long.BYTES)
            .sum();
    return (index, target) -> {
      Range range = node.elements(index);
      spend(range.length(), entryBytes);
      // Not appendArray, which would take memory for elements that the file may not have.
      int offset = target.getChild(0).getElementsAppended();
      target.putArray(target.appendNotNull(), offset, (int) range.length());
      for (int part = 0; part < decoders.size(); part++) {
        decoders.get(part).appendAll(range.start(), (int) range.length(), target.getChild(part));
      }
    };
  }

  private Decoder maps(IpcArray node, MapType type) throws IOException {
    IpcArray entries = node.children().get(0);
    entries.requireChildren();
    if (entries.children().get(0).hasNulls()) {
      throw new TensorException("a map cannot have a NULL key");
    }
    return lists(node, entries.children(), type.keyType(), type.valueType());
  }

  private Decoder structs(IpcArray node, StructType type) throws IOException {
    node.requireChildren();
    List<Decoder> fields = new ArrayList<>();
    for (int ordinal = 0; ordinal < type.size(); ordinal++) {
      int position = SqlTypes.find(node.field().getChildren(), type, ordinal);
      fields.add(
          position == SqlTypes.MISSING
              ? NULLS
              : of(node.children().get(position), type.apply(ordinal).dataType()));
    }
    return (index, target) -> {
      spend(fields.size(), Long.BYTES);
      target.appendStruct(false);
      for (int field = 0; field < fields.size(); field++) {
        fields.get(field).append(index, target.getChild(field));
      }
    };
  }

  /** For tensors within a list, a struct or a dictionary. */
  private Decoder tensors(IpcArray node) throws IOException {
    TensorLayout layout = TensorCells.layout(node.field());
    TensorCells cells = new TensorCells(node, layout);
    return (index, target) -> {
      TensorCells.Cell cell = Objects.requireNonNull(cells.find(index));
      spend(cell.type().bytes() + (long) Long.BYTES * Shape.MAX_RANK, 1);
      LocatedTensors row = new LocatedTensors(layout);
      row.add(cells.values(), cell, 1);
      try (TensorColumn column = row.read(memory)) {
        byte[] dtype = cell.type().dtype().toString().getBytes(StandardCharsets.UTF_8);
        int[] shape = cell.type().shape().toInts();
        byte[] data = new byte[cell.type().bytes()];
        column.data().getBytes(0, data);
        target.appendStruct(false);
        target.getChild(0).appendByteArray(dtype, 0, dtype.length);
        target.getChild(1).appendArray(shape.length);
        target.getChild(1).arrayData().appendInts(shape.length, shape, 0);
        target.getChild(2).appendByteArray(data, 0, data.length);
      }
    };
  }

  private Decoder lookUps(IpcArray node, DataType valueType) throws IOException {
    Field field = node.field();
    List<IpcMessage> parts = file.dictionary(field.getDictionary().getId());
    Dictionary known = dictionaries.get(field);
    Dictionary dictionary =
        known != null && known.isOf(parts) ? known : new Dictionary(field, parts);
    dictionaries.put(field, dictionary);
    dictionary.readNewParts(valueType);
    ArrowType.Int type = field.getDictionary().getIndexType();
    int width = type.getBitWidth() / Byte.SIZE;
    long mask = type.getIsSigned() ? -1 : -1L >>> (Long.SIZE - type.getBitWidth());
    return (index, target) -> dictionary.append(node.integer(index, width) & mask, target);
  }

  /** The values that a dictionary-encoded field refers to. */
  private final class Dictionary {
    private final Field values;
    private final List<IpcMessage> parts;
    private final TreeMap<Long, Decoder> byFirstKey = new TreeMap<>();
    private int partsRead;
    private long length;
    private long bytes;

    Dictionary(Field field, List<IpcMessage> parts) {
      FieldType plain = new FieldType(true, field.getType(), null, field.getMetadata());
      this.values = new Field(field.getName(), plain, field.getChildren());
      this.parts = parts;
    }

    @SuppressWarnings("ReferenceEquality") // A replaced dictionary is another list.
    boolean isOf(List<IpcMessage> current) {
      return parts == current;
    }

    void readNewParts(DataType type) throws IOException {
      while (partsRead < parts.size()) {
        try (RecordBatch batch = RecordBatch.ofDictionary(file, parts.get(partsRead++), values)) {
          bytes = hold(batch.column(0).allBuffers().toList(), bytes, "a dictionary's values");
          byFirstKey.put(length, of(batch.column(0), type));
          length += batch.rows();
        }
      }
    }

    void append(long key, WritableColumnVector target) throws IOException {
      if (key < 0 || key >= length) {
        throw new TensorException("key %s is not in a dictionary of %s".formatted(key, length));
      }
      Map.Entry<Long, Decoder> part = Objects.requireNonNull(byFirstKey.floorEntry(key));
      part.getValue().append(key - part.getKey(), target);
    }
  }
}
