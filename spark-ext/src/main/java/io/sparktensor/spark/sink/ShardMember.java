package io.sparktensor.spark.sink;

import io.sparktensor.gpu.image.ImageEncoder;
import io.sparktensor.gpu.npy.NpyBytes;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.format.MemberKind;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.HeapTensors;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * How one column becomes a member of each WebDataset sample. A column's name is the member's
 * extension. If that would not read back as the column's type, one that does is added to it.
 */
record ShardMember(int ordinal, StructField column, String extension) {
  static final String KEY = "key";

  /**
   * Returns the members of all columns but the key, or refuses a column that a shard cannot hold.
   */
  static List<ShardMember> of(StructType schema) {
    Map<String, ShardMember> members = new LinkedHashMap<>();
    for (int ordinal = 0; ordinal < schema.size(); ordinal++) {
      StructField column = schema.apply(ordinal);
      try {
        if (column.name().equalsIgnoreCase(KEY)) {
          checkKey(column.dataType());
          continue;
        }
        String extension = extension(column);
        if (members.put(
                extension.toLowerCase(Locale.ROOT), new ShardMember(ordinal, column, extension))
            != null) {
          throw new TensorException(
              "another column also becomes the extension '" + extension + "'; rename one");
        }
      } catch (TensorException e) {
        throw e.in("column " + column.name());
      }
    }
    if (members.isEmpty()) {
      throw new TensorException("a shard needs a column beside the key");
    }
    return List.copyOf(members.values());
  }

  private static void checkKey(DataType type) {
    if (!(type instanceof StringType) && !SqlNumbers.isInteger(type)) {
      throw new TensorException(
          "a sample's key is a string or an integer, not %s; cast or rename the column"
              .formatted(type.sql()));
    }
  }

  private static String extension(StructField column) {
    String name = column.name();
    DataType type = column.dataType();
    MemberKind kind = MemberKind.of(name);
    if (!name.matches("[^/\\\\\\p{Cntrl}]*[^/\\\\\\p{Cntrl}.]")
        || (type instanceof BinaryType && name.equalsIgnoreCase("path"))) {
      throw new TensorException("this name cannot be a file's extension; rename the column");
    }
    if (TensorSchema.isReadable(type)) {
      try {
        if (kind == MemberKind.IMAGE) {
          ImageEncoding.of(MemberKind.suffix(name));
        }
      } catch (TensorException e) {
        throw new TensorException(
            e.getMessage() + ". Rename the column, or read it as BINARY to keep its files", e);
      }
      return kind == MemberKind.IMAGE || kind == MemberKind.NPY ? name : name + ".npy";
    }
    if (type instanceof StringType) {
      return kind == MemberKind.TEXT ? name : name + ".txt";
    }
    if (SqlNumbers.isInteger(type)) {
      return kind == MemberKind.INTEGER ? name : name + ".cls";
    }
    if (type instanceof BinaryType) {
      return name;
    }
    throw new TensorException(
        "webdataset holds tensors, strings, integers and binary, not %s; use tensor() or to_json(), drop it, or use format arrow"
            .formatted(type.sql()));
  }

  /** Returns the member's bytes, or null for NULL, which has no member. */
  byte @Nullable [] encode(InternalRow row, long quality) {
    DataType type = column.dataType();
    Object value = row.isNullAt(ordinal) ? null : row.get(ordinal, type);
    if (value == null || value instanceof byte[]) {
      return (byte[]) value;
    }
    if (!(type instanceof StructType)) {
      return value instanceof UTF8String text
          ? text.getBytes()
          : value.toString().getBytes(StandardCharsets.UTF_8);
    }
    try {
      HeapTensor tensor = HeapTensors.read(value, type);
      if (tensor == null) {
        return null;
      }
      return MemberKind.of(extension) == MemberKind.NPY
          ? NpyBytes.encode(tensor)
          : ImageEncoder.encode(tensor, ImageEncoding.of(MemberKind.suffix(extension)), quality);
    } catch (TensorException e) {
      throw e.in("column " + column.name());
    }
  }
}
