package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ops.Spectra;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Functions that go between signals and their spectra. */
final class SpectrumFunctions {
  private static final Parameter<Long> N =
      Parameters.integer("n", 1, Spectra.MAX_LENGTH).orAbsent();
  private static final Parameter<Long> N_FFT = Parameters.integer("n_fft", 1, Spectra.MAX_LENGTH);
  private static final Parameter<Long> HOP =
      Parameters.integer("hop", 1, Long.MAX_VALUE).orAbsent();
  private static final Parameter<Parameters.Reals> POWER =
      Parameters.reals("power", SpectrumFunctions::checkPower).or(2L);

  static final List<Declaration> ALL =
      List.of(
          function("tensor_rfft", T, N)
              .doc(
                  "Gives the spectrum of the last axis, as numpy.fft.rfft does, for any length. n cuts the signal, or pads it with zeros. The result has n // 2 + 1 frequencies, and one more axis: (real, imaginary). float64 stays, and all else gives float32.")
              .example(
                  "tensor_to_array(tensor_rfft(tensor(array(1, 2, 3, 4))), 'float', 2)",
                  "[[10.0, 0.0], [-2.0, 2.0], [-2.0, 0.0]]")
              .as(a -> Spectra.rfft(a.get(T), a.find(N), a.forGpu())),
          function("tensor_irfft", T, N)
              .doc(
                  "Gives the signal of n samples whose spectrum is t, as numpy.fft.irfft does. By default n is 2 * (frequencies - 1), so pass it for an odd length. The dtypes are those of tensor_rfft.")
              .example(
                  "tensor_to_array(tensor_irfft(tensor(array(array(10, 0), array(-2, 2), array(-2, 0)))))",
                  "[1.0, 2.0, 3.0, 4.0]")
              .as(a -> Spectra.irfft(a.get(T), a.find(N), a.forGpu())),
          function("tensor_spectrogram", T, N_FFT, HOP, POWER)
              .doc(
                  "Gives abs(torch.stft) to a power, as frequencies by frames in place of the last axis. Frames of n_fft samples start every hop, by default n_fft // 4. They are centred, reflected at the ends, and weighted by a periodic Hann window. The dtypes are those of tensor_rfft.")
              .example(
                  "tensor_spectrogram(tensor(sequence(1, 16000)), 400, hop => 160).shape",
                  "[201, 101]")
              .as(
                  a ->
                      Spectra.spectrogram(
                          a.get(T),
                          a.get(N_FFT).intValue(),
                          Objects.requireNonNullElse(a.find(HOP), Math.max(a.get(N_FFT) / 4, 1)),
                          a.get(POWER).values()[0],
                          a.forGpu())));

  private SpectrumFunctions() {}

  private static void checkPower(double[] power) {
    if (power.length != 1 || !(power[0] > 0 && Double.isFinite(power[0]))) {
      throw new TensorException(
          "power is %s; give one positive, finite number"
              .formatted(power.length == 1 ? Double.toString(power[0]) : Arrays.toString(power)));
    }
  }
}
