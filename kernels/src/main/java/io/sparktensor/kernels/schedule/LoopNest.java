package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.dialect.Dialect;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * For a CPU. A row is one item, walked with a loop for each axis, so that no element costs a
 * division. Where nothing needs a coordinate, the axes merge into one loop.
 *
 * @param outputs how many neighbouring outputs are computed together, and folded in one loop
 * @param axis the axis along which those lie
 * @param strands into how many interleaved parts one output's fold is split, so that its additions
 *     need not wait for each other
 */
record LoopNest(int outputs, int axis, int strands, Map<Integer, Long> fixedSizes)
    implements Schedule {
  /** As {@code outputs}, this says that the axis has just that length, as colour images do. */
  static final int CHANNELS = 3;

  /** So many rounds of a fold are written out, if each has at most so many statements. */
  private static final int WRITTEN_ROUNDS = 7;

  private static final int MAX_WRITTEN_STATEMENTS = 28;

  static LoopNest plain(int strands) {
    return new LoopNest(1, 0, strands, Map.of());
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Term.index(1);
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Node root = walk.stage().root();
    List<Term> lengths = walk.sizes().lengths(root);
    Consumer<Position> body =
        at ->
            walk.store(
                at.flat(),
                walk.composer().root(at, (reduce, output) -> fold(walk, reduce, output)));
    if (outputs > 1 && walk.composer().needsCoordinates(root)) {
      List<Term> others = new ArrayList<>(lengths);
      others.remove(axis);
      nest(walk.code(), others, new ArrayList<>(), outer -> jammed(walk, lengths, outer));
    } else if (walk.composer().needsCoordinates(root)) {
      nest(walk.code(), lengths, body);
    } else {
      walk.code().loop(walk.sizes().elements(root), i -> body.accept(walk.rootAt(i)));
    }
  }

  /** Places past the end of the axis repeat its last element. */
  private void jammed(KernelScope walk, List<Term> lengths, List<Term> outer) {
    Reduce reduce = walk.stage().reduce();
    Term length = lengths.get(axis);
    Consumer<Term> from =
        first -> {
          IntFunction<Position> place =
              i -> {
                List<Term> coordinates = new ArrayList<>(outer);
                coordinates.add(axis, first.plus(Term.index(i)).min(length.minus(Term.index(1))));
                return Position.ofCoordinates(lengths, coordinates);
              };
          List<Term> elements =
              reduce == null
                  ? IntStream.range(0, outputs)
                      .mapToObj(i -> walk.composer().root(place.apply(i), Composer.Folder.NONE))
                      .toList()
                  : UnrolledFold.roots(
                      walk,
                      outputs,
                      place,
                      body -> plainly(walk.code(), walk.sizes().folded(reduce), body));
          for (int i = 0; i < outputs; i++) {
            walk.store(place.apply(i).flat(), elements.get(i));
          }
        };
    if (length.isIndex(outputs)) {
      from.accept(Term.index(0));
    } else {
      walk.code().loop(Term.index(0), length, Term.index(outputs), from);
    }
  }

  /**
   * The JIT gives a loop that counts by a constant a prologue and an epilogue, which cost several
   * times a short loop such as a resize's. So where the length is not known, the first rounds are
   * written out, and the step of the rest is not known either.
   */
  private void plainly(Code code, List<Term> lengths, Consumer<Position> body) {
    if (lengths.size() > 1 || lengths.get(0).op() == Op.CONSTANT) {
      nest(code, lengths, body);
    } else {
      rounds(
          code,
          lengths.get(0),
          0,
          outputs == CHANNELS,
          i -> body.accept(Position.ofFlat(lengths, i)));
    }
  }

  /** Only short rounds are repeated, since the JIT leaves a long method to the interpreter. */
  private static void rounds(
      Code code, Term length, int first, boolean written, Consumer<Term> body) {
    if (!written || first == WRITTEN_ROUNDS) {
      code.loop(Term.index(first), length, Dialect.ROWS.min(Term.index(1)), body);
      return;
    }
    code.when(
        Term.index(first).less(length),
        () -> {
          // As a variable of this block, the round keeps its loads behind the guard.
          body.accept(code.evaluate(Scalar.INDEX, Integer.toString(first)));
          rounds(code, length, first + 1, code.statementsInBlock() <= MAX_WRITTEN_STATEMENTS, body);
        });
  }

  private List<Term> fold(KernelScope walk, Reduce reduce, Position output) {
    Code code = walk.code();
    Composer composer = walk.composer();
    List<Term> folded = walk.sizes().folded(reduce);
    List<Accumulator> totals =
        Stream.generate(() -> new Accumulator(walk, reduce.fold(), composer.start(reduce.fold())))
            .limit(strands)
            .toList();
    Accumulator total = totals.get(0);
    if (strands == 1) {
      nest(code, folded, at -> total.merge(composer.step(reduce, output, at)));
      return total.state();
    }
    boolean merges =
        reduce.sources().stream().noneMatch(composer::needsCoordinates) && isTrailing(reduce);
    Term length = merges ? Sizes.product(folded) : folded.get(folded.size() - 1);
    Term whole = length.minus(length.remainder(Term.index(strands)));
    nest(
        code,
        merges ? List.of() : leading(folded),
        new ArrayList<>(),
        outer -> {
          Function<Term, List<Term>> step =
              i ->
                  composer.step(
                      reduce, output, merges ? Position.ofFlat(folded, i) : at(folded, outer, i));
          code.loop(
              Term.index(0),
              whole,
              Term.index(strands),
              i -> {
                for (int strand = 0; strand < strands; strand++) {
                  totals.get(strand).merge(step.apply(i.plus(Term.index(strand))));
                }
              });
          code.loop(whole, length, Term.index(1), i -> total.merge(step.apply(i)));
        });
    totals.stream().skip(1).forEach(other -> total.merge(other.state()));
    return total.state();
  }

  private static boolean isTrailing(Reduce reduce) {
    int mask = reduce.axes().mask();
    return mask + Integer.lowestOneBit(mask) == 1 << reduce.axes().shape().rank();
  }

  private static List<Term> leading(List<Term> lengths) {
    return lengths.subList(0, lengths.size() - 1);
  }

  private static Position at(List<Term> lengths, List<Term> outer, Term last) {
    return Position.ofCoordinates(lengths, Stream.concat(outer.stream(), Stream.of(last)).toList());
  }

  static void nest(Code code, List<Term> lengths, Consumer<Position> body) {
    nest(
        code,
        lengths,
        new ArrayList<>(),
        coordinates -> body.accept(Position.ofCoordinates(lengths, coordinates)));
  }

  private static void nest(
      Code code, List<Term> lengths, List<Term> coordinates, Consumer<List<Term>> body) {
    if (coordinates.size() == lengths.size()) {
      body.accept(coordinates);
      return;
    }
    Consumer<Term> inner =
        i -> {
          coordinates.add(i);
          nest(code, lengths, coordinates, body);
        };
    loop(code, lengths.get(coordinates.size()), inner);
  }

  static void loop(Code code, Term length, Consumer<Term> body) {
    if (length.isIndex(1)) {
      body.accept(Term.index(0));
    } else {
      code.loop(length, body);
    }
  }
}
