package io.sparktensor.kernels.fusion;

import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Input;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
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

  // Of the nodes that are not in memory. The paths to one may be exponentially many.
  private final Map<Node, List<Node>> reads = new HashMap<>();
  private final Map<Node, Integer> readAxes = new HashMap<>();

  private final List<Stage> stages = new ArrayList<>();

  public Fusion(Graph graph) {
    this.graph = graph;
    graph.outputs().stream().filter(Objects::nonNull).forEach(stored::add);
    graph.nodes().stream().filter(Node::isStored).forEach(stored::add);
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
                readAxis(node),
                foldsAcross(reductions.get(node))));
      } else {
        reads.put(node, reads(node));
        readAxes.put(node, readAxis(node));
      }
    }
  }

  private void storeHeavyNodes() {
    Map<Node, Integer> weights = new HashMap<>();
    for (Node node : graph.nodes()) {
      int weight =
          weight(node, source -> stored.contains(source) || source instanceof Reduce, weights::get);
      weights.put(node, weight);
      if (weight > MAX_WEIGHT) {
        stored.add(node);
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
        .flatMap(source -> reads.getOrDefault(source, List.of(source)).stream())
        .distinct()
        .toList();
  }

  private int weight(Node node) {
    return weight(node, regions::containsKey, this::weight);
  }

  /**
   * Counts the terms of one element. What is read at one position is computed once, however many
   * read it; each view computes its source anew.
   */
  private int weight(
      Node root, Predicate<Node> isLoaded, Function<Node, @Nullable Integer> viewed) {
    int weight = 0;
    Set<Node> seen = new HashSet<>();
    Deque<Node> open = new ArrayDeque<>(List.of(root));
    while (!open.isEmpty()) {
      Node node = open.pop();
      weight += graph.termCount(node) + 2 * node.rank();
      List<Node> sources = node.sources();
      for (int i = 0; i < sources.size(); i++) {
        Node source = sources.get(i);
        if (i == 0 && node instanceof Reindex) {
          weight += isLoaded.test(source) ? 1 : Objects.requireNonNull(viewed.apply(source));
        } else if (seen.add(source)) {
          if (isLoaded.test(source)) {
            weight++;
          } else {
            open.push(source);
          }
        }
      }
    }
    return weight;
  }

  /** Follows the last axis of what is in memory up through the views. The last axis wins a tie. */
  private int readAxis(Node node) {
    int last = node.rank() - 1;
    List<Integer> axes =
        node.sources().stream()
            .distinct()
            .map(source -> readAxes.getOrDefault(source, source.rank() - 1))
            .toList();
    if (node instanceof Reindex view && !axes.isEmpty() && axes.get(0) >= 0) {
      return view.isFlat() ? last : highestAxis(view.terms().get(axes.get(0)));
    }
    return node instanceof Elementwise ? axes.stream().reduce(-1, Math::max) : -1;
  }

  private boolean foldsAcross(@Nullable Reduce reduce) {
    if (reduce == null) {
      return false;
    }
    Node source = reduce.sources().get(0);
    int last = source.rank() - 1;
    return last > 0 && !reduce.axes().has(last) && readAxes.getOrDefault(source, last) == last;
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
