package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Sort;
import io.sparktensor.kernels.ir.Term;
import java.util.function.UnaryOperator;

/**
 * Sorts whole lanes on a CPU, byte by byte from the lowest. An entry is a long: 32 bits of a key
 * above its position. So keys of 64 bits take two rounds. The lanes of a row take turns with two
 * arrays of entries.
 */
record RadixSort() implements Schedule {
  private static final int BINS = 1 << Byte.SIZE;

  /** A heap does better for a short lane, or for a small share of a long one. */
  static boolean suits(Stage stage, Sizes sizes) {
    Sort sort = (Sort) stage.root();
    long length = Lane.sourceLength(stage, sizes, sort.axis()).number();
    return length >= 2L * sort.bits()
        && 4 * sizes.lengths(sort).get(sort.axis()).number() >= length;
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
    return 2 * Lane.sourceLength(stage, sizes, ((Sort) stage.root()).axis()).number() * Long.BYTES;
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Sort sort = (Sort) walk.stage().root();
    walk.code()
        .loop(
            Lane.count(walk.stage(), walk.sizes(), sort.axis()),
            lane -> sortLane(walk, sort, new Lane(walk, sort.axis(), lane)));
  }

  private static void sortLane(KernelScope walk, Sort sort, Lane lane) {
    Code code = walk.code();
    Term length = lane.sourceLength();
    Term half = Term.integer(Scalar.LONG, Integer.SIZE);
    Term bytes = length.to(Scalar.LONG).times(half.like(Long.BYTES));
    Code.Variable current = code.variable(half.like(0));
    for (int done = 0; done < sort.bits(); done += Integer.SIZE) {
      Term entries = walk.partials(code.read(current), bytes);
      int lower = done;
      code.loop(
          length,
          i -> {
            Term position = lower == 0 ? i : position(entries, i);
            Term key = RadixPasses.unsigned(lane.read(position), sort.bits());
            Term entry =
                key.shiftRight(half.like(lower)).shiftLeft(half).or(position.to(Scalar.LONG));
            code.store(DType.INT64, entries, i, entry);
          });
      code.loop(
          Term.index(Integer.SIZE),
          Term.index(Integer.SIZE + Math.min(sort.bits(), Integer.SIZE)),
          Term.index(Byte.SIZE),
          shift -> sortByByte(walk, length, bytes, current, shift.to(Scalar.LONG)));
    }
    Term sorted = walk.partials(code.read(current), bytes);
    code.loop(lane.length(), i -> lane.store(i, position(sorted, i).to(Scalar.LONG)));
  }

  private static Term position(Term entries, Term i) {
    return Term.load(DType.INT64, entries, i).to(Scalar.INDEX);
  }

  /** Moves the entries to the other array, unless they all have the same byte. */
  private static void sortByByte(
      KernelScope walk, Term length, Term bytes, Code.Variable current, Term shift) {
    Code code = walk.code();
    Term own = code.read(current);
    Term other = own.xor(own.like(1));
    Term from = walk.partials(own, bytes);
    UnaryOperator<Term> entry = i -> Term.load(DType.INT64, from, i);
    UnaryOperator<Term> bin =
        i -> entry.apply(i).shiftRight(shift).and(shift.like(BINS - 1)).to(Scalar.INDEX);
    Code.Array places = code.array(Scalar.INDEX, BINS);
    code.loop(length, i -> advance(code, places, bin.apply(i)));
    code.when(
        code.get(places, bin.apply(Term.index(0))).less(length),
        () -> {
          Code.Variable before = code.variable(Term.index(0));
          code.loop(
              Term.index(BINS),
              each -> {
                Term start = code.read(before);
                code.assign(before, start.plus(code.get(places, each)));
                code.set(places, start, each);
              });
          code.loop(
              length,
              i ->
                  code.store(
                      DType.INT64,
                      walk.partials(other, bytes),
                      advance(code, places, bin.apply(i)),
                      entry.apply(i)));
          code.assign(current, other);
        });
  }

  /** Adds 1 to a bin's number, and returns what it was. */
  private static Term advance(Code code, Code.Array numbers, Term bin) {
    Term number = code.get(numbers, bin);
    code.set(numbers, number.plus(number.like(1)), bin);
    return number;
  }
}
