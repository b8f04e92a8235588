package io.sparktensor.kernels.fusion;

import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Input;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Cuts a graph into as few stages as its reductions allow. It looks at the structure alone. */
public final class Fusion {
  /**
   * A node of more terms than this, with what it reads, is stored. That bounds the work of reading
   * one node through several views, and keeps a Java method small enough for the JIT.
   */
  private static final int MAX_WEIGHT = 400;

  private final Graph graph;
  private final Set<Node> stored = new HashSet<>();
  private final Map<Node, Reduce> reductions = new HashMap<>();
  private final Map<Node, Region> regions = new HashMap<>();

  private final List<Stage> stages = new ArrayList<>();

  public Fusion(Graph graph) {
    this.graph = graph;
    graph.outputs().stream().filter(Objects::nonNull).forEach(stored::add);
    graph.nodes().stream().filter(Node::standsAlone).forEach(stored::add);
    storeHeavyNodes();
    storeReductions();
    for (Node node : graph.nodes()) {
      if (node instanceof Input input) {
        int ordinal = input.ordinal();
        regions.put(
            node,
            ordinal < 0
                ? new Region(Region.Kind.CONSTANT, ~ordinal)
                : new Region(Region.Kind.INPUT, ordinal));
      } else if (stored.contains(node) && !node.isEmpty()) {
        int output = graph.outputs().indexOf(node);
        int scratch = 2 * stages.size();
        Region target =
            output >= 0
                ? new Region(Region.Kind.OUTPUT, output)
                : new Region(Region.Kind.SCRATCH, scratch);
        regions.put(node, target);
        stages.add(
            new Stage(
                node,
                reductions.get(node),
                reads(node),
                target,
                new Region(Region.Kind.SCRATCH, scratch + 1),
                weight(node),
                readAxis(node)));
      }
    }
  }

  private void storeHeavyNodes() {
    Map<Node, Integer> weights = new HashMap<>();
    for (Node node : graph.nodes()) {
      int weight = graph.termCount(node) + 2 * node.rank();
      for (Node source : new HashSet<>(node.sources())) {
        weight += weights.getOrDefault(source, 0);
      }

      if (weight > MAX_WEIGHT) {
        stored.add(node);
      }
      if (!stored.contains(node) && !(node instanceof Reduce)) {
        weights.put(node, weight);
      }
    }
  }

  /** Lets each reduction take along what follows it, while nothing would compute it twice. */
  private void storeReductions() {
    Map<Node, Set<Node>> readers = new HashMap<>();
    for (Node node : graph.nodes()) {
      node.sources()
          .forEach(source -> readers.computeIfAbsent(source, any -> new HashSet<>()).add(node));
    }
    Set<Node> taken = new HashSet<>();
    for (Node node : graph.nodes()) {
      if (node instanceof Reduce reduce && !reduce.isEmpty()) {
        Node last = reduce;
        while (!stored.contains(last)) {
          Set<Node> next = Objects.requireNonNull(readers.get(last));
          Node reader = next.iterator().next();
          boolean readsOnce =
              reader instanceof Elementwise || (reader instanceof Reindex view && !view.repeats());
          if (next.size() == 1 && readsOnce && taken.add(reader)) {
            last = reader;
          } else {
            stored.add(last);
          }
        }
        reductions.put(last, reduce);
      }
    }
  }

  private List<Node> reads(Node node) {
    return node.sources().stream()
        .distinct()
        .flatMap(source -> regions.containsKey(source) ? Stream.of(source) : reads(source).stream())
        .distinct()
        .toList();
  }

  private int weight(Node node) {
    int weight = graph.termCount(node) + 2 * node.rank();
    for (Node source : new HashSet<>(node.sources())) {
      weight += regions.containsKey(source) ? 1 : weight(source);
    }
    return weight;
  }

  /** Follows the last axis of what is in memory up through the views. The last axis wins a tie. */
  private int readAxis(Node node) {
    int last = node.rank() - 1;
    List<Integer> axes =
        node.sources().stream()
            .distinct()
            .map(source -> regions.containsKey(source) ? source.rank() - 1 : readAxis(source))
            .toList();
    if (node instanceof Reindex view && !axes.isEmpty() && axes.get(0) >= 0) {
      return view.isFlat() ? last : highestAxis(view.terms().get(axes.get(0)));
    }
    return node instanceof Elementwise ? axes.stream().reduce(-1, Math::max) : -1;
  }

  private static int highestAxis(Term term) {
    return term.op() == Op.AXIS
        ? (int) term.number()
        : term.arguments().stream().map(Fusion::highestAxis).reduce(-1, Math::max);
  }

  public Graph graph() {
    return graph;
  }

  /** Returns the stages in the order they must run. An empty output has none. */
  public List<Stage> stages() {
    return stages;
  }

  /** Returns where a node is in memory, or null if it is computed where it is read. */
  public @Nullable Region region(Node node) {
    return regions.get(node);
  }
}
