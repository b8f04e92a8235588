package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Complex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * An FFT for a GPU. A lane stays in local memory through all its passes, and has a work-item for
 * each butterfly of the first. Work-items past the last lane repeat it and store nothing.
 */
record FourierInGroups(int length) implements Schedule {
  /** Short lanes share a work-group of up to this size. */
  private static final int SHARED_GROUP = 128;

  /** A gap after every so many elements keeps a pass's strided writes in different banks. */
  private static final int BANKS = 32;

  @Override
  public int lanes(int pass) {
    return Math.min(Math.max(FourierPass.all(length).get(0).butterflies(), 2), GROUP_SIZE);
  }

  @Override
  public int groupSize(int pass) {
    return Math.max(SHARED_GROUP / lanes(pass), 1) * lanes(pass);
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return FourierEnds.lanes(stage, sizes);
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    FourierEnds ends = new FourierEnds(walk, item);
    Code code = walk.code();
    int width = lanes(pass);
    Term self = code.placeInGroup();
    Term own = self.remainder(Term.index(width));
    Scalar type = Scalar.holding(ends.fourier().dtype());
    int size = groupSize(pass) / width * length;
    SharedLane shared =
        new SharedLane(
            code,
            code.sharedArray(type, 2, size + size / BANKS),
            self.over(Term.index(width)).times(Term.index(length)));
    for (FourierPass each : FourierPass.all(length)) {
      boolean first = each.done() == 1;
      List<Runnable> writes = new ArrayList<>();
      for (int start = 0; start < each.butterflies(); start += width) {
        Term number = own.plus(Term.index(start));
        boolean ragged = start + width > each.butterflies();
        writes.add(butterfly(each, number, ragged, first ? ends::read : shared::get, shared));
      }
      if (!first) {
        code.barrier();
      }
      writes.forEach(Runnable::run);
      code.barrier();
    }
    Term live = code.evaluate(Scalar.BOOL, "id / " + width + " < items");
    code.when(
        live,
        () ->
            ends.write(
                code,
                ends.target(),
                own,
                width,
                k -> FourierEnds.root(ends.fourier(), k),
                shared::get));
  }

  /** Reads a butterfly's inputs now, and returns what writes its outputs, if there is one. */
  private static Runnable butterfly(
      FourierPass pass,
      Term number,
      boolean ragged,
      Function<Term, Complex> read,
      SharedLane shared) {
    Term last = Term.index(pass.butterflies() - 1L);
    Term clamped = ragged ? number.min(last) : number;
    Term transform = clamped.over(Term.index(pass.done()));
    Term k = clamped.remainder(Term.index(pass.done()));
    List<Complex> outputs =
        pass.butterfly(transform, k, pass.roots(k, shared.parts().type()), read);
    Runnable write =
        () -> {
          for (int i = 0; i < outputs.size(); i++) {
            shared.set(pass.place(transform, k, i), outputs.get(i));
          }
        };
    return ragged ? () -> shared.code().when(number.lessOrEqual(last), write) : write;
  }

  private record SharedLane(Code code, Code.Array parts, Term start) {
    Complex get(Term i) {
      return new Complex(
          code.get(parts, Term.index(0), cell(i)), code.get(parts, Term.index(1), cell(i)));
    }

    void set(Term i, Complex value) {
      code.set(parts, value.real(), Term.index(0), cell(i));
      code.set(parts, value.imaginary(), Term.index(1), cell(i));
    }

    private Term cell(Term i) {
      Term at = start.plus(i);
      return at.plus(at.over(Term.index(BANKS)));
    }
  }
}
