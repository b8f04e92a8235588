package io.sparktensor.gpu.model;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtProvider;
import ai.onnxruntime.OrtSession;
import ai.onnxruntime.providers.OrtCUDAProviderOptions;
import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ModelFunctions;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;

/** A model in ONNX Runtime. No other class refers to that optional library. Thread-safe. */
final class OnnxSession implements AutoCloseable {
  /** A tensor with its batch axis. */
  record Batched(DType dtype, List<Long> shape, ByteBuffer data) {}

  /** One run's transfers overlap another's kernels, but each takes memory of its own. */
  private static final int RUNS_ON_GPU = 4;

  /** The runtime has one error code for a bad row and for a failing machine. */
  private static final Pattern MACHINE_FAILURE =
      Pattern.compile("(CUDA|CUDNN|CUBLAS) (failure|error)|Failed to allocate|bad_alloc");

  private final Model model;
  private final boolean onGpu;
  private final Semaphore turns;
  private final OrtEnvironment environment;
  private final OrtSession session;

  /** A negative {@code cudaDevice} stands for the CPU. */
  OnnxSession(Model model, int cudaDevice) {
    this.model = model;
    this.onGpu = cudaDevice >= 0;
    this.turns = new Semaphore(onGpu ? RUNS_ON_GPU : Integer.MAX_VALUE, true);
    this.environment = OrtEnvironment.getEnvironment();
    try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
      environment.setTelemetry(false);
      // Spark runs a task on each core.
      options.setIntraOpNumThreads(1);
      // A row's error is reported with the row, or becomes NULL.
      options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
      if (onGpu) {
        useCuda(options, cudaDevice, model.isHalfPrecision());
      }
      this.session = environment.createSession(model.path().toString(), options);
    } catch (OrtException e) {
      throw Model.asFault(
          new TensorException(
              "%s: ONNX Runtime cannot load %s: %s"
                  .formatted(ModelFunctions.PREDICT, model.name(), e.getMessage()),
              e));
    }
  }

  private static void useCuda(OrtSession.SessionOptions options, int device, boolean tensorCores) {
    if (!OrtEnvironment.getAvailableProviders().contains(OrtProvider.CUDA)) {
      throw new NoCudaException(
          "this ONNX Runtime is for the CPU; replace it with --packages com.microsoft.onnxruntime:onnxruntime_gpu:"
              + NativeSetup.VERSION,
          null);
    }
    try (OrtCUDAProviderOptions cuda = new OrtCUDAProviderOptions(device)) {
      cuda.add("cudnn_conv_algo_search", "HEURISTIC");
      // TF32 would round a float32 model's numbers to 10 bits. But turning it off takes the tensor
      // cores from every convolution, of float16 too, and cuDNN has little else for NHWC.
      cuda.add("use_tf32", tensorCores ? "1" : "0");
      cuda.add("prefer_nhwc", tensorCores ? "1" : "0");
      options.addCUDA(cuda);
    } catch (OrtException e) {
      throw new NoCudaException(
          "onnxruntime_gpu needs the CUDA and cuDNN libraries of its version: " + e.getMessage(),
          e);
    }
  }

  boolean isOnGpu() {
    return onGpu;
  }

  /**
   * Runs one batch, whose direct buffers the runtime reads in place.
   *
   * @throws TensorException if the model refuses these rows
   */
  Map<String, Batched> run(List<Batched> inputs, List<String> outputs) {
    turns.acquireUninterruptibly();
    try (Scope scope = new Scope()) {
      Map<String, OnnxTensor> named = new HashMap<>();
      for (Batched input : inputs) {
        long[] shape = input.shape().stream().mapToLong(length -> length).toArray();
        named.put(
            model.signature().inputs().get(named.size()).name(),
            scope.own(
                OnnxTensor.createTensor(
                    environment, input.data(), shape, javaType(input.dtype()))));
      }
      OrtSession.Result result = scope.own(session.run(named, new HashSet<>(outputs)));
      Map<String, Batched> results = new HashMap<>();
      outputs.forEach(
          name -> results.put(name, copy((OnnxTensor) result.get(name).orElseThrow(), name)));
      return results;
    } catch (OrtException e) {
      if (MACHINE_FAILURE.matcher(String.valueOf(e.getMessage())).find()) {
        throw Model.asFault(
            new TensorException(
                "%s: ONNX Runtime failed on %s. If it lacks memory, lower spark.tensor.modelBatchRows. %s"
                    .formatted(ModelFunctions.PREDICT, model.name(), e.getMessage()),
                e));
      }
      throw model.refusal("the model refuses the row: " + e.getMessage());
    } finally {
      turns.release();
    }
  }

  private Batched copy(OnnxTensor tensor, String name) {
    DType dtype = Objects.requireNonNull(model.output(name).dtype());
    int bytes = new TensorType(dtype, Shape.ofLongs(tensor.getInfo().getNumElements())).bytes();
    Heap.require(bytes, "output '" + name + "'");

    return new Batched(
        dtype,
        Arrays.stream(tensor.getInfo().getShape()).boxed().toList(),
        bytes == 0 ? ByteBuffer.allocate(0) : tensor.getByteBuffer());
  }

  private static OnnxJavaType javaType(DType dtype) {
    return OnnxJavaType.valueOf(
        dtype == DType.FLOAT32 ? "FLOAT" : dtype == DType.FLOAT64 ? "DOUBLE" : dtype.name());
  }

  @Override
  public void close() {
    try {
      session.close();
    } catch (OrtException e) {
      System.getLogger(OnnxSession.class.getName())
          .log(System.Logger.Level.WARNING, "could not close the session of " + model.name(), e);
    }
  }
}
