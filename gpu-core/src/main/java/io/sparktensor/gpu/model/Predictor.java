package io.sparktensor.gpu.model;

import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.model.OnnxSession.Batched;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ModelFunctions;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs rows through a session for some of its outputs, so that each row gets what it would get
 * alone. Rows of one batch have equal types. Thread-safe.
 */
public final class Predictor {
  public static final int DEFAULT_BATCH_ROWS = 64;

  /**
   * Of a batch's inputs and outputs. A CPU is as fast on a few rows, whose activations stay in its
   * caches.
   */
  private static final long CPU_BATCH_BYTES = 4 << 20;

  private static final long GPU_BATCH_BYTES = 64 << 20;

  private final Model model;
  private final OnnxSession session;
  private final List<String> outputs;
  private final int fixedBatch;
  private final BatchPadding padding = new BatchPadding();

  /** Bytes of output for each byte of input, or negative until a row has shown that. */
  private volatile double growth = -1;

  private volatile boolean keepsRowsApart;
  private volatile boolean needsSingleRows;

  Predictor(Model model, OnnxSession session, List<String> outputs) {
    this.model = model;
    this.session = session;
    this.outputs = outputs;
    this.fixedBatch = model.signature().fixedBatch();
    if (model.mixesRows()) {
      useSingleRows("quantises dynamically or draws random numbers");
    }
  }

  public boolean isOnGpu() {
    return session.isOnGpu();
  }

  /**
   * Returns about how many bytes a row and its results take. The first row is run alone to learn
   * that.
   */
  public long measureBytes(ModelRow row, HostMemory memory) {
    long input = row.bytes() + 1;
    if (growth < 0) {
      measure(row, memory);
    }
    return input + (long) (input * Math.max(growth, 0));
  }

  private synchronized void measure(ModelRow row, HostMemory memory) {
    if (growth >= 0) {
      return;
    }
    try {
      long bytes =
          run(List.of(row), 1, memory).values().stream()
              .mapToLong(output -> output.data().remaining())
              .sum();
      growth = (double) bytes / Math.max(fixedBatch, 1) / (row.bytes() + 1);
    } catch (TensorException e) {
      // The row gets this error in its turn.
    }
  }

  /** Returns how many rows of this size make a batch. {@code wanted} is the user's choice, or 0. */
  public int batchRows(long rowBytes, int wanted) {
    if (fixedBatch > 0) {
      return fixedBatch;
    }
    long fitting =
        Math.max(
            1,
            (wanted > 0 ? TensorType.MAX_BYTES : isOnGpu() ? GPU_BATCH_BYTES : CPU_BATCH_BYTES)
                / rowBytes);
    return (int) Math.min(wanted > 0 ? wanted : DEFAULT_BATCH_ROWS, Long.highestOneBit(fitting));
  }

  /**
   * Returns each row's outcome. A row that the model refuses costs the others only time. The model
   * gets at most {@code most} rows.
   */
  public List<Prediction> predict(List<ModelRow> rows, int most, HostMemory memory) {
    boolean refused = false;
    try {
      List<Prediction> together = needsSingleRows ? null : together(rows, most, memory);
      if (together != null) {
        return together;
      }
    } catch (TensorException e) {
      refused = true;
    }
    List<Prediction> alone = new ArrayList<>();
    for (ModelRow row : rows) {
      try {
        alone.add(alone(row, memory));
      } catch (TensorException e) {
        alone.add(Prediction.failed(e));
        refused = false;
      }
    }
    if (refused) {
      useSingleRows("refuses a batch of rows that it takes one by one");
    }
    return alone;
  }

  private Prediction alone(ModelRow row, HostMemory memory) {
    return rowOf(run(List.of(row), 1, memory), 0, Math.max(fixedBatch, 1));
  }

  /** Returns null if the model turns out to need single rows. */
  private @Nullable List<Prediction> together(List<ModelRow> rows, int most, HostMemory memory) {
    int other =
        keepsRowsApart
            ? 0
            : IntStream.range(1, rows.size())
                .filter(row -> !rows.get(row).holdsSameAs(rows.get(0)))
                .max()
                .orElse(-1);
    if (other < 0) {
      return Collections.nCopies(rows.size(), alone(rows.get(0), memory));
    }
    int size =
        fixedBatch == 0 && isOnGpu()
            ? padding.size(rows.get(0).types(), rows.size(), most)
            : Math.max(fixedBatch, rows.size());
    Map<String, Batched> results = run(rows, size, memory);
    if (!results.values().stream().allMatch(output -> hasRows(output, size))) {
      useSingleRows("has an output whose first axis is not the batch");
      return null;
    }
    // A model may reduce over its batch, or put another axis first. Other neighbours show that.
    for (int row : keepsRowsApart ? new int[0] : new int[] {0, other}) {
      Prediction amongCopies = rowOf(run(List.of(rows.get(row)), size, memory), row, size);
      if (!outputs.stream()
          .allMatch(
              name -> amongCopies.output(name).equals(rowOf(results, row, size).output(name)))) {
        String reason = "gives a row results that depend on its neighbours";
        if (fixedBatch > 1) {
          throw model.fault("the model " + reason + "; export it with a batch of 1");
        }
        useSingleRows(reason);
        return null;
      }
    }
    keepsRowsApart = true;
    return IntStream.range(0, rows.size()).mapToObj(row -> rowOf(results, row, size)).toList();
  }

  private synchronized void useSingleRows(String reason) {
    if (!needsSingleRows) {
      System.getLogger(Predictor.class.getName())
          .log(
              System.Logger.Level.WARNING,
              "%s: %s %s, so it gets one row at a time."
                  .formatted(ModelFunctions.PREDICT, model.name(), reason));
    }
    needsSingleRows = true;
  }

  /** Fills the batch up to {@code size}, or to the model's own, with copies of its last row. */
  private Map<String, Batched> run(List<ModelRow> rows, int size, HostMemory memory) {
    List<ModelRow> padded = new ArrayList<>(rows);
    padded.addAll(
        Collections.nCopies(Math.max(size, fixedBatch) - rows.size(), rows.get(rows.size() - 1)));
    try (Scope scope = new Scope()) {
      List<Batched> inputs = new ArrayList<>();
      for (TensorType type : rows.get(0).types()) {
        List<Long> shape =
            LongStream.concat(LongStream.of(padded.size()), Arrays.stream(type.shape().toLongs()))
                .boxed()
                .toList();
        inputs.add(
            new Batched(type.dtype(), shape, ModelRow.stack(padded, inputs.size(), memory, scope)));
      }
      return session.run(inputs, outputs);
    }
  }

  private static boolean hasRows(Batched output, int size) {
    return !output.shape().isEmpty() && output.shape().get(0) == size;
  }

  private Prediction rowOf(Map<String, Batched> results, int row, int size) {
    return name -> {
      Batched output = Objects.requireNonNull(results.get(name));
      if (!hasRows(output, size)) {
        throw model.fault(
            "output '%s' has no batch axis: its shape is %s for a batch of %s"
                .formatted(name, output.shape(), size));
      }
      TensorType type =
          new TensorType(
              output.dtype(),
              Shape.ofLongs(output.shape().stream().skip(1).mapToLong(length -> length).toArray()));
      return new Prediction.RowOutput(type, output.data().slice(row * type.bytes(), type.bytes()));
    };
  }
}
