package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Select;
import io.sparktensor.kernels.ir.Term;
import java.util.function.UnaryOperator;

/**
 * Selects with one work-item for each lane. It finds a key digit by digit, from the top: among the
 * keys that start with the digits so far, it counts how many have each next one.
 *
 * @param gathers whether it first copies the lane's keys, for a CPU whose cache holds them. All
 *     lanes of a row share that memory, so they must take turns.
 */
record SelectLanes(int digitBits, boolean gathers) implements Schedule {
  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Lane.count(stage, sizes, ((Select) stage.root()).axis());
  }

  @Override
  public boolean hasPartials() {
    return gathers;
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    return Lane.sourceLength(stage, sizes, ((Select) stage.root()).axis()).number() * Long.BYTES;
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Select select = (Select) walk.stage().root();
    Code code = walk.code();
    Lane lane = new Lane(walk, select.axis(), item);
    UnaryOperator<Term> read = i -> RadixPasses.unsigned(lane.read(i), select.bits());
    UnaryOperator<Term> keys = gathers ? gathered(walk, lane, read) : read;
    code.loop(
        lane.length(),
        i ->
            lane.store(
                i,
                RadixPasses.unsigned(
                    find(code, lane.sourceLength(), keys, select.bits(), lane.readSecond(i)),
                    select.bits())));
  }

  private static UnaryOperator<Term> gathered(
      KernelScope walk, Lane lane, UnaryOperator<Term> read) {
    Term copy = walk.row().pointer(walk.stage().partials());
    walk.code()
        .loop(lane.sourceLength(), i -> walk.code().store(DType.INT64, copy, i, read.apply(i)));
    return i -> Term.load(DType.INT64, copy, i);
  }

  private Term find(Code code, Term length, UnaryOperator<Term> keys, int bits, Term wanted) {
    int digits = (bits - 1) / digitBits + 1;
    Term zero = Term.integer(Scalar.LONG, 0);
    Term all = zero.like((1L << digitBits) - 1);
    Code.Variable rank = code.variable(wanted);
    Code.Variable found = code.variable(zero);
    Code.Variable known = code.variable(zero);
    code.loop(
        Term.index(digits),
        digit -> {
          Term shift =
              Term.index(digits - 1L).minus(digit).times(Term.index(digitBits)).to(Scalar.LONG);
          Term prefix = code.read(found);
          Term mask = code.read(known);
          Code.Array counts = code.array(Scalar.INT, 1 << digitBits);
          code.loop(
              length,
              i -> {
                Term key = keys.apply(i);
                Term bin = key.shiftRight(shift).and(all).to(Scalar.INDEX);
                Term differing = key.and(mask).xor(prefix);
                // 1 if that is 0, without a branch that a CPU could not predict.
                Term counted =
                    differing
                        .or(differing.negate())
                        .shiftRight(zero.like(Long.SIZE - 1))
                        .to(Scalar.INT)
                        .plus(wanted.like(1));
                code.set(counts, code.get(counts, bin).plus(counted), bin);
              });
          Code.Variable bin = code.variable(Term.index(0));
          code.repeatWhile(
              () -> code.get(counts, code.read(bin)).lessOrEqual(code.read(rank)),
              () -> {
                code.assign(rank, code.read(rank).minus(code.get(counts, code.read(bin))));
                code.assign(bin, code.read(bin).plus(Term.index(1)));
              });
          code.assign(found, prefix.or(code.read(bin).to(Scalar.LONG).shiftLeft(shift)));
          code.assign(known, mask.or(all.shiftLeft(shift)));
        });
    return code.read(found);
  }
}
