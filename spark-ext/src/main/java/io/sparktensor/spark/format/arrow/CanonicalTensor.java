package io.sparktensor.spark.format.arrow;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * A column of {@code arrow.fixed_shape_tensor}, which is a fixed-size list of values, or of {@code
 * arrow.variable_shape_tensor}, which is a struct of the lists {@code data} and {@code shape}.
 */
public final class CanonicalTensor {
  public static final String FIXED = "arrow.fixed_shape_tensor";
  public static final String VARIABLE = "arrow.variable_shape_tensor";

  /** Arrow has no bfloat16, so it is stored as uint16 and named under this key of the field. */
  public static final String DTYPE_KEY = "sparktensor.dtype";

  private static final ObjectMapper JSON = new ObjectMapper();

  private final DType dtype;
  private final @Nullable Shape fixedShape;

  /** The stored axis of each logical axis. */
  private final int[] permutation;

  private CanonicalTensor(DType dtype, @Nullable Shape fixedShape, int[] permutation) {
    this.dtype = dtype;
    this.fixedShape = fixedShape;
    this.permutation = permutation;
  }

  /**
   * Returns nothing for a field of any other type.
   *
   * @throws TensorException if the field's storage or metadata breaks the type's specification
   */
  public static Optional<CanonicalTensor> of(Field field) {
    ArrowType storage = field.getType();
    String name = field.getMetadata().get(ArrowType.ExtensionType.EXTENSION_METADATA_KEY_NAME);
    String text = field.getMetadata().get(ArrowType.ExtensionType.EXTENSION_METADATA_KEY_METADATA);
    if (storage instanceof ArrowType.ExtensionType registered) {
      storage = registered.storageType();
      name = registered.extensionName();
      text = registered.serialize();
    }
    if (!FIXED.equals(name) && !VARIABLE.equals(name)) {
      return Optional.empty();
    }
    try {
      JsonNode metadata = JSON.readTree(text == null ? "" : text);
      return Optional.of(
          FIXED.equals(name)
              ? fixed(field, storage, metadata)
              : variable(field, storage, metadata));
    } catch (JsonProcessingException e) {
      throw new TensorException(
          "column '%s': the metadata of %s is not JSON".formatted(field.getName(), name), e);
    } catch (TensorException e) {
      throw new TensorException("column '%s': %s".formatted(field.getName(), e.getMessage()), e);
    }
  }

  private static CanonicalTensor fixed(Field field, ArrowType storage, JsonNode metadata) {
    if (!(storage instanceof ArrowType.FixedSizeList list) || field.getChildren().size() != 1) {
      throw new TensorException(FIXED + " must be a fixed-size list, not " + storage);
    }
    DType dtype = dtype(field, field.getChildren().get(0));
    Shape shape = new TensorType(dtype, Shape.of(integers(metadata, "shape"))).shape();
    if (shape.size() != list.getListSize()) {
      throw new TensorException(
          "shape %s has %s elements, but a row holds %s"
              .formatted(shape, shape.size(), list.getListSize()));
    }
    return new CanonicalTensor(dtype, shape, permutation(metadata, shape.rank()));
  }

  private static CanonicalTensor variable(Field field, ArrowType storage, JsonNode metadata) {
    Field data = listNamed("data", field);
    Field shape = listNamed("shape", field);
    if (!(storage instanceof ArrowType.Struct)
        || field.getChildren().size() != 2
        || !(data.getType() instanceof ArrowType.List
            || data.getType() instanceof ArrowType.LargeList)
        || !(shape.getType() instanceof ArrowType.FixedSizeList lengths)
        || !shape.getChildren().get(0).getType().equals(new ArrowType.Int(32, true))) {
      throw new TensorException(
          VARIABLE + " must be a struct of a list 'data' and a fixed-size list 'shape' of int32");
    }
    int rank = lengths.getListSize();
    if (rank < 0 || rank > Shape.MAX_RANK) {
      throw new TensorException(
          "a shape of %s axes is past the limit of %s".formatted(rank, Shape.MAX_RANK));
    }
    return new CanonicalTensor(
        dtype(field, data.getChildren().get(0)), null, permutation(metadata, rank));
  }

  private static Field listNamed(String name, Field struct) {
    return struct.getChildren().stream()
        .filter(child -> name.equals(child.getName()) && child.getChildren().size() == 1)
        .findFirst()
        .orElseThrow(() -> new TensorException(VARIABLE + " has no list '" + name + "'"));
  }

  private static DType dtype(Field tensor, Field values) {
    DType stored =
        dtypeOf(values.getType())
            .filter(unused -> values.getDictionary() == null)
            .orElseThrow(() -> new TensorException("a tensor cannot hold " + values.getType()));
    String named =
        tensor.getMetadata().getOrDefault(DTYPE_KEY, values.getMetadata().get(DTYPE_KEY));
    return stored == DType.UINT16 && "bfloat16".equals(named) ? DType.BFLOAT16 : stored;
  }

  /** Returns the dtype that an Arrow type of booleans or numbers stands for. */
  static Optional<DType> dtypeOf(ArrowType type) {
    if (type instanceof ArrowType.Int integer) {
      return Optional.of(
          DType.of((integer.getIsSigned() ? "int" : "uint") + integer.getBitWidth()));
    }
    if (type instanceof ArrowType.FloatingPoint floating) {
      return Optional.of(
          switch (floating.getPrecision()) {
            case HALF -> DType.FLOAT16;
            case SINGLE -> DType.FLOAT32;
            case DOUBLE -> DType.FLOAT64;
          });
    }
    return type instanceof ArrowType.Bool ? Optional.of(DType.BOOL) : Optional.empty();
  }

  private static int[] permutation(JsonNode metadata, int rank) {
    int[] identity = IntStream.range(0, rank).toArray();
    // Arrow's Rust library spells the key in the plural.
    String key = metadata.has("permutations") ? "permutations" : "permutation";
    if (!metadata.hasNonNull(key)) {
      return identity;
    }
    int[] axes = integers(metadata, key);
    if (axes.length > 0 && !Arrays.equals(IntStream.of(axes).sorted().toArray(), identity)) {
      throw new TensorException(
          "%s is not a permutation of %s axes".formatted(Arrays.toString(axes), rank));
    }
    return axes.length == 0 ? identity : axes;
  }

  private static int[] integers(JsonNode metadata, String key) {
    JsonNode array = metadata.path(key);
    boolean valid = array.isArray();
    int[] integers = new int[valid ? array.size() : 0];
    for (int position = 0; position < integers.length; position++) {
      valid &= array.get(position).isInt();
      integers[position] = array.get(position).intValue();
    }
    if (!valid) {
      throw new TensorException("the metadata's '%s' is not a list of integers".formatted(key));
    }
    return integers;
  }

  public DType dtype() {
    return dtype;
  }

  public int rank() {
    return permutation.length;
  }

  public boolean isFixed() {
    return fixedShape != null;
  }

  /** Returns the shape in which every row of a fixed tensor is stored. */
  public Shape storedShape() {
    return Objects.requireNonNull(fixedShape);
  }

  /** Tells whether the stored values need {@link #permute} to be in row-major order. */
  public boolean isPermuted() {
    for (int axis = 0; axis < permutation.length; axis++) {
      if (permutation[axis] != axis) {
        return true;
      }
    }
    return false;
  }

  /** Returns the type of a row that is stored in the given shape. */
  public TensorType logical(Shape stored) {
    if (stored.rank() != rank()) {
      throw new TensorException(
          "a row has shape %s in a column of rank %s".formatted(stored, rank()));
    }
    int[] lengths = new int[rank()];
    Arrays.setAll(lengths, axis -> stored.length(permutation[axis]));
    return new TensorType(dtype, Shape.of(lengths));
  }

  /**
   * Copies one row as {@code numpy.transpose} orders it. Each address has {@code
   * logical(stored).bytes()} bytes, a bool in a byte, and the two do not overlap.
   */
  public void permute(Shape stored, long sourceAddress, long targetAddress) {
    if (stored.size() == 0) {
      return;
    }
    long[] strides = new long[rank()];
    long stride = dtype.bytes();
    for (int axis = rank() - 1; axis >= 0; axis--) {
      strides[axis] = stride;
      stride *= stored.length(axis);
    }
    if (rank() == 0) {
      copyLine(sourceAddress, 0, 1, targetAddress);
    } else {
      copyAxis(0, stored, strides, sourceAddress, targetAddress);
    }
  }

  /** Returns the address after the last element written. */
  private long copyAxis(int axis, Shape stored, long[] strides, long source, long target) {
    int length = stored.length(permutation[axis]);
    long stride = strides[permutation[axis]];
    if (axis == rank() - 1) {
      return copyLine(source, stride, length, target);
    }
    long next = target;
    for (int index = 0; index < length; index++) {
      next = copyAxis(axis + 1, stored, strides, source + index * stride, next);
    }
    return next;
  }

  private long copyLine(long source, long stride, int length, long target) {
    int width = dtype.bytes();
    long to = target;
    for (int index = 0; index < length; index++, to += width) {
      long from = source + index * stride;
      switch (width) {
        case 1 -> Platform.putByte(null, to, Platform.getByte(null, from));
        case 2 -> Platform.putShort(null, to, Platform.getShort(null, from));
        case 4 -> Platform.putInt(null, to, Platform.getInt(null, from));
        default -> Platform.putLong(null, to, Platform.getLong(null, from));
      }
    }
    return to;
  }
}
