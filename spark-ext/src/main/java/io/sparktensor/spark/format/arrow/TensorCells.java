package io.sparktensor.spark.format.arrow;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.column.TensorSchema;
import io.sparktensor.spark.format.arrow.Node.Range;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Finds the type and place of each tensor of an array, without reading its values. */
final class TensorCells {
  private static final int LONGEST_DTYPE_NAME = 16;

  /**
   * A tensor that starts at byte {@code start}, or at that bit if it is a canonical one of bool.
   */
  record Cell(TensorType type, Shape stored, long start) {}

  private final Node node;
  private final @Nullable CanonicalTensor canonical;
  private final @Nullable TensorType fixedType;

  /** The list, or the binary array, that holds the values of each row. */
  private final Node data;

  private final Buffer values;
  private @Nullable Cell last;

  /** {@code canonical} is the node's type, or null for our own struct. */
  TensorCells(Node node, @Nullable CanonicalTensor canonical) throws IOException {
    this.node = node;
    this.canonical = canonical;
    this.fixedType =
        canonical != null && canonical.isFixed()
            ? canonical.logical(canonical.storedShape())
            : null;
    if (fixedType == null) {
      node.requireChildren();
    }
    this.data = fixedType == null ? node.child(TensorSchema.DATA) : node;
    if (canonical == null) {
      this.values = data.data();
    } else {
      Node elements = data.children().get(0);
      DType dtype = canonical.dtype();
      elements.requireValues(dtype == DType.BOOL ? 1 : (long) dtype.bytes() * Byte.SIZE);
      this.values = elements.values();
    }
  }

  /** Tells whether a field's values are of a canonical type, or are our own struct. */
  static boolean isTensor(Field field) {
    if (CanonicalTensor.of(field).isPresent()) {
      return true;
    }
    List<Field> children = field.getChildren();
    return field.getType() instanceof ArrowType.Struct
        && children.size() == TensorSchema.TYPE.size()
        && children.stream().map(Field::getName).distinct().count() == children.size()
        && children.stream().allMatch(TensorCells::isOwnField);
  }

  private static boolean isOwnField(Field field) {
    ArrowType type = field.getType();
    return field.getDictionary() == null
        && switch (field.getName()) {
          case TensorSchema.DTYPE ->
              type instanceof ArrowType.Utf8 || type instanceof ArrowType.LargeUtf8;
          case TensorSchema.DATA ->
              type instanceof ArrowType.Binary || type instanceof ArrowType.LargeBinary;
          case TensorSchema.SHAPE ->
              (type instanceof ArrowType.List || type instanceof ArrowType.LargeList)
                  && field.getChildren().size() == 1
                  && isLength(field.getChildren().get(0));
          default -> false;
        };
  }

  private static boolean isLength(Field field) {
    return field.getDictionary() == null
        && field.getType() instanceof ArrowType.Int integer
        && integer.getIsSigned()
        && (integer.getBitWidth() == Integer.SIZE || integer.getBitWidth() == Long.SIZE);
  }

  Buffer values() {
    return values;
  }

  /** Returns the type of every row, if they have one type and lie end to end with no NULL. */
  @Nullable TensorType uniformType() {
    return fixedType == null || node.hasNulls() || data.children().get(0).hasNulls()
        ? null
        : fixedType;
  }

  /** Returns null for a NULL row. */
  @Nullable Cell find(long row) throws IOException {
    if (node.isNull(row)) {
      return null;
    }
    last = canonical == null ? findOwn(row) : findCanonical(row, canonical);
    return last;
  }

  private Cell findCanonical(long row, CanonicalTensor tensor) throws IOException {
    Shape stored = fixedType == null ? shape(row) : tensor.storedShape();
    requirePresent(data, row);
    Range range = data.elements(row);
    if (range.length() != stored.size()) {
      throw new TensorException(
          "shape %s has %s elements, but the row holds %s"
              .formatted(stored, stored.size(), range.length()));
    }
    if (data.children().get(0).hasNullIn(range)) {
      throw new TensorException("a tensor cannot hold a NULL element");
    }
    TensorType type =
        last != null && last.stored().equals(stored) ? last.type() : tensor.logical(stored);
    return new Cell(type, stored, range.start() * tensor.dtype().bytes());
  }

  private Cell findOwn(long row) throws IOException {
    Node names = node.child(TensorSchema.DTYPE);
    requirePresent(names, row);
    requirePresent(data, row);
    Range name = names.bytes(row);
    byte[] text =
        names.data().bytesAt(name.start(), (int) Math.min(name.length(), LONGEST_DTYPE_NAME));
    TensorType type =
        new TensorType(DType.of(new String(text, StandardCharsets.UTF_8)), shape(row));
    Range range = data.bytes(row);
    type.requireBytes(range.length());
    return new Cell(type, type.shape(), range.start());
  }

  private Shape shape(long row) throws IOException {
    Node shapes = node.child(TensorSchema.SHAPE);
    requirePresent(shapes, row);
    Range range = shapes.elements(row);
    if (range.length() > Shape.MAX_RANK) {
      throw new TensorException(
          "a shape of %s axes is past the limit of %s".formatted(range.length(), Shape.MAX_RANK));
    }
    Node axes = shapes.children().get(0);
    if (axes.hasNullIn(range)) {
      throw new TensorException("a tensor's shape cannot hold a NULL");
    }
    int width = ((ArrowType.Int) axes.type()).getBitWidth() / Byte.SIZE;
    long[] lengths = new long[(int) range.length()];
    for (int axis = 0; axis < lengths.length; axis++) {
      lengths[axis] = axes.integer(range.start() + axis, width);
    }
    return Shape.ofLongs(lengths);
  }

  private static void requirePresent(Node part, long row) throws IOException {
    if (part.isNull(row)) {
      throw new TensorException("a tensor's %s is NULL".formatted(part.field().getName()));
    }
  }
}
