package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.charset.StandardCharsets;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Reads the bytes of Hugging Face's {@code struct<bytes, path>}, as a uint8 vector. */
public final class FileStructReader implements TensorReader {
  private static final int MAX_SHOWN_BYTES = 256;

  private final int bytesField;
  private final int pathField;
  private final ValueCursor field = new ValueCursor();
  private final BinaryReader bytes = new BinaryReader();

  FileStructReader(StructType struct) {
    bytesField = struct.fieldIndex("bytes");
    pathField = struct.fieldIndex("path");
  }

  /** A column whose paths are all NULL may have given them no type. */
  public static boolean accepts(DataType type) {
    return type instanceof StructType struct
        && struct.size() == 2
        && struct.exists(
            each -> each.name().equals("bytes") && each.dataType() instanceof BinaryType)
        && struct.exists(
            each ->
                each.name().equals("path")
                    && (each.dataType() instanceof StringType
                        || each.dataType() instanceof NullType));
  }

  @Override
  public @Nullable TensorType read(ValueCursor cell) {
    cell.field(bytesField, 2, field);
    if (!field.isNull()) {
      return bytes.read(field);
    }
    cell.field(pathField, 2, field);
    if (field.isNull()) {
      return null;
    }
    ByteRange path = new ByteRange();
    field.text(path);
    throw new TensorException(
        "the row has no bytes, only the path '%s'; read that file with format(\"tensor\"), or embed the files in the data set"
            .formatted(new String(path.head(MAX_SHOWN_BYTES), StandardCharsets.UTF_8)));
  }

  @Override
  public void copyTo(@Nullable Object base, long offset) {
    bytes.copyTo(base, offset);
  }
}
