package io.sparktensor.kernels.fusion;

import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Composes a stage's primitives into the term for one element. */
public final class Composer {
  /** Where a kernel finds its row's memory and numbers. */
  public interface Row {
    Term pointer(Region region);

    Term rowValue(int slot, Scalar type);
  }

  /** Emits the code that folds one output of the stage's reduction, and returns the state. */
  public interface Folder {
    List<Term> fold(Reduce reduce, Position output);

    /** For where no reduction can be met. */
    Folder NONE =
        (reduce, output) -> {
          throw new IllegalStateException("a stage holds one reduction");
        };
  }

  private final Fusion fusion;
  private final Stage stage;
  private final Sizes sizes;
  private final Row row;

  public Composer(Fusion fusion, Stage stage, Sizes sizes, Row row) {
    this.fusion = fusion;
    this.stage = stage;
    this.sizes = sizes;
    this.row = row;
  }

  /** Returns the stored element of the stage's root. */
  public Term root(Position at, Folder folder) {
    return element(stage.root(), at, folder);
  }

  /** Returns the stored element of what a root that stands alone reads. */
  public Term source(Node source, Position at) {
    return element(source, at, Folder.NONE);
  }

  /** Returns where a source that is in memory starts. */
  public Term pointer(Node source) {
    return row.pointer(Objects.requireNonNull(fusion.region(source)));
  }

  public List<Term> start(Fold fold) {
    return bound(fold.start(), this::number);
  }

  public Term finish(Fold fold, List<Term> state) {
    return fold.finish().substitute(leaf -> state(leaf, state));
  }

  /** Returns the state of one element: number {@code folded} of those that {@code output} folds. */
  public List<Term> step(Reduce reduce, Position output, Position folded) {
    Position at = Position.within(reduce, sizes.lengths(reduce.sources().get(0)), output, folded);
    List<Term> operands = operands(reduce, at, Folder.NONE);
    return bound(reduce.fold().step(), leaf -> leaf(leaf, folded, operands));
  }

  public List<Term> merge(Fold fold, List<Term> state, List<Term> other) {
    return bound(
        fold.merge(),
        leaf -> leaf.op() == Op.OTHER_STATE ? other.get((int) leaf.number()) : state(leaf, state));
  }

  private Term element(Node node, Position at, Folder folder) {
    Term element = at.elements.get(node);
    if (element == null) {
      element = compose(node, at, folder);
      at.elements.put(node, element);
    }
    return element;
  }

  private Term compose(Node node, Position at, Folder folder) {
    if (node.isEmpty()) {
      // Only a pad reads an empty tensor, and it then chooses its fill value.
      return Term.integer(Scalar.holding(node.dtype()), 0);
    }
    Region region = fusion.region(node);
    if (region != null && !node.equals(stage.root())) {
      return Term.load(node.dtype(), row.pointer(region), at.flat());
    }
    if (node instanceof Reindex view) {
      Node source = view.sources().get(0);
      List<Term> picks =
          view.sources().stream().skip(1).map(pick -> element(pick, at, folder)).toList();
      List<Term> target = bound(view.terms(), leaf -> leaf(leaf, at, picks));
      List<Term> lengths = sizes.lengths(source);
      return element(
          source,
          view.isFlat()
              ? Position.ofFlat(lengths, target.get(0))
              : Position.ofCoordinates(lengths, target),
          folder);
    }
    if (node instanceof Reduce reduce) {
      List<Term> state =
          reduce.sources().get(0).isEmpty() ? start(reduce.fold()) : folder.fold(reduce, at);
      return finish(reduce.fold(), state);
    }
    List<Term> operands = operands(node, at, folder);
    return ((Elementwise) node).body().substitute(leaf -> leaf(leaf, at, operands));
  }

  private List<Term> operands(Node node, Position at, Folder folder) {
    return node.sources().stream().map(source -> element(source, at, folder)).toList();
  }

  private static List<Term> bound(List<Term> terms, UnaryOperator<Term> leaves) {
    return terms.stream().map(term -> term.substitute(leaves)).toList();
  }

  private Term leaf(Term leaf, Position at, List<Term> operands) {
    return switch (leaf.op()) {
      case AXIS -> at.coordinate((int) leaf.number());
      case POSITION -> at.flat();
      case OPERAND -> operands.get((int) leaf.number());
      default -> number(leaf);
    };
  }

  private Term state(Term leaf, List<Term> state) {
    return leaf.op() == Op.STATE ? state.get((int) leaf.number()) : number(leaf);
  }

  private Term number(Term leaf) {
    return switch (leaf.op()) {
      case PARAMETER -> sizes.parameter(leaf);
      case ROW_VALUE -> row.rowValue(fusion.graph().slot(leaf), leaf.type());
      default -> leaf;
    };
  }

  /** Tells whether computing {@code node} in this stage uses any coordinate of its position. */
  public boolean needsCoordinates(Node node) {
    return needsCoordinates(node, new HashSet<>());
  }

  private boolean needsCoordinates(Node node, Set<Node> seen) {
    if (!seen.add(node) || (fusion.region(node) != null && !node.equals(stage.root()))) {
      return false;
    }
    return node instanceof Reduce
        || (!node.isEmpty()
            && node.terms().stream().anyMatch(term -> usesAxis(term, new HashSet<>())))
        || node.sources().stream().anyMatch(source -> needsCoordinates(source, seen));
  }

  private static boolean usesAxis(Term term, Set<Term> seen) {
    return seen.add(term)
        && (term.op() == Op.AXIS
            || term.arguments().stream().anyMatch(part -> usesAxis(part, seen)));
  }
}
