package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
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
    return items(0, stage, sizes).number()
        * Long.BYTES
        * Objects.requireNonNull(stage.reduce()).fold().start().size();
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Reduce reduce = Objects.requireNonNull(walk.stage().reduce());
    Term parts = parts(reduce, walk.sizes());
    if (pass == 1) {
      merger.emit(
          walk,
          item,
          parts,
          (output, part) -> load(walk, reduce, output.flat().times(parts).plus(part)));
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
    for (int i = 0; i < state.size(); i++) {
      walk.code()
          .store(
              stored(state.get(i)),
              array(walk, i),
              output.flat().times(parts).plus(part),
              state.get(i));
    }
  }

  private List<Term> load(KernelScope walk, Reduce reduce, Term index) {
    List<Term> state = new ArrayList<>();
    for (Term like : reduce.fold().start()) {
      state.add(Term.load(stored(like), array(walk, state.size()), index).to(like.type()));
    }
    return state;
  }

  /** Each number of the state has an array of its own, with room for 8 bytes a part. */
  private Term array(KernelScope walk, int number) {
    Term entries = items(0, walk.stage(), walk.sizes()).to(Scalar.LONG);
    return walk.row()
        .pointer(walk.stage().partials())
        .offset(entries.times(entries.like((long) number * Long.BYTES)));
  }

  private static DType stored(Term term) {
    return switch (term.type()) {
      case LONG -> DType.INT64;
      case FLOAT -> DType.FLOAT32;
      case DOUBLE -> DType.FLOAT64;
      default -> DType.INT32;
    };
  }
}
