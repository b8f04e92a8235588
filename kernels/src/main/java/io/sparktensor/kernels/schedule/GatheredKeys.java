package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Select;
import io.sparktensor.kernels.ir.Term;
import java.util.function.Function;

/**
 * A copy of one lane's keys, as signed numbers of 32 or 64 bits, in which a CPU finds the key of a
 * rank.
 */
record GatheredKeys(Code code, DType dtype, Term pointer) {
  private static final int MIN_BIN_BITS = 4;
  private static final int MAX_BIN_BITS = 11;

  /** A search aims at 2 to this power keys in a bin. */
  private static final int SHARE_BITS = 3;

  // A search's int32 words. Its candidates are the first COUNT keys, and BELOW keys are smaller.
  private static final Term COUNT = Term.index(0);
  private static final Term BELOW = Term.index(1);
  private static final Term RANK = Term.index(2);
  private static final Term ALL_EQUAL = Term.index(3);
  private static final Term BINS = Term.index(4);

  static final int SEARCH_BYTES = ((int) BINS.number() + (1 << MAX_BIN_BITS)) * Integer.BYTES;

  static DType dtype(Stage stage) {
    return ((Select) stage.root()).bits() <= Integer.SIZE ? DType.INT32 : DType.INT64;
  }

  void put(Term i, Term key) {
    set(i, key.minus(bias()).to(Scalar.holding(dtype)));
  }

  private Term key(Term i) {
    return get(i).to(Scalar.LONG).plus(bias());
  }

  private Term bias() {
    return Term.integer(Scalar.LONG, dtype == DType.INT32 ? 1L << (Integer.SIZE - 1) : 0);
  }

  private Term get(Term i) {
    return code.load(dtype, pointer, i);
  }

  private void set(Term i, Term value) {
    code.store(dtype, pointer, i, value);
  }

  /** Sorts by insertion, without a branch, and returns what gives the key of a rank. */
  Function<Term, Term> sort(Term length) {
    code.loop(
        length,
        i -> {
          Code.Variable largest = code.variable(get(i));
          code.loop(
              i,
              place -> {
                Term held = get(place);
                Term key = code.read(largest);
                Term larger = held.max(key);
                set(place, held.xor(key).xor(larger));
                code.assign(largest, larger);
              });
          set(i, code.read(largest));
        });
    return this::key;
  }

  /**
   * Returns what emits the search for the key of a rank. A rank among the candidates that the last
   * search's first step left, as a quantile's second rank mostly is, starts from those.
   *
   * @param memory has {@link #SEARCH_BYTES}
   */
  Function<Term, Term> search(Term memory, Term length) {
    Words search = new Words(code, memory);
    Code.Variable keptCount = code.variable(Term.index(0));
    Code.Variable keptBelow = code.variable(Term.index(0));
    return rank -> {
      Term below = code.read(keptBelow);
      Term count = code.read(keptCount);
      Term isKept = below.lessOrEqual(rank).and(rank.less(below.plus(count)));
      search.set(RANK, rank);
      search.set(COUNT, isKept.select(count, length));
      search.set(BELOW, isKept.select(below, Term.index(0)));
      Code.Variable keeps = code.variable(isKept.not());
      code.doWhile(
          () -> {
            code.call(
                pointer,
                memory,
                (inner, keys, words) ->
                    new GatheredKeys(inner, dtype, keys).narrow(new Words(inner, words)));
            code.when(
                code.read(keeps),
                () -> {
                  code.assign(keptCount, search.get(COUNT));
                  code.assign(keptBelow, search.get(BELOW));
                  code.assign(keeps, Term.integer(Scalar.BOOL, 0));
                });
            return search.get(ALL_EQUAL).isNonZero().not();
          });
      return key(Term.index(0));
    };
  }

  /**
   * Unless the candidates are all equal, counts them in bins that span their range, and swaps those
   * of the rank's bin to the front. That takes at least {@link #MIN_BIN_BITS} off the range.
   */
  private void narrow(Words search) {
    Term count = search.get(COUNT);
    Code.Variable least = code.variable(get(Term.index(0)));
    Code.Variable most = code.variable(code.read(least));
    code.loop(
        count,
        i -> {
          Term key = get(i);
          code.assign(least, code.read(least).min(key));
          code.assign(most, code.read(most).max(key));
        });
    Term low = code.read(least);
    Term range = code.read(most).minus(low);
    search.set(ALL_EQUAL, range.isNonZero().not().to(Scalar.INDEX));
    code.when(
        range.isNonZero(),
        () -> {
          Term one = Term.index(1);
          Term bits =
              bitLength(count, Integer.SIZE)
                  .minus(Term.index(SHARE_BITS))
                  .max(Term.index(MIN_BIN_BITS))
                  .min(Term.index(MAX_BIN_BITS));
          Term shift =
              bitLength(range, Byte.SIZE * dtype.bytes())
                  .minus(bits)
                  .max(Term.index(0))
                  .to(low.type());
          Term bins = one.shiftLeft(bits);
          // The mask drops the sign of a difference that has wrapped.
          Function<Term, Term> binOf =
              key -> key.minus(low).shiftRight(shift).to(Scalar.INDEX).and(bins.minus(one));
          code.loop(bins, bin -> search.set(BINS.plus(bin), Term.index(0)));
          code.loop(
              count,
              i -> {
                Term word = BINS.plus(binOf.apply(get(i)));
                search.set(word, search.get(word).plus(one));
              });
          Term chosen = binOfRank(search);
          Code.Variable kept = code.variable(Term.index(0));
          code.loop(
              count,
              i -> {
                Term key = get(i);
                code.when(
                    binOf.apply(key).equalTo(chosen),
                    () -> {
                      Term end = code.read(kept);
                      set(i, get(end));
                      set(end, key);
                      code.assign(kept, end.plus(one));
                    });
              });
          search.set(COUNT, code.read(kept));
        });
  }

  /** Also adds the bins before it to {@link #BELOW}. */
  private Term binOfRank(Words search) {
    Term rank = search.get(RANK);
    Code.Variable below = code.variable(search.get(BELOW));
    Code.Variable bin = code.variable(Term.index(0));
    code.repeatWhile(
        () -> code.read(below).plus(search.get(BINS.plus(code.read(bin)))).lessOrEqual(rank),
        () -> {
          code.assign(below, code.read(below).plus(search.get(BINS.plus(code.read(bin)))));
          code.assign(bin, code.read(bin).plus(Term.index(1)));
        });
    search.set(BELOW, code.read(below));
    return code.read(bin);
  }

  private static Term bitLength(Term number, int size) {
    return Term.index(size).minus(Term.intrinsic("clz", Scalar.INDEX, number));
  }

  private record Words(Code code, Term pointer) {
    Term get(Term word) {
      return code.load(DType.INT32, pointer, word).to(Scalar.INDEX);
    }

    void set(Term word, Term value) {
      code.store(DType.INT32, pointer, word, value);
    }
  }
}
