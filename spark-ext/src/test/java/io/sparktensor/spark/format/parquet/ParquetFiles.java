package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.spark.format.arrow.TensorExtensionTypes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** Writes Arrow's tensor types with parquet-mr, laid out as Arrow's own writers do. */
public final class ParquetFiles {
  /** Changes the writer's settings. */
  public interface Settings extends UnaryOperator<ExampleParquetWriter.Builder> {}

  /** A row as it is stored, whose data need not fill its shape. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  public record Stored(byte[] data, int... shape) {}

  private ParquetFiles() {}

  /** Writes the columns {@code id} and {@code x}. A null row is NULL. */
  public static Path write(
      Path file, DType dtype, boolean fixed, String metadata, List<Stored> rows, Settings settings)
      throws IOException {
    String elements = list(fixed ? "x" : "data", physical(dtype));
    String tensor =
        fixed ? elements : "optional group x {" + elements + list("shape", "int32") + "}";
    MessageType schema =
        MessageTypeParser.parseMessageType("message m { optional int64 id; " + tensor + "}");
    int[] shape = rows.stream().filter(Objects::nonNull).findFirst().orElseThrow().shape();
    byte[] arrow = new Schema(List.of(field(dtype, fixed, metadata, shape))).serializeAsMessage();
    ExampleParquetWriter.Builder builder =
        ExampleParquetWriter.builder(new LocalOutputFile(file))
            .withType(schema)
            .withExtraMetaData(Map.of("ARROW:schema", Base64.getEncoder().encodeToString(arrow)));
    try (ParquetWriter<Group> writer = settings.apply(builder).build()) {
      long id = 0;
      for (Stored row : rows) {
        Group record = new SimpleGroup(schema).append("id", id++);
        if (row != null) {
          Group x = record.addGroup("x");
          addElements(fixed ? x : x.addGroup("data"), dtype, row.data());
          if (!fixed) {
            Group lengths = x.addGroup("shape");
            Arrays.stream(row.shape()).forEach(length -> lengths.addGroup(0).add(0, length));
          }
        }
        writer.write(record);
      }
    }
    return file;
  }

  private static String list(String name, String element) {
    return "optional group %s (LIST) { repeated group list { optional %s element; } }"
        .formatted(name, element);
  }

  private static String physical(DType dtype) {
    return switch (dtype) {
      case BOOL -> "boolean";
      case FLOAT16 -> "fixed_len_byte_array(2)";
      case FLOAT32 -> "float";
      case FLOAT64 -> "double";
      case INT64, UINT64 -> "int64";
      default -> "int32";
    };
  }

  private static void addElements(Group list, DType dtype, byte[] data) {
    ByteBuffer bytes = ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
    while (bytes.hasRemaining()) {
      Group element = list.addGroup(0);
      switch (dtype) {
        case BOOL -> element.add(0, bytes.get() != 0);
        case INT8 -> element.add(0, bytes.get());
        case UINT8 -> element.add(0, Byte.toUnsignedInt(bytes.get()));
        case INT16 -> element.add(0, bytes.getShort());
        case UINT16, BFLOAT16 -> element.add(0, Short.toUnsignedInt(bytes.getShort()));
        case INT32, UINT32 -> element.add(0, bytes.getInt());
        case INT64, UINT64 -> element.add(0, bytes.getLong());
        case FLOAT16 ->
            element.add(0, Binary.fromConstantByteArray(new byte[] {bytes.get(), bytes.get()}));
        case FLOAT32 -> element.add(0, bytes.getFloat());
        case FLOAT64 -> element.add(0, bytes.getDouble());
      }
    }
  }

  private static Field field(DType dtype, boolean fixed, String metadata, int[] shape) {
    ArrowType type =
        switch (dtype) {
          case BOOL -> new ArrowType.Bool();
          case FLOAT16 -> new ArrowType.FloatingPoint(FloatingPointPrecision.HALF);
          case FLOAT32 -> new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE);
          case FLOAT64 -> new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE);
          default -> new ArrowType.Int(dtype.bytes() * Byte.SIZE, dtype.isSignedInteger());
        };
    Map<String, String> keys =
        Map.of(
            "ARROW:extension:name",
            fixed ? "arrow.fixed_shape_tensor" : "arrow.variable_shape_tensor",
            "ARROW:extension:metadata",
            metadata,
            TensorExtensionTypes.DTYPE_KEY,
            dtype.toString());
    List<Field> values = List.of(Field.nullable("item", type));
    if (fixed) {
      ArrowType list = new ArrowType.FixedSizeList(Shape.of(shape).size());
      return new Field("x", new FieldType(true, list, null, keys), values);
    }
    return new Field(
        "x",
        new FieldType(true, new ArrowType.Struct(), null, keys),
        List.of(
            new Field("data", FieldType.nullable(new ArrowType.List()), values),
            new Field(
                "shape",
                FieldType.nullable(new ArrowType.FixedSizeList(shape.length)),
                List.of(Field.nullable("item", new ArrowType.Int(32, true))))));
  }

  /** Returns random elements: none is NaN, and few enough differ that a dictionary pays. */
  public static byte[] elements(DType dtype, int count, Random random) {
    byte[] data = new byte[count * dtype.bytes()];
    for (int start = 0; start < data.length; start += dtype.bytes()) {
      int value = dtype == DType.BOOL ? random.nextInt(2) : random.nextInt(200);
      Arrays.fill(data, start, start + dtype.bytes(), (byte) (value == 0x7f ? 0 : value));
      data[start] = (byte) (dtype == DType.BOOL ? value : value * 7);
    }
    return data;
  }
}
