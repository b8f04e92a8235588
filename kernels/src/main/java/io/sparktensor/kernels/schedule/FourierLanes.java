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

/**
 * An FFT for a CPU, whose passes go back and forth between two buffers in the cache. All lanes of a
 * row share those, and take turns.
 */
record FourierLanes() implements Schedule {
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
    return 2 * laneBytes(stage);
  }

  private static long laneBytes(Stage stage) {
    return 2L * ((Fourier) stage.root()).length() * stage.root().dtype().bytes();
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    walk.code().loop(FourierEnds.lanes(walk.stage(), walk.sizes()), lane -> transform(walk, lane));
  }

  private static void transform(KernelScope walk, Term lane) {
    FourierEnds ends = new FourierEnds(walk, lane);
    Code code = walk.code();
    DType dtype = ends.fourier().dtype();
    int length = ends.fourier().length();
    Term bytes = Term.integer(Scalar.LONG, laneBytes(walk.stage()));
    List<Term> buffers =
        List.of(walk.partials(Term.index(0), bytes), walk.partials(Term.index(1), bytes));
    code.loop(
        Term.index(length), i -> FourierEnds.store(code, dtype, buffers.get(0), i, ends.read(i)));
    int turn = 0;
    for (FourierPass each : FourierPass.all(length)) {
      code.call(buffers.get(turn), buffers.get(1 - turn), butterflies(each, dtype));
      turn = 1 - turn;
    }
    code.call(
        buffers.get(turn),
        ends.target(),
        (inner, from, to) ->
            ends.write(inner, to, Term.index(0), 1, k -> FourierEnds.load(dtype, from, k)));
  }

  /** The frequency is the outer loop, so that the inner one shares its roots. */
  private static Code.Procedure butterflies(FourierPass pass, DType dtype) {
    return (code, from, to) ->
        code.loop(
            Term.index(pass.done()),
            k ->
                code.loop(
                    Term.index(pass.butterflies() / pass.done()),
                    transform -> {
                      List<Complex> outputs =
                          pass.butterfly(transform, k, i -> FourierEnds.load(dtype, from, i));
                      for (int i = 0; i < outputs.size(); i++) {
                        FourierEnds.store(
                            code, dtype, to, pass.place(transform, k, i), outputs.get(i));
                      }
                    }));
  }
}
