package io.sparktensor.gpu.model;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ModelFunctions;
import org.jspecify.annotations.Nullable;

/** What ONNX Runtime needs of this process, and Java alone cannot give. */
final class NativeSetup {
  /** The version that the tests use. */
  static final String VERSION = "1.29.0";

  private static final int CU_CTX_SCHED_BLOCKING_SYNC = 4;

  private static boolean prepared;

  private NativeSetup() {}

  /** Call this before any class of the runtime's is loaded. */
  static synchronized void prepareRuntime() {
    if (prepared) {
      return;
    }
    if (NativeSetup.class.getResource("/ai/onnxruntime/OrtSession.class") == null) {
      throw Model.asFault(
          new TensorException(
              ("%s needs ONNX Runtime, in the same class loader as spark-tensor. Add --packages com.microsoft.onnxruntime:onnxruntime:%s,"
                      + " or onnxruntime_gpu for CUDA. In Python, start with sparktensor.session(onnxruntime=\"cpu\"), or \"gpu\"")
                  .formatted(ModelFunctions.PREDICT, VERSION)));
    }
    // The runtime's own switch acts only once it has started, and starting is itself reported.
    if (!Platform.isWindows()) {
      Function.getFunction(Platform.C_LIBRARY_NAME, "setenv")
          .invokeInt(new Object[] {"ORT_DISABLE_TELEMETRY", "1", 1});
    }
    prepared = true;
  }

  /**
   * Prepares a GPU, and returns CUDA's number for it, which need not be its place among OpenCL's.
   */
  static int prepareGpu(@Nullable String pciAddress) {
    if (pciAddress == null) {
      throw new NoCudaException("its OpenCL driver does not tell its PCI address", null);
    }
    try {
      NativeLibrary cuda =
          NativeLibrary.getInstance(Platform.isWindows() ? "nvcuda" : "libcuda.so.1");
      int[] device = {0};
      int status = cuda.getFunction("cuInit").invokeInt(new Object[] {0});
      if (status == 0) {
        status =
            cuda.getFunction("cuDeviceGetByPCIBusId").invokeInt(new Object[] {device, pciAddress});
      }
      if (status != 0) {
        throw new NoCudaException(
            "CUDA has no device at %s (error %s)".formatted(pciAddress, status), null);
      }
      // Or each thread that waits for a model spins, on a core that a task needs. A refusal costs
      // only that.
      cuda.getFunction("cuDevicePrimaryCtxSetFlags_v2")
          .invokeInt(new Object[] {device[0], CU_CTX_SCHED_BLOCKING_SYNC});
      return device[0];
    } catch (UnsatisfiedLinkError e) {
      throw new NoCudaException("there is no CUDA driver", e);
    }
  }
}
