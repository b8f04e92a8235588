package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Sort;
import io.sparktensor.kernels.ir.Term;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Sorts on a GPU, with as many work-groups as a lane is long. Each group sorts a tile of entries, a
 * key and a position each; {@code merges} passes join the tiles, two runs at a time; and a last one
 * stores the positions. Where few of many keys are wanted, {@code radix} first finds the largest of
 * them, and two passes collect the keys below it and the first of those that equal it.
 */
record SortInPasses(@Nullable RadixPasses radix, int merges) implements Schedule {
  private static final int TILE = 2048;
  private static final int ENTRY_BYTES = 2 * Long.BYTES;

  /** Selecting pays if it leaves at most one in so many keys. */
  private static final int SELECTED_SHARE = 4;

  static SortInPasses of(Sort sort, long length, long count) {
    boolean selects = length > TILE && count <= length / SELECTED_SHARE;
    long tiles = ((selects ? count : length) - 1) / TILE + 1;
    return new SortInPasses(
        selects ? new RadixPasses(sort.bits()) : null,
        Long.SIZE - Long.numberOfLeadingZeros(tiles - 1));
  }

  private int tilePass() {
    return radix == null ? 0 : radix.passes() + 2;
  }

  @Override
  public int passes() {
    return tilePass() + merges + 2;
  }

  @Override
  public int lanes(int pass) {
    return pass <= tilePass() ? GROUP_SIZE : 1;
  }

  private static int axis(Stage stage) {
    return ((Sort) stage.root()).axis();
  }

  private Term entries(Stage stage, Sizes sizes) {
    return radix == null
        ? Lane.sourceLength(stage, sizes, axis(stage))
        : sizes.lengths(stage.root()).get(axis(stage));
  }

  private Term itemsInLane(int pass, Stage stage, Sizes sizes) {
    Term length = Lane.sourceLength(stage, sizes, axis(stage));
    if (radix != null && pass < tilePass()) {
      return pass < radix.passes()
          ? radix.items(pass, Term.index(1), length)
          : RadixPasses.stretches(length);
    }
    if (pass == tilePass()) {
      return entries(stage, sizes).overRoundingUp(Term.index(TILE));
    }
    return pass < passes() - 1
        ? entries(stage, sizes)
        : sizes.lengths(stage.root()).get(axis(stage));
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Lane.count(stage, sizes, axis(stage)).times(itemsInLane(pass, stage, sizes));
  }

  @Override
  public boolean hasPartials() {
    return true;
  }

  /**
   * Returns a lane's memory, counted in entries: its own, room to merge them into, its selector,
   * and one for each stretch.
   */
  private Term room(Stage stage, Sizes sizes) {
    Term held = entries(stage, sizes).times(Term.index(merges > 0 ? 2 : 1));
    Term stretches = RadixPasses.stretches(Lane.sourceLength(stage, sizes, axis(stage)));
    return radix == null
        ? held
        : held.plus(Term.index(RadixPasses.SELECTOR_BYTES / ENTRY_BYTES)).plus(stretches);
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    return Lane.count(stage, sizes, axis(stage)).number()
        * room(stage, sizes).number()
        * ENTRY_BYTES;
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Code code = walk.code();
    Stage stage = walk.stage();
    Term inLane = itemsInLane(pass, stage, walk.sizes());
    Term own = item.remainder(inLane);
    Lane lane = new Lane(walk, axis(stage), item.over(inLane));
    Term count = entries(stage, walk.sizes());
    Term start =
        walk.partials(
            item.over(inLane),
            room(stage, walk.sizes())
                .to(Scalar.LONG)
                .times(Term.integer(Scalar.LONG, ENTRY_BYTES)));
    IntFunction<String> array =
        number ->
            code.text(
                start.offset(
                    count
                        .to(Scalar.LONG)
                        .times(Term.integer(Scalar.LONG, (long) number * ENTRY_BYTES))));
    int merged = pass - tilePass() - 1;
    if (radix != null && pass < tilePass()) {
      RadixPasses.Search search =
          new RadixPasses.Search(lane, count.minus(Term.index(1)), array.apply(merges > 0 ? 2 : 1));
      if (pass < radix.passes()) {
        radix.emit(pass, code, own, lane.sourceLength(), any -> search);
      } else if (pass == radix.passes()) {
        collectSmaller(code, search, radix.found(code, search), own, array.apply(0));
      } else {
        collectEqual(code, search, radix.found(code, search), own, array.apply(0));
      }
    } else if (pass == tilePass()) {
      sortTile(code, lane, array.apply(0), own.times(Term.index(TILE)), count);
    } else if (merged < merges) {
      code.line(
          "mergeEntry(%s, %s, %s, %s, %sL);"
              .formatted(
                  array.apply(merged % 2),
                  array.apply(1 - merged % 2),
                  code.text(own),
                  code.text(count),
                  (long) TILE << merged));
    } else {
      lane.store(
          own,
          code.evaluate(
              Scalar.LONG,
              "entryPosition(%s, %s)".formatted(array.apply(merges % 2), code.text(own))));
    }
  }

  private void sortTile(Code code, Lane lane, String entries, Term first, Term count) {
    Term length = count.minus(first).min(Term.index(TILE));
    if (radix == null) {
      code.loop(
          code.placeInGroup(),
          length,
          Term.index(GROUP_SIZE),
          i ->
              code.line(
                  "putEntry(%1$s, %2$s, %3$s, %2$s);"
                      .formatted(
                          entries, code.text(first.plus(i)), code.text(lane.read(first.plus(i))))));
    }
    code.line("sortTogether(%s, %s, %s);".formatted(entries, code.text(first), code.text(length)));
  }

  /** It also counts each stretch's keys that equal the largest. */
  private static void collectSmaller(
      Code code, RadixPasses.Search search, Term largest, Term stretch, String entries) {
    Lane lane = search.lane();
    Code.Variable equal = code.variable(Term.integer(Scalar.INT, 0));
    code.loop(
        code.placeInGroup(),
        RadixPasses.stretchLength(stretch, lane.sourceLength()),
        Term.index(GROUP_SIZE),
        i -> {
          Term position = RadixPasses.stretchStart(stretch).plus(i);
          Term key = lane.read(position);
          code.assign(equal, code.read(equal).plus(key.equalTo(largest).to(Scalar.INT)));
          code.when(
              key.less(largest),
              () ->
                  code.line(
                      "putEntry(%s, nextPlace(%s), %s, %s);"
                          .formatted(
                              entries, search.selector(), code.text(key), code.text(position))));
        });
    code.line(
        "noteEquals(%s, %s, %s, %s);"
            .formatted(
                search.selector(),
                code.sharedArray(Scalar.INT, GROUP_SIZE).name(),
                code.text(stretch),
                equal.name()));
  }

  /** Each work-item takes a share of the stretch, so that they count those keys in order. */
  private static void collectEqual(
      Code code, RadixPasses.Search search, Term largest, Term stretch, String entries) {
    Lane lane = search.lane();
    String shared = code.sharedArray(Scalar.INT, GROUP_SIZE).name();
    Term first =
        code.evaluate(
            Scalar.INT,
            "placeOfEquals(%s, %s, %s)".formatted(search.selector(), shared, code.text(stretch)));
    Term last = search.rank().to(Scalar.INT);
    Term length =
        first
            .lessOrEqual(last)
            .select(RadixPasses.stretchLength(stretch, lane.sourceLength()), Term.index(0));
    Term share = length.plus(Term.index(GROUP_SIZE - 1L)).over(Term.index(GROUP_SIZE));
    Term from = code.placeInGroup().times(share);
    Term below = from.plus(share).min(length);
    Term start = RadixPasses.stretchStart(stretch);
    Code.Variable place = code.variable(first.like(0));
    code.loop(
        from,
        below,
        Term.index(1),
        i ->
            code.assign(
                place,
                code.read(place).plus(lane.read(start.plus(i)).equalTo(largest).to(Scalar.INT))));
    code.assign(
        place,
        first.plus(code.evaluate(Scalar.INT, "sumBefore(%s, %s)".formatted(shared, place.name()))));
    code.loop(
        from,
        below,
        Term.index(1),
        i ->
            code.when(
                lane.read(start.plus(i)).equalTo(largest).and(code.read(place).lessOrEqual(last)),
                () ->
                    code.line(
                        "putEntry(%s, %s++, %s, %s);"
                            .formatted(
                                entries,
                                place.name(),
                                code.text(largest),
                                code.text(start.plus(i))))));
  }
}
