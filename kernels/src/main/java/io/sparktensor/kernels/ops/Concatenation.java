package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.List;

/** Joins tensors, as {@code numpy.concatenate} and {@code numpy.stack} do. */
public final class Concatenation {
  /** The most tensors that a kernel joins. Its code grows with their number. */
  public static final int MAX_FUSED = 32;

  private Concatenation() {}

  public static Node concat(List<Node> tensors, long written) {
    Shape shape = shape(tensors.stream().map(Node::shape).toList(), written);
    DType dtype = Promotion.common(tensors.stream().map(Node::dtype).toList());
    if (shape.size() == 0) {
      return Reindex.reshaping(Casts.cast(tensors.get(0), dtype), shape);
    }
    List<Node> pieces =
        tensors.stream().filter(t -> !t.isEmpty()).map(t -> Casts.cast(t, dtype)).toList();
    return joined(pieces, Axes.resolve(written, shape));
  }

  public static Node stack(List<Node> tensors, long written) {
    Shape layer = layer(tensors.stream().map(Node::shape).toList(), written);
    return concat(tensors.stream().<Node>map(t -> Reindex.reshaping(t, layer)).toList(), written);
  }

  /** Returns the shape that each tensor has within a stack, and refuses shapes that differ. */
  public static Shape layer(List<Shape> shapes, long written) {
    Shape first = first(shapes);
    for (int index = 1; index < shapes.size(); index++) {
      if (!shapes.get(index).equals(first)) {
        throw new TensorException(
            "tensor 0 has shape %s and tensor %s has shape %s; all must have one shape"
                .formatted(first, index, shapes.get(index)));
      }
    }
    return Reshapes.unsqueezed(first, written);
  }

  private static Shape first(List<Shape> shapes) {
    if (shapes.isEmpty()) {
      throw new TensorException("tensors is empty; there must be at least one");
    }
    return shapes.get(0);
  }

  /** Returns the result's shape, and refuses shapes that do not join. */
  public static Shape shape(List<Shape> shapes, long written) {
    Shape first = first(shapes);
    int joined = Axes.resolve(written, first);
    long[] lengths = first.toLongs();
    for (int index = 1; index < shapes.size(); index++) {
      Shape shape = shapes.get(index);
      boolean fits = shape.rank() == first.rank();
      for (int axis = 0; fits && axis < lengths.length; axis++) {
        fits = axis == joined || shape.length(axis) == lengths[axis];
      }
      if (!fits) {
        throw new TensorException(
            "tensor 0 has shape %s and tensor %s has shape %s; they may differ only in the length of axis %s"
                .formatted(first, index, shape, written));
      }
      lengths[joined] += shape.length(joined);
    }
    return Shape.ofLongs(lengths);
  }

  /** Joining in halves lets fusion store the heavy ones, which bounds the work for an element. */
  private static Node joined(List<Node> pieces, int axis) {
    if (pieces.size() == 1) {
      return pieces.get(0);
    }
    Node head = joined(pieces.subList(0, pieces.size() / 2), axis);
    Node tail = joined(pieces.subList(pieces.size() / 2, pieces.size()), axis);
    long length = (long) head.shape().length(axis) + tail.shape().length(axis);
    Term i = Term.axis(axis);
    Term boundary = Term.parameter(head.shape().length(axis));
    // Both sides are read at every position, so each is clamped to its own range.
    return Elementwise.of(
        head.dtype(),
        Window.along(head, axis, length, i.min(boundary.minus(i.like(1)))),
        Window.along(tail, axis, length, i.minus(boundary).max(i.like(0))),
        (x, y) -> i.less(boundary).select(x, y));
  }
}
