package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.Objects;

/**
 * For few outputs with very long folds. The first kernel splits each output into interleaved parts
 * and stores their states; {@code merger} folds those. Items are ordered so that neighbours read
 * neighbouring memory: by part if the fold runs {@code along} memory, else by output.
 */
record TwoPass(boolean along, GroupPerOutput merger) implements Schedule {
  private static final int PART_LENGTH = 128;
  private static final int MAX_PARTS = 1 << 16;

  static Term parts(Reduce reduce, Sizes sizes) {
    return Sizes.product(sizes.folded(reduce))
        .overRoundingUp(Term.index(PART_LENGTH))
        .min(Term.index(MAX_PARTS));
  }

  @Override
  public int passes() {
    return 2;
  }

  @Override
  public int lanes(int pass) {
    return pass == 0 ? 1 : merger.width();
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    Reduce reduce = Objects.requireNonNull(stage.reduce());
    return pass == 0
        ? sizes.elements(reduce).times(parts(reduce, sizes))
        : merger.items(0, stage, sizes);
  }

  @Override
  public boolean hasPartials() {
    return true;
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    return StoredStates.bytes(
        Objects.requireNonNull(stage.reduce()).fold(), items(0, stage, sizes));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Reduce reduce = Objects.requireNonNull(walk.stage().reduce());
    Term parts = parts(reduce, walk.sizes());
    StoredStates states =
        new StoredStates(walk, reduce.fold(), items(0, walk.stage(), walk.sizes()));
    if (pass == 1) {
      merger.emit(
          walk, item, parts, (output, part) -> states.load(output.flat().times(parts).plus(part)));
      return;
    }
    Term outputs = walk.sizes().elements(reduce);
    Term part = along ? item.remainder(parts) : item.over(outputs);
    Position output =
        Position.ofFlat(
            walk.sizes().lengths(reduce), along ? item.over(parts) : item.remainder(outputs));
    List<Term> state =
        walk.fold(
            reduce.fold(),
            part,
            walk.foldedLength(reduce),
            parts,
            i -> walk.step(reduce, output, i));
    states.store(output.flat().times(parts).plus(part), state);
  }
}
