package io.sparktensor.kernels.fusion;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** A graph's parameters as terms: reads of the table in a general program, else constants. */
public final class Sizes {
  private final Graph graph;
  private final BiFunction<Integer, Scalar, Term> parameters;

  public Sizes(Graph graph, BiFunction<Integer, Scalar, Term> parameters) {
    this.graph = graph;
    this.parameters = parameters;
  }

  /** Gives constants, so that index terms built from them can be read on the host. */
  public static Sizes constant(Graph graph, long[] values) {
    return new Sizes(graph, (slot, type) -> Term.integer(type, values[slot]));
  }

  public Term parameter(Term leaf) {
    return parameters.apply(graph.slot(leaf), leaf.type());
  }

  /** Returns these sizes, with constants in some slots. */
  public Sizes fixing(Map<Integer, Long> values) {
    return new Sizes(
        graph,
        (slot, type) ->
            values.containsKey(slot)
                ? Term.integer(type, values.get(slot))
                : parameters.apply(slot, type));
  }

  public int slot(Node node, int axis) {
    return graph.slot(node) + axis;
  }

  public List<Term> lengths(Node node) {
    List<Term> lengths = new ArrayList<>();
    for (int axis = 0; axis < node.rank(); axis++) {
      lengths.add(parameters.apply(slot(node, axis), Scalar.INDEX));
    }
    return lengths;
  }

  public Term elements(Node node) {
    return product(lengths(node));
  }

  /** Returns the lengths of the axes that a reduction folds. */
  public List<Term> folded(Reduce reduce) {
    List<Term> all = lengths(reduce.sources().get(0));
    return IntStream.range(0, all.size()).filter(reduce.axes()::has).mapToObj(all::get).toList();
  }

  public static Term product(List<Term> lengths) {
    return lengths.stream().reduce(Term.index(1), Term::times);
  }
}
