package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Sort;
import io.sparktensor.kernels.ir.Term;

/** Sorts each lane in one kernel. Entries, a key and a position each, lie in the partials. */
enum SortLanes implements Schedule {
  /** One work-item keeps the smallest keys so far in a heap, which most keys never enter. */
  HEAP,
  /** For a few of many keys: a group finds the next smallest, once for each. */
  ROUNDS;

  private static final int ENTRY_BYTES = 2 * Long.BYTES;

  @Override
  public int lanes(int pass) {
    return this == HEAP ? 1 : GROUP_SIZE;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Lane.count(stage, sizes, ((Sort) stage.root()).axis());
  }

  @Override
  public boolean hasPartials() {
    return this != ROUNDS;
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    return sizes.elements(stage.root()).number() * ENTRY_BYTES;
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Lane lane = new Lane(walk, ((Sort) walk.stage().root()).axis(), item);
    switch (this) {
      case HEAP ->
          heap(
              walk.code(),
              lane,
              walk.code()
                  .text(
                      walk.partials(
                          item.times(lane.length()), Term.integer(Scalar.LONG, ENTRY_BYTES))));
      case ROUNDS -> rounds(walk.code(), lane);
    }
  }

  private static void heap(Code code, Lane lane, String entries) {
    String count = code.text(lane.length());
    Code.Variable largest = code.variable(Term.integer(Scalar.LONG, Long.MAX_VALUE));
    code.loop(
        lane.sourceLength(),
        i -> {
          Term key = lane.read(i);
          String offer =
              "offerEntry(%s, %s, %s, %s)".formatted(entries, count, code.text(key), code.text(i));
          code.when(
              i.less(lane.length()).or(key.less(code.read(largest))),
              () -> code.assign(largest, code.evaluate(Scalar.LONG, offer)));
        });
    code.line("sortHeap(%s, %s);".formatted(entries, count));
    code.loop(
        lane.length(),
        i ->
            lane.store(
                i,
                code.evaluate(
                    Scalar.LONG, "entryPosition(%s, %s)".formatted(entries, code.text(i)))));
  }

  private static void rounds(Code code, Lane lane) {
    Term own = code.placeInGroup();
    code.line("__local long2 least[" + GROUP_SIZE + "];");
    code.line("long2 last = (long2) (LONG_MIN, -1);");
    code.line("long2 next = last;");
    code.loop(
        lane.length(),
        round -> {
          // Only the work-item whose entry was taken has to look for another.
          code.when(
              code.evaluate(Scalar.BOOL, "next.y == last.y"),
              () -> {
                code.line("next = (long2) (LONG_MAX, LONG_MAX);");
                code.loop(
                    own,
                    lane.sourceLength(),
                    Term.index(GROUP_SIZE),
                    i -> {
                      code.line(
                          "long2 entry = (long2) (%s, %s);"
                              .formatted(code.text(lane.read(i)), code.text(i)));
                      code.line(
                          "if (precedes(last, entry) && precedes(entry, next)) next = entry;");
                    });
              });
          code.line("last = leastTogether(least, next);");
          Term position = code.evaluate(Scalar.LONG, "last.y");
          code.when(own.equalTo(Term.index(0)), () -> lane.store(round, position));
        });
  }
}
