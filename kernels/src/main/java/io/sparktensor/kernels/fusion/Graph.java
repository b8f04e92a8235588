package io.sparktensor.kernels.fusion;

import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Input;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The nodes behind some outputs, split into what decides the code and what only fills the table.
 * Two graphs of one {@link Structure} have their parameters and row values in the same slots.
 */
public final class Graph {
  /** Everything about a graph but its numbers. */
  public static final class Structure {
    private final List<Object> tokens;
    private final int hash;

    private Structure(List<Object> tokens) {
      this.tokens = tokens;
      this.hash = tokens.hashCode();
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other == this
          || (other instanceof Structure that && hash == that.hash && tokens.equals(that.tokens));
    }

    @Override
    public int hashCode() {
      return hash;
    }
  }

  /** A resize has about this many terms, and ragged images need a graph for each size. */
  private static final int USUAL_TERMS = 1024;

  private final List<@Nullable Node> outputs = new ArrayList<>();
  private final List<Node> nodes = new ArrayList<>();
  private final List<Object> tokens = new ArrayList<>();
  private final List<Long> parameters = new ArrayList<>();
  private final List<RowValue> rowValues = new ArrayList<>();
  private final IdentityHashMap<Object, Integer> visited = new IdentityHashMap<>(USUAL_TERMS);
  private final IdentityHashMap<Object, Integer> slots = new IdentityHashMap<>();
  private final IdentityHashMap<Node, Integer> termCounts = new IdentityHashMap<>();
  private final Structure structure;

  /** A null output is a NULL result. */
  public Graph(List<@Nullable Node> results) {
    for (Node result : results) {
      // Each output is written by a stage of its own, so an input or a repeat needs a copy.
      Node output =
          result != null && (result instanceof Input || outputs.contains(result))
              ? Elementwise.of(result.dtype(), result, x -> x)
              : result;
      outputs.add(output);
      if (output == null) {
        tokens.add("null");
      } else {
        visit(output);
      }
    }
    structure = new Structure(tokens);
  }

  /** Notes a first visit, or writes a reference to the earlier one. */
  private boolean isNew(Object nodeOrTerm) {
    Integer earlier = visited.putIfAbsent(nodeOrTerm, visited.size());
    tokens.add(earlier == null ? -1 : earlier);
    return earlier == null;
  }

  private void visit(Node node) {
    if (!isNew(node)) {
      return;
    }
    List<Term> terms = node.isEmpty() ? List.of() : node.terms();
    Collections.addAll(
        tokens,
        node.getClass(),
        node.dtype(),
        node.rank(),
        node.isEmpty(),
        node.variant(),
        terms.size(),
        node.sources().size());
    slots.put(node, parameters.size());
    for (int axis = 0; axis < node.rank(); axis++) {
      parameters.add((long) node.shape().length(axis));
    }
    int before = visited.size();
    terms.forEach(this::visit);
    termCounts.put(node, visited.size() - before);
    node.sources().forEach(this::visit);
    nodes.add(node);
  }

  private void visit(Term term) {
    if (!isNew(term)) {
      return;
    }
    tokens.add(term.op());
    tokens.add(term.type());
    switch (term.op()) {
      case PARAMETER -> {
        slots.put(term, parameters.size());
        parameters.add(term.number());
      }
      case ROW_VALUE -> {
        slots.put(term, rowValues.size());
        rowValues.add((RowValue) term.detail());
      }
      default -> {
        Collections.addAll(tokens, term.number(), term.detail(), term.arguments().size());
        term.arguments().forEach(this::visit);
      }
    }
  }

  public Structure structure() {
    return structure;
  }

  public List<@Nullable Node> outputs() {
    return outputs;
  }

  /** Returns every node, each after its sources. */
  public List<Node> nodes() {
    return nodes;
  }

  public long[] parameters() {
    return parameters.stream().mapToLong(Long::longValue).toArray();
  }

  public List<RowValue> rowValues() {
    return rowValues;
  }

  /** Returns the slot of a parameter or row value, or that of a node's first length. */
  public int slot(Object nodeOrTerm) {
    return Objects.requireNonNull(slots.get(nodeOrTerm));
  }

  int termCount(Node node) {
    return Objects.requireNonNull(termCounts.get(node));
  }
}
