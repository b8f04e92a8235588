package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;

/**
 * A histogram of many elements in few bins, where atomic additions in global memory would wait for
 * each other. One kernel clears the bins. In the next, a work-group counts a stretch of the
 * elements in local memory, and adds only its totals.
 */
record HistogramInGroups() implements Schedule {
  static final int MAX_BINS = 4096;
  static final int MIN_ELEMENTS = 8 * GROUP_SIZE;

  private static final int STRETCH = 64 * GROUP_SIZE;

  @Override
  public int passes() {
    return 2;
  }

  @Override
  public int lanes(int pass) {
    return pass == 0 ? 1 : GROUP_SIZE;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    Term plain = new HistogramSchedule().items(pass, stage, sizes);
    return pass == 0 ? plain : plain.overRoundingUp(Term.index(STRETCH));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    if (pass == 0) {
      new HistogramSchedule().emit(pass, walk, item);
      return;
    }
    Code code = walk.code();
    Node source = walk.stage().root().sources().get(0);
    Term bins = walk.sizes().elements(walk.stage().root());
    Term own = code.placeInGroup();
    Term all = Term.index(GROUP_SIZE);
    Term first = item.times(Term.index(STRETCH));
    Code.Array counts = code.sharedArray(Scalar.INT, MAX_BINS);
    code.loop(own, bins, all, bin -> code.set(counts, Term.integer(Scalar.INT, 0), bin));
    code.barrier();
    code.loop(
        own,
        walk.sizes().elements(source).minus(first).min(Term.index(STRETCH)),
        all,
        i -> {
          Position at = Position.ofFlat(walk.sizes().lengths(source), first.plus(i));
          Term bin = walk.composer().source(source, at);
          code.when(
              bin.like(0).lessOrEqual(bin),
              () -> code.line("atomic_inc(%s + %s);".formatted(counts.name(), code.text(bin))));
        });
    code.barrier();
    String totals = code.text(walk.row().pointer(walk.stage().target()));
    code.loop(
        own,
        bins,
        all,
        bin ->
            code.line(
                "countUpBy(%s, %s, %s);"
                    .formatted(totals, code.text(bin), code.text(code.get(counts, bin)))));
  }
}
