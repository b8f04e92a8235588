package io.sparktensor.spark.format.arrow;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.FormatVersion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.arrow.flatbuf.Block;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.Footer;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** The schema and messages of an Arrow IPC file or stream, for one pass from front to back. */
public final class IpcFile {
  private static final byte[] FILE_MAGIC = "ARROW1".getBytes(StandardCharsets.US_ASCII);
  private static final byte[] STREAM_MAGIC = {-1, -1, -1, -1};

  /** A footer's length, then the magic. */
  private static final int TRAILER_BYTES = Integer.BYTES + FILE_MAGIC.length;

  private record Extent(long start, long end) {}

  private record FooterIndex(Schema schema, List<Extent> dictionaries, List<Extent> batches) {}

  private final ByteSource bytes;
  private final List<Field> fields;
  private final @Nullable String version;
  private final Map<Long, List<IpcMessage>> dictionaries = new HashMap<>();

  /** What a file's footer lists. A stream has none, and is walked from {@link #position}. */
  private final @Nullable Iterator<Extent> listed;

  private List<Extent> unreadDictionaries = List.of();
  private long position;

  /** Borrows {@code bytes}. */
  public IpcFile(ByteSource bytes) throws IOException {
    this.bytes = bytes;
    Schema schema;
    if (bytes.startsWith(FILE_MAGIC)) {
      FooterIndex contents = footer(bytes);
      schema = contents.schema();
      this.listed = contents.batches().iterator();
      this.unreadDictionaries = contents.dictionaries();
    } else {
      IpcMessage first = IpcMessage.read(bytes, 0);
      if (first == null) {
        throw new TensorException("the Arrow stream ends before its schema");
      }
      schema = IpcMetadata.parse(first::schema);
      this.listed = null;
      this.position = first.end();
    }
    if (IpcMetadata.parse(() -> schema.endianness() != Endianness.Little)) {
      throw new TensorException("big-endian Arrow data is not supported");
    }
    this.fields = IpcMetadata.parse(() -> IpcMetadata.fields(schema));
    this.version = IpcMetadata.parse(() -> IpcMetadata.value(schema, FormatVersion.KEY));
  }

  public static boolean recognizes(ByteSource bytes) throws IOException {
    return bytes.startsWith(FILE_MAGIC) || bytes.startsWith(STREAM_MAGIC);
  }

  /** Returns the fields of a schema message on its own, such as a Parquet footer holds. */
  public static List<Field> fieldsOf(byte[] message) {
    return IpcMetadata.parse(
        () -> {
          ByteBuffer bytes = ByteBuffer.wrap(message);
          if (bytes.getInt() == IpcMessage.CONTINUATION) {
            bytes.getInt();
          }
          var header = org.apache.arrow.flatbuf.Message.getRootAsMessage(bytes.slice());
          return IpcMetadata.fields((Schema) header.header(new Schema()));
        });
  }

  private static FooterIndex footer(ByteSource bytes) throws IOException {
    long end = bytes.size() - TRAILER_BYTES;
    if (end < FILE_MAGIC.length
        || !Arrays.equals(bytes.read(end + Integer.BYTES, FILE_MAGIC.length).array(), FILE_MAGIC)) {
      throw new TensorException("the Arrow file has no footer; is the file cut short?");
    }
    int length = bytes.read(end, Integer.BYTES).getInt();
    ByteBuffer encoded = IpcMetadata.read(bytes, end - length, length, end);
    return IpcMetadata.parse(
        () -> {
          Footer footer = Footer.getRootAsFooter(encoded);
          return new FooterIndex(
              footer.schema(),
              extents(footer.dictionariesLength(), footer::dictionaries, end - length),
              extents(footer.recordBatchesLength(), footer::recordBatches, end - length));
        });
  }

  private static List<Extent> extents(int count, IntFunction<Block> blocks, long limit) {
    List<Extent> extents = new ArrayList<>();
    long total = 0;
    for (int index = 0; index < count; index++) {
      Block block = blocks.apply(index);
      long length = Math.addExact(block.metaDataLength(), block.bodyLength());
      total = Math.addExact(total, length);
      if (block.offset() < 0 || length <= 0 || length > limit - block.offset() || total > limit) {
        throw new TensorException(
            "the footer lists %s bytes at byte %s, which do not fit the %s bytes of data"
                .formatted(length, block.offset(), limit));
      }
      extents.add(new Extent(block.offset(), block.offset() + length));
    }
    return extents;
  }

  /** Returns the format version that this project's writer marked the file with, if it did. */
  public @Nullable String version() {
    return version;
  }

  public List<String> columnNames() {
    return fields.stream().map(Field::getName).toList();
  }

  public List<Field> fields() {
    return fields;
  }

  ByteSource bytes() {
    return bytes;
  }

  /** Returns a dictionary's parts so far. A delta adds to the list; a replacement is a new list. */
  public List<IpcMessage> dictionary(long id) {
    return dictionaries.getOrDefault(id, List.of());
  }

  /** Returns the next record batch that reaches into a range of bytes, or null. */
  public @Nullable IpcMessage nextBatch(long from, long to) throws IOException {
    if (listed == null) {
      return walk(from, to);
    }
    while (listed.hasNext()) {
      Extent extent = listed.next();
      if (extent.start() < to && extent.end() > from) {
        for (Extent dictionary : unreadDictionaries) {
          addDictionary(message(dictionary));
        }
        unreadDictionaries = List.of();
        return message(extent);
      }
    }
    return null;
  }

  private IpcMessage message(Extent extent) throws IOException {
    IpcMessage message = IpcMessage.read(bytes, extent.start());
    if (message == null || message.end() != extent.end()) {
      throw new TensorException(
          "the footer lists a message from byte %s to %s, but there is none"
              .formatted(extent.start(), extent.end()));
    }
    return message;
  }

  private @Nullable IpcMessage walk(long from, long to) throws IOException {
    while (position < Math.min(to, bytes.size())) {
      IpcMessage message = IpcMessage.read(bytes, position);
      if (message == null) {
        long rest = bytes.size() - position - 2 * Integer.BYTES;
        if (rest > 0) {
          throw new TensorException(
              "the Arrow stream ends at byte %s, but %s more bytes follow"
                  .formatted(position, rest));
        }
        return null;
      }
      position = message.end();
      if (message.isDictionary()) {
        addDictionary(message);
      } else if (message.end() > from) {
        return message;
      }
    }
    return null;
  }

  private void addDictionary(IpcMessage message) {
    long id = IpcMetadata.parse(() -> message.dictionary().id());
    if (!IpcMetadata.parse(() -> message.dictionary().isDelta())) {
      dictionaries.remove(id);
    }
    dictionaries.computeIfAbsent(id, unused -> new ArrayList<>()).add(message);
  }
}
