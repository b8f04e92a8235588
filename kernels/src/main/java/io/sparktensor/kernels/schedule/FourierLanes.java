package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Complex;
import io.sparktensor.kernels.ir.Fourier;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An FFT for a CPU, whose passes go back and forth between two buffers in the cache. All lanes of a
 * row share those, and take turns.
 *
 * @param keepsRoots whether the roots are computed once for all lanes. They then follow the
 *     buffers: a lane's length of them for the passes, and after those the ones that untangle.
 */
record FourierLanes(boolean keepsRoots) implements Schedule {
  private static final int MIN_SHARING_LANES = 3;

  static FourierLanes of(Stage stage, Sizes sizes) {
    return new FourierLanes(FourierEnds.lanes(stage, sizes).number() >= MIN_SHARING_LANES);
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
    return (keepsRoots ? 4 : 2) * laneBytes((Fourier) stage.root());
  }

  private static long laneBytes(Fourier fourier) {
    return 2L * fourier.length() * fourier.dtype().bytes();
  }

  /** Returns the place so many lanes after a pointer. */
  private static Term after(Term pointer, int lanes, Fourier fourier) {
    return pointer.offset(Term.integer(Scalar.LONG, lanes * laneBytes(fourier)));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Fourier fourier = (Fourier) walk.stage().root();
    Term buffers = walk.row().pointer(walk.stage().partials());
    if (keepsRoots) {
      walk.code()
          .call(
              buffers,
              after(buffers, 2, fourier),
              (code, unused, to) -> storeRoots(code, fourier, to));
    }
    walk.code()
        .loop(
            FourierEnds.lanes(walk.stage(), walk.sizes()),
            lane -> transform(new FourierEnds(walk, lane), buffers));
  }

  private static void storeRoots(Code code, Fourier fourier, Term table) {
    DType dtype = fourier.dtype();
    for (FourierPass pass : FourierPass.all(fourier.length())) {
      code.loop(
          Term.index(pass.done()),
          k -> {
            List<Complex> roots = pass.roots(k, Scalar.holding(dtype));
            for (int i = 0; i < roots.size(); i++) {
              FourierEnds.store(code, dtype, table, rootPlace(pass, k, i), roots.get(i));
            }
          });
    }
    if (fourier.ofReals()) {
      code.loop(
          Term.index(fourier.length() / 2 + 1L),
          k ->
              FourierEnds.store(
                  code, dtype, after(table, 1, fourier), k, FourierEnds.root(fourier, k)));
    }
  }

  /** The passes before have fewer than {@code done} roots in all. */
  private static Term rootPlace(FourierPass pass, Term k, int i) {
    return k.times(Term.index(pass.radix() - 1L)).plus(Term.index((long) pass.done() + i));
  }

  private void transform(FourierEnds ends, Term buffers) {
    Code code = ends.walk().code();
    Fourier fourier = ends.fourier();
    DType dtype = fourier.dtype();
    code.loop(
        Term.index(fourier.length()),
        i -> FourierEnds.store(code, dtype, buffers, i, ends.read(i)));
    List<FourierPass> passes = FourierPass.all(fourier.length());
    for (int i = 0; i < passes.size(); i++) {
      code.call(
          after(buffers, i % 2, fourier),
          after(buffers, 1 - i % 2, fourier),
          butterflies(fourier, passes.get(i), 2 - i % 2));
    }
    int last = passes.size() % 2;
    code.call(
        after(buffers, last, fourier),
        ends.target(),
        (inner, from, to) ->
            ends.write(
                inner,
                to,
                Term.index(0),
                1,
                k ->
                    keepsRoots
                        ? FourierEnds.load(dtype, after(from, 3 - last, fourier), k)
                        : FourierEnds.root(fourier, k),
                k -> FourierEnds.load(dtype, from, k)));
  }

  /** The frequency is the outer loop, so that the inner one shares its roots. */
  private Code.Procedure butterflies(Fourier fourier, FourierPass pass, int lanesToRoots) {
    DType dtype = fourier.dtype();
    return (code, from, to) ->
        code.loop(
            Term.index(pass.done()),
            k -> {
              Term table = after(from, lanesToRoots, fourier);
              List<Complex> roots =
                  keepsRoots
                      ? IntStream.range(0, pass.radix() - 1)
                          .mapToObj(i -> FourierEnds.load(dtype, table, rootPlace(pass, k, i)))
                          .toList()
                      : pass.roots(k, Scalar.holding(dtype));
              code.loop(
                  Term.index(pass.butterflies() / pass.done()),
                  transform -> {
                    List<Complex> outputs =
                        pass.butterfly(transform, k, roots, i -> FourierEnds.load(dtype, from, i));
                    for (int i = 0; i < outputs.size(); i++) {
                      FourierEnds.store(
                          code, dtype, to, pass.place(transform, k, i), outputs.get(i));
                    }
                  });
            });
  }
}
