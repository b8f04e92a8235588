package io.sparktensor.spark.format.arrow;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.spark.format.arrow.TensorLayout.Storage;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** The extension types that hold tensors: Arrow's own, Ray's and Hugging Face's. */
public final class TensorExtensionTypes {
  /** Arrow has no bfloat16, so it is stored as uint16 and named under this key of the field. */
  public static final String DTYPE_KEY = "sparktensor.dtype";

  private static final String NAME_KEY = ArrowType.ExtensionType.EXTENSION_METADATA_KEY_NAME;
  private static final String METADATA_KEY =
      ArrowType.ExtensionType.EXTENSION_METADATA_KEY_METADATA;
  private static final String HUGGING_FACE = "datasets.features.features.%sExtensionType";
  private static final ObjectMapper JSON = new ObjectMapper();

  private static final Map<String, Function<Field, TensorLayout>> BY_NAME =
      Map.of(
          "arrow.fixed_shape_tensor",
          TensorExtensionTypes::arrowFixed,
          "arrow.variable_shape_tensor",
          TensorExtensionTypes::arrowVariable,
          "ray.data.arrow_tensor",
          TensorExtensionTypes::rayFixed,
          "ray.data.arrow_tensor_v2",
          TensorExtensionTypes::rayFixed,
          "ray.data.arrow_variable_shaped_tensor",
          TensorExtensionTypes::rayVariable,
          HUGGING_FACE.formatted("Array2D"),
          TensorExtensionTypes::huggingFace,
          HUGGING_FACE.formatted("Array3D"),
          TensorExtensionTypes::huggingFace,
          HUGGING_FACE.formatted("Array4D"),
          TensorExtensionTypes::huggingFace,
          HUGGING_FACE.formatted("Array5D"),
          TensorExtensionTypes::huggingFace);

  private TensorExtensionTypes() {}

  /** Tells whether a field is of one of the types, and holds numbers rather than text or times. */
  public static boolean includes(Field field) {
    return BY_NAME.containsKey(name(field)) && elementType(field).isPresent();
  }

  /**
   * Takes a field that this class {@link #includes}.
   *
   * @throws TensorException if the field's storage or metadata breaks the type's specification
   */
  public static TensorLayout layout(Field field) {
    return Optional.ofNullable(BY_NAME.get(name(field))).orElseThrow().apply(field);
  }

  /**
   * Gives their types to the columns that the schema's {@code huggingface} metadata calls arrays.
   * Until late 2023 the library put only a pickle in the field itself.
   */
  static List<Field> withHuggingFaceTypes(List<Field> columns, String metadata) {
    JsonNode features;
    try {
      features = JSON.readTree(IpcMetadata.bytesOf(metadata)).path("info").path("features");
    } catch (IOException e) {
      return columns;
    }
    return columns.stream().map(column -> typed(column, features.path(column.getName()))).toList();
  }

  /** Other programs keep the metadata when they change a column, so it may be out of date. */
  private static Field typed(Field column, JsonNode feature) {
    String name = HUGGING_FACE.formatted(feature.path("_type").asText());
    if (!BY_NAME.containsKey(name)
        || includes(column)
        || depth(column) != feature.path("shape").size()
        || !elementType(column)
            .map(DType::toString)
            .equals(Optional.of(feature.path("dtype").asText()))) {
      return column;
    }
    Map<String, String> keys = new HashMap<>(column.getMetadata());
    keys.put(NAME_KEY, name);
    keys.put(METADATA_KEY, "[" + feature.get("shape") + "]");
    return new Field(
        column.getName(),
        new FieldType(true, column.getType(), column.getDictionary(), keys),
        column.getChildren());
  }

  private static TensorLayout arrowFixed(Field field) {
    if (!(field.getType() instanceof ArrowType.FixedSizeList list) || depth(field) != 1) {
      throw notStoredAs(field, "a fixed-size list");
    }
    JsonNode metadata = json(field);
    Shape shape = Shape.of(integers(metadata.path("shape"), "shape"));
    if (shape.size() != list.getListSize()) {
      throw new TensorException(
          "shape %s has %s elements, but a row holds %s"
              .formatted(shape, shape.size(), list.getListSize()));
    }
    return new TensorLayout(dtype(field), Storage.FLAT, shape, permutation(metadata, shape.rank()));
  }

  private static TensorLayout arrowVariable(Field field) {
    if (!(shapeField(field).getType() instanceof ArrowType.FixedSizeList lengths)) {
      throw notStoredAs(field, "a struct whose 'shape' is a fixed-size list");
    }
    int rank = lengths.getListSize();
    if (rank < 0 || rank > Shape.MAX_RANK) {
      throw new TensorException(
          "a shape of %s axes is past the limit of %s".formatted(rank, Shape.MAX_RANK));
    }
    return new TensorLayout(
        dtype(field), Storage.STRUCT, Shape.SCALAR, permutation(json(field), rank));
  }

  private static TensorLayout rayFixed(Field field) {
    if (depth(field) != 1) {
      throw notStoredAs(field, "a list");
    }
    byte[] metadata = metadata(field);
    Shape shape =
        PickledShape.recognizes(metadata)
            ? PickledShape.parse(metadata)
            : Shape.of(integers(json(field), "shape"));
    return new TensorLayout(dtype(field), Storage.FLAT, shape);
  }

  /** The metadata gives the rank, which each row's shape tells as well. */
  private static TensorLayout rayVariable(Field field) {
    shapeField(field);
    return new TensorLayout(dtype(field), Storage.STRUCT, Shape.SCALAR);
  }

  /** The metadata is a list of the shape, whose first length may be null, and the dtype. */
  private static TensorLayout huggingFace(Field field) {
    JsonNode shape = json(field).path(0);
    if (shape.isEmpty() || depth(field) != shape.size()) {
      throw notStoredAs(field, "a level of lists for each axis of " + shape);
    }
    boolean anyLength = shape.path(0).isNull();
    if (anyLength) {
      ((ArrayNode) shape).remove(0);
    }
    return new TensorLayout(
        dtype(field),
        anyLength ? Storage.NESTED_ANY_LENGTH : Storage.NESTED,
        Shape.of(integers(shape, "shape")));
  }

  /** Checks a struct of data and shape, and returns the latter. */
  private static Field shapeField(Field struct) {
    Optional<Field> shape = child(struct, "shape").filter(TensorCells::isShape);
    if (!(struct.getType() instanceof ArrowType.Struct)
        || struct.getChildren().size() != 2
        || child(struct, "data").filter(data -> depth(data) == 1).isEmpty()
        || shape.isEmpty()) {
      throw notStoredAs(struct, "a struct of the lists 'data' and 'shape'");
    }
    return shape.get();
  }

  private static TensorException notStoredAs(Field field, String storage) {
    return new TensorException("%s must be stored as %s".formatted(name(field), storage));
  }

  private static Optional<Field> child(Field struct, String name) {
    return struct.getChildren().stream()
        .filter(child -> name.equals(child.getName()) && child.getDictionary() == null)
        .findFirst();
  }

  /** Counts the levels of lists whose entries lie in place, not in a dictionary. */
  static int depth(Field field) {
    ArrowType type = field.getType();
    boolean isList =
        type instanceof ArrowType.List
            || type instanceof ArrowType.LargeList
            || type instanceof ArrowType.FixedSizeList;
    return isList
            && field.getChildren().size() == 1
            && field.getChildren().get(0).getDictionary() == null
        ? 1 + depth(field.getChildren().get(0))
        : 0;
  }

  private static Field elements(Field tensor) {
    Field field = child(tensor, "data").filter(data -> depth(tensor) == 0).orElse(tensor);
    for (int level = depth(field); level > 0; level--) {
      field = field.getChildren().get(0);
    }
    return field;
  }

  private static Optional<DType> elementType(Field tensor) {
    ArrowType type = elements(tensor).getType();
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

  private static DType dtype(Field tensor) {
    DType stored = elementType(tensor).orElseThrow();
    String named =
        tensor.getMetadata().getOrDefault(DTYPE_KEY, elements(tensor).getMetadata().get(DTYPE_KEY));
    return stored == DType.UINT16 && "bfloat16".equals(named) ? DType.BFLOAT16 : stored;
  }

  private static String name(Field field) {
    return field.getMetadata().getOrDefault(NAME_KEY, "");
  }

  private static byte[] metadata(Field field) {
    return IpcMetadata.bytesOf(field.getMetadata().getOrDefault(METADATA_KEY, ""));
  }

  private static JsonNode json(Field field) {
    try {
      return JSON.readTree(metadata(field));
    } catch (IOException e) {
      throw new TensorException("the metadata of %s is not JSON".formatted(name(field)), e);
    }
  }

  /** Returns nothing for axes that keep their order. */
  private static int[] permutation(JsonNode metadata, int rank) {
    int[] identity = IntStream.range(0, rank).toArray();
    // Arrow's Rust library spells the key in the plural.
    String key = metadata.has("permutations") ? "permutations" : "permutation";
    int[] axes = metadata.hasNonNull(key) ? integers(metadata.get(key), key) : identity;
    if (axes.length > 0 && !Arrays.equals(IntStream.of(axes).sorted().toArray(), identity)) {
      throw new TensorException(
          "%s is not a permutation of %s axes".formatted(Arrays.toString(axes), rank));
    }
    return Arrays.equals(axes, identity) ? new int[0] : axes;
  }

  private static int[] integers(JsonNode array, String name) {
    boolean valid = array.isArray();
    int[] integers = new int[valid ? array.size() : 0];
    for (int position = 0; position < integers.length; position++) {
      valid &= array.get(position).isInt();
      integers[position] = array.get(position).intValue();
    }
    if (!valid) {
      throw new TensorException("the metadata's '%s' is not a list of integers".formatted(name));
    }
    return integers;
  }
}
