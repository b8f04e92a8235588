package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.function.Function;

/**
 * Finds the key of some rank in a long lane, with many work-groups and a byte at a time. After one
 * pass that starts each search, two follow for each byte: groups count the bytes of their stretches
 * of the lane, and one group chooses the byte that holds the rank. {@code sorting.cl} has the
 * helpers.
 */
record RadixPasses(int bits) {
  /** A lane, the rank that is wanted in it, and where the search keeps its {@code Selector}. */
  record Search(Lane lane, Term rank, String selector) {}

  static final int SELECTOR_BYTES = 256 * Integer.BYTES + 2 * Long.BYTES;

  private static final int STRETCH = 64 * Schedule.GROUP_SIZE;

  /** Maps a key to one whose bits, read without a sign, have its order. It is its own inverse. */
  static Term unsigned(Term key, int bits) {
    return bits == Long.SIZE ? key.xor(key.like(Long.MIN_VALUE)) : key;
  }

  static Term stretches(Term length) {
    return length.overRoundingUp(Term.index(STRETCH));
  }

  static Term stretchStart(Term stretch) {
    return stretch.times(Term.index(STRETCH));
  }

  static Term stretchLength(Term stretch, Term length) {
    return length.minus(stretchStart(stretch)).min(Term.index(STRETCH));
  }

  int passes() {
    return 1 + 2 * bits / Byte.SIZE;
  }

  /** Each item is a work-group. */
  Term items(int pass, Term searches, Term length) {
    return pass % 2 == 1 ? searches.times(stretches(length)) : searches;
  }

  /** Returns the key that the last pass has found. */
  Term found(Code code, Search search) {
    return unsigned(
        code.evaluate(Scalar.LONG, "selectedKey(%s)".formatted(search.selector())), bits);
  }

  void emit(int pass, Code code, Term item, Term length, Function<Term, Search> numbered) {
    int shift = bits - (pass + 1) / 2 * Byte.SIZE;
    if (pass == 0) {
      Search search = numbered.apply(item);
      code.line("startSelector(%s, %s);".formatted(search.selector(), code.text(search.rank())));
      return;
    }
    String counts = code.sharedArray(Scalar.INT, Schedule.GROUP_SIZE).name();
    if (pass % 2 == 0) {
      code.line(
          "chooseByte(%s, %s, %s);".formatted(numbered.apply(item).selector(), counts, shift));
      return;
    }
    Search search = numbered.apply(item.over(stretches(length)));
    Term stretch = item.remainder(stretches(length));
    String prefix =
        code.text(
            code.evaluate(
                Scalar.LONG, "startCounting(%s, %s)".formatted(search.selector(), counts)));
    code.loop(
        code.placeInGroup(),
        stretchLength(stretch, length),
        Term.index(Schedule.GROUP_SIZE),
        i ->
            code.line(
                "countByte(%s, %s, %s, %s);"
                    .formatted(
                        counts,
                        prefix,
                        code.text(
                            unsigned(search.lane().read(stretchStart(stretch).plus(i)), bits)),
                        shift)));
    code.line("endCounting(%s, %s);".formatted(search.selector(), counts));
  }
}
