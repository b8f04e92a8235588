package io.sparktensor.spark.format.arrow;

import io.sparktensor.gpu.batch.ArrowTensors;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.arrow.IpcArray.Range;
import io.sparktensor.spark.format.arrow.TensorLayout.Storage;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Finds the type and place of each tensor of an array, without reading its values. */
public final class TensorCells {
  private static final int LONGEST_DTYPE_NAME = 16;

  /** A tensor that starts at byte {@code start}, or at that bit in a list of booleans. */
  public record Cell(TensorType type, Shape stored, long start) {}

  private final IpcArray node;
  private final @Nullable TensorLayout layout;

  /** The outermost list, or the binary array, that holds the values of each row. */
  private final IpcArray data;

  /** The array within the innermost list, or the binary array. */
  private final IpcArray elements;

  private final IpcBuffer values;
  private @Nullable Cell last;

  /** {@code layout} is the node's {@link #layout}. */
  public TensorCells(IpcArray node, @Nullable TensorLayout layout) throws IOException {
    this.node = node;
    this.layout = layout;
    boolean isStruct = layout == null || layout.storage() == Storage.STRUCT;
    if (isStruct) {
      node.requireChildren();
    }
    this.data = isStruct ? node.child(ArrowTensors.DATA) : node;
    this.elements = layout == null ? data : data.below(layout.depth());
    if (layout == null) {
      this.values = data.data();
    } else {
      DType dtype = layout.dtype();
      elements.requireValues(dtype == DType.BOOL ? 1 : (long) dtype.bytes() * Byte.SIZE);
      this.values = elements.values();
    }
  }

  /** Returns the layout of a field of tensors, or null for our own struct. */
  public static @Nullable TensorLayout layout(Field field) {
    return TensorExtensionTypes.includes(field) ? TensorExtensionTypes.layout(field) : null;
  }

  /** Tells whether a field's values are of an extension type of tensors, or are our own struct. */
  public static boolean isTensor(Field field) {
    if (TensorExtensionTypes.includes(field)) {
      return true;
    }
    List<Field> children = field.getChildren();
    return field.getType() instanceof ArrowType.Struct
        && children.size() == 3
        && children.stream().map(Field::getName).distinct().count() == children.size()
        && children.stream().allMatch(TensorCells::isOwnField);
  }

  private static boolean isOwnField(Field field) {
    ArrowType type = field.getType();
    return field.getDictionary() == null
        && switch (field.getName()) {
          case ArrowTensors.DTYPE ->
              type instanceof ArrowType.Utf8 || type instanceof ArrowType.LargeUtf8;
          case ArrowTensors.DATA ->
              type instanceof ArrowType.Binary || type instanceof ArrowType.LargeBinary;
          case ArrowTensors.SHAPE -> isShape(field);
          default -> false;
        };
  }

  /** Tells whether a field is a list that can hold the lengths of axes. */
  static boolean isShape(Field field) {
    return TensorExtensionTypes.depth(field) == 1
        && field.getChildren().get(0).getType() instanceof ArrowType.Int integer
        && integer.getIsSigned()
        && (integer.getBitWidth() == Integer.SIZE || integer.getBitWidth() == Long.SIZE);
  }

  public IpcBuffer values() {
    return values;
  }

  /** Tells whether the rows are known to have one type and to lie end to end with no NULL. */
  public boolean isUniform() {
    return layout != null
        && layout.storage() == Storage.FLAT
        && node.type() instanceof ArrowType.FixedSizeList
        && !node.hasNulls()
        && !elements.hasNulls();
  }

  /** Returns null for a NULL row. */
  public @Nullable Cell find(long row) throws IOException {
    if (node.isNull(row)) {
      return null;
    }
    last = layout == null ? findOwn(row) : findInLists(row, layout);
    return last;
  }

  private Cell findInLists(long row, TensorLayout tensor) throws IOException {
    requirePresent(data, row);
    Range range = data.elements(row);
    Shape stored =
        switch (tensor.storage()) {
          case FLAT -> tensor.shape();
          case STRUCT -> shape(row);
          case NESTED, NESTED_ANY_LENGTH -> tensor.nestedShape(range.length());
        };
    for (int axis = 1; axis < tensor.depth(); axis++) {
      range = flatten(range, axis, tensor);
    }
    if (range.length() != stored.size()) {
      throw new TensorException(
          "shape %s has %s elements, but the row holds %s"
              .formatted(stored, stored.size(), range.length()));
    }
    if (elements.hasNullIn(range)) {
      throw new TensorException("a tensor cannot hold a NULL element");
    }
    TensorType type =
        last != null && last.stored().equals(stored) ? last.type() : tensor.logical(stored);
    return new Cell(type, stored, range.start() * tensor.dtype().bytes());
  }

  /** Checks the lists of an axis, and returns where their entries lie. */
  private Range flatten(Range lists, int axis, TensorLayout tensor) throws IOException {
    IpcArray level = data.below(axis);
    if (level.hasNullIn(lists)) {
      throw new TensorException("a tensor cannot hold a NULL list");
    }
    long end = 0;
    boolean alike = level.type() instanceof ArrowType.FixedSizeList && lists.length() > 0;
    for (long list = alike ? lists.end() - 1 : lists.start(); list < lists.end(); list++) {
      Range entries = level.elements(list);
      tensor.requireLength(axis, entries.length());
      end = entries.end();
    }
    return new Range(end - lists.length() * tensor.nestedLength(axis), end);
  }

  private Cell findOwn(long row) throws IOException {
    IpcArray names = node.child(ArrowTensors.DTYPE);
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
    IpcArray shapes = node.child(ArrowTensors.SHAPE);
    requirePresent(shapes, row);
    Range range = shapes.elements(row);
    if (range.length() > Shape.MAX_RANK) {
      throw new TensorException(
          "a shape of %s axes is past the limit of %s".formatted(range.length(), Shape.MAX_RANK));
    }
    IpcArray axes = shapes.children().get(0);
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

  private static void requirePresent(IpcArray part, long row) throws IOException {
    if (part.isNull(row)) {
      throw new TensorException("a tensor's %s is NULL".formatted(part.field().getName()));
    }
  }
}
