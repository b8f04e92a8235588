package io.sparktensor.kernels.ir;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.IntFunction;

/**
 * Says which element of its source each position reads. The answer must be in range at every
 * position: kernels check no bounds.
 */
public final class Reindex extends Node {
  private final List<Term> target;
  private final boolean flat;
  private final boolean repeats;

  private Reindex(Node source, Shape shape, List<Term> target, boolean flat, boolean repeats) {
    this(List.of(source), shape, target, flat, repeats);
  }

  /** Any further source has this node's shape, and gives the terms an operand. */
  private Reindex(
      List<Node> sources, Shape shape, List<Term> target, boolean flat, boolean repeats) {
    super(sources.get(0).dtype(), shape, sources);
    this.target = List.copyOf(target);
    this.flat = flat;
    this.repeats = repeats;
  }

  /**
   * Reads no element twice. {@code coordinate} gives the source's coordinate on each of its axes.
   */
  public static Reindex selecting(Node source, Shape shape, IntFunction<Term> coordinate) {
    return new Reindex(source, shape, coordinates(source, coordinate), false, false);
  }

  /** As {@link #selecting}, but may read an element many times. */
  public static Reindex repeating(Node source, Shape shape, IntFunction<Term> coordinate) {
    return new Reindex(source, shape, coordinates(source, coordinate), false, true);
  }

  /**
   * Has the shape of {@code picks}, an integer tensor. {@code coordinate} gets each axis of the
   * source, and the element of {@code picks}.
   */
  public static Reindex gathering(
      Node source, Node picks, BiFunction<Integer, Term, Term> coordinate) {
    return gathering(source, List.of(picks), (axis, all) -> coordinate.apply(axis, all.get(0)));
  }

  /** As with one tensor of picks, for several of one shape. */
  public static Reindex gathering(
      Node source, List<Node> picks, BiFunction<Integer, List<Term>, Term> coordinate) {
    Shape shape = picks.get(0).shape();
    requireShape(picks, shape);
    List<Term> elements = operands(picks).stream().map(pick -> pick.to(Scalar.INDEX)).toList();
    List<Term> target = coordinates(source, axis -> coordinate.apply(axis, elements));
    List<Node> sources = new ArrayList<>(picks);
    sources.add(0, source);
    return new Reindex(sources, shape, target, false, true);
  }

  /** Reads the source's elements in order. */
  public static Reindex reshaping(Node source, Shape shape) {
    return new Reindex(source, shape, List.of(Term.position()), true, false);
  }

  /** Reads the source at a row-major position. */
  public static Reindex atPosition(Node source, Shape shape, Term position) {
    return new Reindex(source, shape, List.of(position), true, true);
  }

  private static List<Term> coordinates(Node source, IntFunction<Term> coordinate) {
    List<Term> coordinates = new ArrayList<>();
    for (int axis = 0; axis < source.rank(); axis++) {
      coordinates.add(coordinate.apply(axis));
    }
    return coordinates;
  }

  /** Tells whether the one term is a row-major position rather than a coordinate. */
  public boolean isFlat() {
    return flat;
  }

  public boolean repeats() {
    return repeats;
  }

  @Override
  public List<Term> terms() {
    return target;
  }

  @Override
  public int variant() {
    return (flat ? 1 : 0) | (repeats ? 2 : 0);
  }
}
