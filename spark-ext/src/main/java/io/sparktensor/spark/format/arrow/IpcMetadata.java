package io.sparktensor.spark.format.arrow;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.arrow.flatbuf.KeyValue;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Type;
import org.apache.arrow.flatbuf.Union;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.jspecify.annotations.Nullable;

/** Guards the parsing of Arrow's FlatBuffers, which the Java library does not verify. */
final class IpcMetadata {
  private static final int MAX_BYTES = 64 << 20;
  private static final int MAX_DEPTH = 64;

  /** Tables may share parts, so that a few bytes could unfold into any number of fields. */
  private long allowance;

  private IpcMetadata(long bytes) {
    this.allowance = 16 * bytes;
  }

  /** Reads {@code length} bytes, which must end by {@code limit}. */
  static ByteBuffer read(ByteSource file, long position, int length, long limit)
      throws IOException {
    if (length <= 0 || position < 0 || length > limit - position) {
      throw new TensorException(
          "%s bytes of Arrow metadata at byte %s do not fit the file's %s; is the file cut short?"
              .formatted(length, position, file.size()));
    }
    if (length > MAX_BYTES) {
      throw new TensorException(
          "%s bytes of Arrow metadata are past the limit of %s".formatted(length, MAX_BYTES));
    }
    return file.read(position, length);
  }

  /** Runs a parser that touches only bytes in memory, so that any failure is theirs. */
  static <T> T parse(Supplier<T> parser) {
    try {
      return parser.get();
    } catch (TensorException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new TensorException("the Arrow metadata is damaged: " + e, e);
    }
  }

  /** To be called under {@link #parse}. */
  static List<Field> fields(Schema schema) {
    IpcMetadata guard = new IpcMetadata(schema.getByteBuffer().capacity());
    List<Field> fields = new ArrayList<>();
    for (int index = 0; index < schema.fieldsLength(); index++) {
      fields.add(guard.field(schema.fields(index), 1));
    }
    String features = value(schema, "huggingface");
    return features == null ? fields : TensorExtensionTypes.withHuggingFaceTypes(fields, features);
  }

  /** Returns the schema's metadata under a key, if any. To be called under {@link #parse}. */
  static @Nullable String value(Schema schema, String key) {
    ByteBuffer encoded = StandardCharsets.UTF_8.encode(key);
    for (int index = 0; index < schema.customMetadataLength(); index++) {
      KeyValue entry = schema.customMetadata(index);
      if (encoded.equals(entry.keyAsByteBuffer())) {
        return valueOf(entry);
      }
    }
    return null;
  }

  /** A value need not be text, so the string has a character for each of its bytes. */
  private static String valueOf(KeyValue entry) {
    ByteBuffer value = entry.valueAsByteBuffer();
    return value == null ? "" : StandardCharsets.ISO_8859_1.decode(value).toString();
  }

  /** Returns a value of a schema's or a field's metadata as it is stored. */
  static byte[] bytesOf(String value) {
    return value.getBytes(StandardCharsets.ISO_8859_1);
  }

  /** Unlike {@link Field#convertField}, keeps extension types as their storage, and is quiet. */
  private Field field(org.apache.arrow.flatbuf.Field field, int depth) {
    if (depth > MAX_DEPTH) {
      throw new TensorException("a column is nested past the limit of " + MAX_DEPTH + " levels");
    }
    spend(field.nameAsByteBuffer());
    if (field.typeType() == Type.Union) {
      spend(((Union) field.type(new Union())).typeIdsAsByteBuffer());
    }
    Map<String, String> metadata = new HashMap<>();
    for (int index = 0; index < field.customMetadataLength(); index++) {
      KeyValue entry = field.customMetadata(index);
      spend(entry.keyAsByteBuffer());
      spend(entry.valueAsByteBuffer());
      metadata.put(text(entry.key()), valueOf(entry));
    }
    List<Field> children = new ArrayList<>();
    for (int index = 0; index < field.childrenLength(); index++) {
      children.add(field(field.children(index), depth + 1));
    }
    ArrowType type = NewerArrowType.of(field);
    if (type instanceof ArrowType.Timestamp timestamp) {
      spend(StandardCharsets.UTF_8.encode(text(timestamp.getTimezone())));
    }
    return new Field(
        text(field.name()), new FieldType(true, type, encoding(field), metadata), children);
  }

  private static @Nullable DictionaryEncoding encoding(org.apache.arrow.flatbuf.Field field) {
    var encoding = field.dictionary();
    if (encoding == null) {
      return null;
    }
    var keys = encoding.indexType();
    return new DictionaryEncoding(
        encoding.id(),
        encoding.isOrdered(),
        keys == null ? null : new ArrowType.Int(keys.bitWidth(), keys.isSigned()));
  }

  private static String text(@Nullable String optional) {
    return optional == null ? "" : optional;
  }

  private void spend(@Nullable ByteBuffer part) {
    allowance -= 32 + (part == null ? 0 : part.remaining());
    if (allowance < 0) {
      throw new TensorException("the Arrow schema describes more than its bytes can hold");
    }
  }
}
