package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;

/** The elements along one axis of a stage's root and of its source, which differ in length only. */
final class Lane {
  private final KernelScope walk;
  private final int axis;
  private final Position start;

  Lane(KernelScope walk, int axis, Term number) {
    this(walk, axis, Position.ofFlat(across(walk.stage(), walk.sizes(), axis), number));
  }

  Lane(KernelScope walk, int axis, Position start) {
    this.walk = walk;
    this.axis = axis;
    this.start = start;
  }

  static Term count(Stage stage, Sizes sizes, int axis) {
    return Sizes.product(across(stage, sizes, axis));
  }

  static Term sourceLength(Stage stage, Sizes sizes, int axis) {
    return sizes.lengths(stage.root().sources().get(0)).get(axis);
  }

  /** Returns the shape in which the lanes lie. */
  static List<Term> across(Stage stage, Sizes sizes, int axis) {
    List<Term> lengths = sizes.lengths(stage.root());
    lengths.set(axis, Term.index(1));
    return lengths;
  }

  Term sourceLength() {
    return sourceLength(walk.stage(), walk.sizes(), axis);
  }

  Term length() {
    return walk.sizes().lengths(walk.stage().root()).get(axis);
  }

  Term read(Term i) {
    Node source = walk.stage().root().sources().get(0);
    return walk.composer().source(source, at(source, i));
  }

  /** Returns the element of the root's second source, which has the root's shape. */
  Term readSecond(Term i) {
    Node source = walk.stage().root().sources().get(1);
    return walk.composer().source(source, at(source, i));
  }

  /** Returns the element of each of the root's sources. */
  List<Term> readAll(Term i) {
    return walk.stage().root().sources().stream()
        .map(source -> walk.composer().source(source, at(source, i)))
        .toList();
  }

  void store(Term i, Term element) {
    walk.store(at(walk.stage().root(), i).flat(), element);
  }

  private Position at(Node node, Term i) {
    List<Term> coordinates = new ArrayList<>(start.coordinates());
    coordinates.set(axis, i);
    return Position.ofCoordinates(walk.sizes().lengths(node), coordinates);
  }
}
