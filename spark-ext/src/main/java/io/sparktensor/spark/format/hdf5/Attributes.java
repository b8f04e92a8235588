package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.take;
import static io.sparktensor.spark.format.hdf5.Fields.u16;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Fields.unsigned;
import static io.sparktensor.spark.format.hdf5.Fields.view;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.jhdf.GlobalHeap;
import io.jhdf.object.message.DataSpace;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.netcdf.AttributeValues;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An object's attributes. Each value is parsed only when it is asked for. */
final class Attributes {
  private static final int SHARES_TYPE = 1;
  private static final int SHARES_SPACE = 2;
  private static final int SPACE_PADDED = 2;
  private static final int HEAP_ID_BYTES = 8;
  private static final int MAX_RANK = 32;

  private record Stored(int flags, ByteBuffer type, ByteBuffer space, ByteBuffer data) {}

  private final Hdf5File file;
  private final SortedMap<String, Stored> stored = new TreeMap<>();
  private @Nullable GlobalHeap heap;
  private long heapAddress;

  Attributes(Hdf5File file, ObjectHeader header) {
    this.file = file;
    header.all(ObjectHeader.ATTRIBUTE).forEach(this::add);
    for (ByteBuffer info : header.all(ObjectHeader.ATTRIBUTE_INFO)) {
      boolean tracksOrder = (u8(skip(info, 1)) & 1) != 0;
      long address = file.address(skip(info, tracksOrder ? Short.BYTES : 0));
      if (address >= 0) {
        FractalHeap messages = new FractalHeap(file, address);
        for (ByteBuffer idAndFlags : new BTree2(file, file.address(info)).all()) {
          if ((idAndFlags.get(HEAP_ID_BYTES) & ObjectHeader.SHARED) != 0) {
            throw ObjectHeader.inSharedTable();
          }
          add(messages.get(take(idAndFlags, HEAP_ID_BYTES)));
        }
      }
    }
  }

  private void add(ByteBuffer message) {
    int version = u8(message);
    int flags = u8(message);
    int[] lengths = {u16(message), u16(message), u16(message)};
    skip(message, version == 3 ? 1 : 0);
    List<ByteBuffer> parts = new ArrayList<>();
    for (int length : lengths) {
      parts.add(take(message, version == 1 ? (length + 7) & -8 : length));
    }
    stored.put(
        AttributeValues.text(parts.get(0)),
        new Stored(
            version == 1 ? 0 : flags,
            parts.get(1),
            parts.get(2),
            take(message, message.remaining())));
  }

  Set<String> names() {
    return stored.keySet();
  }

  /** Returns a missing node if there is no such attribute, or if it cannot be read. */
  JsonNode valueOrMissing(String name) {
    return Hdf5File.parseOr(MissingNode.getInstance(), () -> value(name));
  }

  /** Returns a missing node if there is no such attribute. Refuses all but numbers and strings. */
  JsonNode value(String name) {
    Stored attribute = stored.get(name);
    if (attribute == null) {
      return MissingNode.getInstance();
    }
    ElementType type =
        ElementType.read(
            part(attribute.type, attribute.flags & SHARES_TYPE, ObjectHeader.DATATYPE));
    DataSpace space =
        DataSpace.readDataSpace(
            part(attribute.space, attribute.flags & SHARES_SPACE, ObjectHeader.DATASPACE),
            file.getSuperblock());
    int count = Math.toIntExact(space.getTotalLength());
    long[] shape = space.getDimensionsAsLong();
    ByteBuffer data = take(view(attribute.data), count * type.bytes());
    if (count < 0 || count > data.remaining() || shape.length > MAX_RANK) {
      throw new TensorException("its shape or its type is damaged");
    }
    DType dtype = type.dtype();
    if (dtype != null) {
      return AttributeValues.of(
          AttributeValues.numbers(dtype, data.order(type.order()), count), shape);
    }
    if (!type.isText()) {
      throw UnsupportedFile.of("it is of type " + type.name());
    }
    return count == 0 ? TextNode.valueOf("") : AttributeValues.of(texts(type, data, count), shape);
  }

  private List<JsonNode> texts(ElementType type, ByteBuffer data, int count) {
    List<JsonNode> texts = new ArrayList<>();
    boolean isFixed = type.typeClass() == ElementType.STRING;
    long total = 0;
    for (int i = 0; i < count; i++) {
      ByteBuffer element = take(data, type.bytes());
      String text = AttributeValues.text(isFixed ? element : sequence(element, 1));
      total += text.length();
      if (total > file.size()) {
        throw new TensorException("its strings are longer than the file");
      }
      texts.add(
          TextNode.valueOf(
              isFixed && (type.flags() & 15) == SPACE_PADDED ? text.stripTrailing() : text));
    }
    return texts;
  }

  /** Returns the first address in each of {@code count} lists of references, or -1. */
  long[] firstReferences(String name, int count) {
    ByteBuffer data = view(Objects.requireNonNull(stored.get(name)).data);
    long[] addresses = new long[count];
    for (int i = 0; i < count; i++) {
      ByteBuffer list = sequence(take(data, 8L + file.getSizeOfOffsets()), file.getSizeOfOffsets());
      addresses[i] = list.hasRemaining() ? file.address(list) : -1;
    }
    return addresses;
  }

  /** Returns the items of a variable-length element, which lie in a global heap. */
  private ByteBuffer sequence(ByteBuffer element, int itemBytes) {
    long length = unsigned(element, 4) * itemBytes;
    long address = file.address(element);
    if (length == 0) {
      return ByteBuffer.allocate(0);
    }
    if (heap == null || heapAddress != address) {
      heap = new GlobalHeap(file, address);
      heapAddress = address;
    }
    return take(view(heap.getObjectData(element.getInt())), length);
  }

  private ByteBuffer part(ByteBuffer bytes, int sharedFlag, int messageType) {
    return sharedFlag == 0 ? view(bytes) : ObjectHeader.shared(file, view(bytes), messageType);
  }
}
