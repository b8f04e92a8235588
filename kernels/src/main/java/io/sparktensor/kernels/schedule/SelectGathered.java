package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Select;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Selects on a CPU. It copies the keys of neighbouring lanes together, so that it reads whole cache
 * lines however far apart a lane's elements lie. Then it searches each copy.
 *
 * @param block how many lanes it copies at once
 * @param rounds how many keys of each lane it copies in turn
 * @param sorts whether the lanes are so short that sorting them is quicker than a search
 */
record SelectGathered(int block, int rounds, boolean sorts) implements Schedule {
  /** A longer lane is not worth the memory of a copy. */
  static final int MAX_LENGTH = 1 << 20;

  private static final int MAX_SORTED = 24;
  private static final int BLOCK = 32;
  private static final int ROUNDS = 8;

  /** The sizes are constants. */
  static SelectGathered of(Stage stage, Sizes sizes) {
    Select select = (Select) stage.root();
    int last = select.rank() - 1;
    boolean across = select.axis() != last && sizes.lengths(select).get(last).number() > 1;
    boolean sorts = length(stage, sizes).number() <= MAX_SORTED;
    boolean light = stage.weight() <= UnrolledFold.MAX_WEIGHT;
    return new SelectGathered(across ? BLOCK : 1, across && light && !sorts ? ROUNDS : 1, sorts);
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Term.index(1);
  }

  @Override
  public boolean hasPartials() {
    return true;
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    long lanes = Math.min(block, Lane.count(stage, sizes, axis(stage)).number());
    return (sorts ? 0 : GatheredKeys.SEARCH_BYTES)
        + lanes * length(stage, sizes).number() * GatheredKeys.dtype(stage).bytes();
  }

  private static int axis(Stage stage) {
    return ((Select) stage.root()).axis();
  }

  private static Term length(Stage stage, Sizes sizes) {
    return Lane.sourceLength(stage, sizes, axis(stage));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    int axis = axis(walk.stage());
    List<Term> lengths = Lane.across(walk.stage(), walk.sizes(), axis);
    int last = lengths.size() - 1;
    Term width = lengths.get(last);
    LoopNest.nest(
        walk.code(),
        lengths.subList(0, last),
        outer ->
            walk.code()
                .loop(
                    Term.index(0),
                    width,
                    Term.index(block),
                    first ->
                        select(
                            walk,
                            block == 1 ? Term.index(1) : width.minus(first).min(Term.index(block)),
                            number -> {
                              List<Term> start = new ArrayList<>(outer.coordinates());
                              start.add(first.plus(number));
                              return new Lane(walk, axis, Position.ofCoordinates(lengths, start));
                            })));
  }

  private void select(KernelScope walk, Term count, Function<Term, Lane> lanes) {
    Code code = walk.code();
    DType dtype = GatheredKeys.dtype(walk.stage());
    Term length = length(walk.stage(), walk.sizes());
    Term search = walk.row().pointer(walk.stage().partials());
    Term first = search.offset(Term.index(sorts ? 0 : GatheredKeys.SEARCH_BYTES));
    Term bytes = length.times(Term.index(dtype.bytes()));
    Function<Term, GatheredKeys> copies =
        number -> new GatheredKeys(code, dtype, first.offset(number.times(bytes)));
    Term whole = length.minus(length.remainder(Term.index(rounds)));
    code.loop(
        Term.index(0), whole, Term.index(rounds), i -> copy(code, count, lanes, copies, i, rounds));
    if (rounds > 1) {
      code.loop(whole, length, Term.index(1), i -> copy(code, count, lanes, copies, i, 1));
    }
    LoopNest.loop(
        code,
        count,
        number -> {
          Lane lane = lanes.apply(number);
          GatheredKeys keys = copies.apply(number);
          Function<Term, Term> ranked = sorts ? keys.sort(length) : keys.search(search, length);
          code.loop(
              lane.length(), i -> lane.store(i, ranked.apply(lane.readSecond(i).to(Scalar.INDEX))));
        });
  }

  private static void copy(
      Code code,
      Term count,
      Function<Term, Lane> lanes,
      Function<Term, GatheredKeys> copies,
      Term first,
      int rounds) {
    LoopNest.loop(
        code,
        count,
        number -> {
          for (int round = 0; round < rounds; round++) {
            Term i = first.plus(Term.index(round));
            copies.apply(number).put(i, lanes.apply(number).read(i));
          }
        });
  }
}
