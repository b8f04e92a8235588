package io.sparktensor.kernels.schedule;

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
 * @param digitBits 0 to compare each key with every other instead, for a short lane
 */
record SelectLanes(int digitBits) implements Schedule {
  private static final int MAX_COMPARED = 20;

  static SelectLanes of(long length, int digitBits) {
    return new SelectLanes(length <= MAX_COMPARED ? 0 : digitBits);
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Lane.count(stage, sizes, ((Select) stage.root()).axis());
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Select select = (Select) walk.stage().root();
    Code code = walk.code();
    Lane lane = new Lane(walk, select.axis(), item);
    UnaryOperator<Term> keys = lane::read;
    code.loop(
        lane.length(),
        i ->
            lane.store(
                i,
                digitBits == 0
                    ? compareAll(code, lane.sourceLength(), keys, lane.readSecond(i))
                    : findDigits(
                        code, lane.sourceLength(), keys, select.bits(), lane.readSecond(i))));
  }

  /** The wanted key is the largest that has at most {@code rank} keys below it. */
  private static Term compareAll(Code code, Term length, UnaryOperator<Term> keys, Term rank) {
    Term least = Term.integer(Scalar.LONG, Long.MIN_VALUE);
    Code.Variable found = code.variable(least);
    code.loop(
        length,
        i -> {
          Code.Variable below = code.variable(rank.like(0));
          code.loop(
              length,
              other ->
                  code.assign(
                      below,
                      code.read(below).plus(keys.apply(other).less(keys.apply(i)).to(Scalar.INT))));
          code.assign(
              found,
              code.read(found)
                  .max(code.read(below).lessOrEqual(rank).select(keys.apply(i), least)));
        });
    return code.read(found);
  }

  private Term findDigits(Code code, Term length, UnaryOperator<Term> keys, int bits, Term wanted) {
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
                Term key = RadixPasses.unsigned(keys.apply(i), bits);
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
    return RadixPasses.unsigned(code.read(found), bits);
  }
}
