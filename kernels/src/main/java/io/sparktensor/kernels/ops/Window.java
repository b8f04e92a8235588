package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;

/** A reindexing under construction that changes some axes and leaves the others alone. */
final class Window {
  /** The length that users write for an axis that keeps its own. */
  static final long KEEP = -1;

  private final Node source;
  private final long[] lengths;
  private final List<Term> coordinates = new ArrayList<>();

  Window(Node source) {
    this.source = source;
    this.lengths = source.shape().toLongs();
    for (int axis = 0; axis < lengths.length; axis++) {
      coordinates.add(Term.axis(axis));
    }
  }

  /** Changes one axis, and may read an element many times. */
  static Node along(Node t, int axis, long length, Term coordinate) {
    Window window = new Window(t);
    window.set(axis, length, coordinate);
    return window.repeating();
  }

  void set(int axis, long length, Term coordinate) {
    lengths[axis] = length;
    coordinates.set(axis, coordinate);
  }

  Node selecting() {
    return Reindex.selecting(source, Shape.ofLongs(lengths), coordinates::get);
  }

  Node repeating() {
    return Reindex.repeating(source, Shape.ofLongs(lengths), coordinates::get);
  }
}
