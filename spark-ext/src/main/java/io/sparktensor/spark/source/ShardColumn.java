package io.sparktensor.spark.source;

import io.sparktensor.gpu.npy.NpyBytes;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.format.MemberKind;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.TensorSchema;
import java.nio.charset.StandardCharsets;
import java.util.function.LongSupplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/**
 * Collects one column of a batch of WebDataset samples. The type that was asked for decides how a
 * member is read.
 */
final class ShardColumn implements AutoCloseable {
  private static final int MAX_SHOWN_BYTES = 40;

  private final StructField field;
  private final ReadOptions options;
  private final boolean isImage;
  private final @Nullable ImageVectorBuilder tensors;
  private final OnHeapColumnVector values;

  ShardColumn(StructField field, TensorFileScan scan, int maxRows, long expectedBytes) {
    DataType type = field.dataType();
    boolean isTensor = TensorSchema.isPartOfTensor(type);
    if (!isTensor
        && !(type instanceof StringType
            || type instanceof BinaryType
            || type instanceof LongType)) {
      throw UnsupportedFile.of(
          new TensorException(
              "a shard has no column %s; a member is read as a tensor, BIGINT, STRING or BINARY"
                  .formatted(field.toDDL())));
    }
    this.field = field;
    this.options = scan.options();
    this.isImage = isTensor && MemberKind.of(field.name()) != MemberKind.NPY;
    this.tensors = isTensor ? new ImageVectorBuilder(scan, expectedBytes) : null;
    this.values =
        new OnHeapColumnVector(isTensor ? 0 : maxRows, isTensor ? DataTypes.LongType : type);
  }

  static DataType typeOf(String extension) {
    return switch (MemberKind.of(extension)) {
      case IMAGE, NPY -> TensorSchema.TYPE;
      case INTEGER -> DataTypes.LongType;
      case TEXT -> DataTypes.StringType;
      case BINARY -> DataTypes.BinaryType;
    };
  }

  /**
   * Reads a member, or null for one that is missing, and returns what appends it and tells its size
   * once decoded. With {@code ignoreCorruptFiles} the appending cannot fail.
   */
  LongSupplier prepare(byte @Nullable [] member, String subject) {
    try {
      return tensors != null ? tensor(tensors, member, subject) : value(member);
    } catch (TensorException e) {
      throw e.in(subject);
    }
  }

  private LongSupplier tensor(ImageVectorBuilder target, byte @Nullable [] member, String subject) {
    if (member != null && isImage && !options.ignoreCorruptFiles()) {
      return () -> target.append(options.image(member, subject), true);
    }
    HeapTensor tensor =
        member == null
            ? null
            : isImage ? options.image(member, subject).decode() : NpyBytes.decode(member);
    return () -> {
      target.tensors().append(tensor);
      return tensor == null ? 0 : tensor.data().length;
    };
  }

  private LongSupplier value(byte @Nullable [] member) {
    Long number =
        member != null && field.dataType() instanceof LongType ? (Long) integer(member) : null;
    return () -> {
      if (member == null) {
        values.appendNull();
      } else if (number != null) {
        values.appendLong(number);
      } else {
        values.appendByteArray(member, 0, member.length);
      }
      return member == null ? 0 : member.length;
    };
  }

  private static long integer(byte[] member) {
    String text = new String(member, StandardCharsets.UTF_8).strip();
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException e) {
      throw new TensorException(
          "'%s' is not an integer; a schema can ask for this column as STRING"
              .formatted(StringUtils.abbreviate(text, MAX_SHOWN_BYTES)),
          e);
    }
  }

  /** Returns how many bytes of tensors it holds, as they are now. */
  long heldBytes() {
    return tensors == null ? 0 : tensors.tensors().bytes();
  }

  /** Ends this collector's use. The caller closes the vector. */
  ColumnVector build() {
    if (tensors == null) {
      return values;
    }
    StructType fields = (StructType) field.dataType();
    return isImage
        ? tensors.build(fields)
        : new TensorColumnVector(tensors.tensors().build(), fields);
  }

  @Override
  public void close() {
    if (tensors != null) {
      tensors.close();
    }
  }
}
