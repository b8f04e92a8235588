package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.take;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Hdf5File.damaged;

import io.jhdf.object.message.DataLayoutMessage;
import io.jhdf.object.message.DataLayoutMessage.ChunkedDataLayoutMessage;
import io.jhdf.object.message.DataLayoutMessage.ChunkedDataLayoutMessageV4;
import io.jhdf.object.message.DataLayoutMessage.CompactDataLayoutMessage;
import io.jhdf.object.message.DataLayoutMessage.ContiguousDataLayoutMessage;
import io.jhdf.object.message.DataSpace;
import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.ContiguousArray;
import io.sparktensor.spark.format.store.Elements;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An array's type and shape, and how its elements are stored. */
final class Dataset {
  private static final int VIRTUAL = 3;
  private static final int NEVER_FILLED = 1;
  private static final int HAS_FILL_VALUE = 32;

  /** Of a version 4 layout's flags. */
  private static final int EDGES_UNFILTERED = 1;

  final ElementType type;
  final long[] shape;
  final long[] maxShape;
  final long @Nullable [] chunks;

  private final Hdf5File file;
  private final ObjectHeader header;

  /** Null for a virtual dataset. */
  private final @Nullable DataLayoutMessage layout;

  Dataset(Hdf5File file, ObjectHeader header) {
    DataSpace space = header.dataspace();
    this.file = file;
    this.header = header;
    this.type = ElementType.read(header.get(ObjectHeader.DATATYPE));
    this.shape = space.getDimensionsAsLong();
    this.maxShape = space.getMaxSizes();
    this.layout = layout(header.get(ObjectHeader.LAYOUT), file);
    // The newer layout counts an element's bytes as one more axis.
    int[] lengths =
        layout instanceof ChunkedDataLayoutMessage old
            ? IntStream.concat(Arrays.stream(old.getChunkDimensions()), IntStream.of(old.getSize()))
                .toArray()
            : layout instanceof ChunkedDataLayoutMessageV4 newer
                ? newer.getChunkDimensions()
                : null;
    if (lengths != null
        && (lengths.length != shape.length + 1
            || Arrays.stream(lengths).anyMatch(length -> length < 1)
            || (type.dtype() != null && lengths[shape.length] != type.bytes()))) {
      throw damaged("the chunks do not suit the array", header.address);
    }
    this.chunks =
        lengths == null ? null : Arrays.stream(lengths, 0, shape.length).asLongStream().toArray();
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] < 0 || (shape[axis] > maxShape[axis] && !file.isUnlimited(maxShape[axis]))) {
        throw damaged(
            "an axis has the length %s of at most %s".formatted(shape[axis], maxShape[axis]),
            header.address);
      }
    }
  }

  private static @Nullable DataLayoutMessage layout(ByteBuffer message, Hdf5File file) {
    int version = message.get(0);
    if (version >= 4 && message.get(1) == VIRTUAL) {
      return null;
    }
    // Version 5 only widens the sizes in a chunk index, and an index says how wide those are.
    ByteBuffer known = Elements.wrap(bytesOf(message)).put(0, (byte) (version == 5 ? 4 : version));
    return DataLayoutMessage.createDataLayoutMessage(known, file.getSuperblock(), new BitSet());
  }

  /** {@code shown} is longer than the stored shape where a NetCDF variable lags its dimension. */
  ChunkedArray open(DType dtype, long[] shown, long[] tile) {
    if (layout == null || header.has(ObjectHeader.EXTERNAL_FILES)) {
      throw UnsupportedFile.of(
          "it %s, which is not supported; read the files that hold its data instead"
              .formatted(layout == null ? "is a virtual dataset" : "has external storage"));
    }
    if (shape.length > Shape.MAX_RANK) {
      throw UnsupportedFile.of(
          "it has %s axes; the limit is %s".formatted(shape.length, Shape.MAX_RANK));
    }
    byte[] fill = fillValue();
    byte[] unwritten = fill.length == 0 ? new byte[dtype.bytes()] : fill;
    if (chunks == null) {
      return contiguous(dtype, unwritten, shown, tile);
    }
    TensorType chunk = ChunkedArray.chunkType(dtype, chunks);
    Filters filters = new Filters(header.all(ObjectHeader.FILTERS), chunk.bytes());
    ChunkIndex index = ChunkIndex.of(file, layout, chunk, maxShape, !filters.isEmpty());
    boolean filtersEdges =
        layout instanceof ChunkedDataLayoutMessage
            || (header.get(ObjectHeader.LAYOUT).get(2) & EDGES_UNFILTERED) == 0;
    ChunkedArray stored =
        new ChunkedDataset(
            file, index, filters, filtersEdges, chunk, shape, type.order(), unwritten);
    return Arrays.equals(shown, shape)
        ? stored
        : new PaddedArray(stored, shape, fill, type.order());
  }

  private ChunkedArray contiguous(DType dtype, byte[] fill, long[] shown, long[] tile) {
    long bytes = Arrays.stream(shown).reduce(dtype.bytes(), Math::multiplyExact);
    ByteSource source;
    long stored = bytes;
    if (layout instanceof ContiguousDataLayoutMessage run) {
      long address = file.address(run.getAddress());
      if (address >= 0) {
        file.requireRange(address, bytes);
        // The oldest layouts do not give a size.
        stored = run.getSize() < 0 ? bytes : run.getSize();
      }
      source =
          address < 0
              ? RepeatedBytes.ofElement(fill, bytes)
              : new ByteSlice(file.source, address, bytes);
    } else {
      byte[] elements =
          bytesOf(((CompactDataLayoutMessage) Objects.requireNonNull(layout)).getDataBuffer());
      stored = elements.length;
      source = new RepeatedBytes(elements, stored);
    }
    if (stored != bytes) {
      throw damaged(
          "%s bytes are stored for an array of %s".formatted(stored, bytes), header.address);
    }
    return new ContiguousArray(
        source, 0, 0, dtype, type.order(), Arrays.stream(shown).boxed().toList(), tile);
  }

  /** Returns one element in the file's byte order, or nothing if the file sets none. */
  private byte[] fillValue() {
    ByteBuffer message;
    if (header.has(ObjectHeader.FILL_VALUE)) {
      message = header.get(ObjectHeader.FILL_VALUE);
      boolean isOld = u8(message) < 3;
      int flags = u8(message);
      int fillTime = isOld ? u8(message) : (flags >> 2) & 3;
      boolean isSet = isOld ? u8(message) != 0 : (flags & HAS_FILL_VALUE) != 0;
      if (!isSet || fillTime == NEVER_FILLED) {
        return new byte[0];
      }
    } else if (header.has(ObjectHeader.OLD_FILL_VALUE)) {
      message = header.get(ObjectHeader.OLD_FILL_VALUE);
    } else {
      return new byte[0];
    }
    int length = Math.max(0, message.getInt());
    if (length != 0 && length != type.bytes()) {
      throw damaged("a fill value has %s bytes".formatted(length), header.address);
    }
    return bytesOf(take(message, length));
  }

  private static byte[] bytesOf(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(buffer.position(), bytes);
    return bytes;
  }
}
