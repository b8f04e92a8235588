package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Timing;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.dialect.JavaKernels;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.ir.Check;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Blueprint;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Plan;
import io.sparktensor.kernels.plan.Program;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/** One cut made ready to run: its job, and the memory that the job needs. It borrows the batch. */
final class Work implements AutoCloseable {
  /** The first row that failed a check on the device, counted from the start of the cut. */
  record Refusal(int row, TensorException error) {}

  private static final int TABLE = 0;
  private static final Region SCRATCH = new Region(Region.Kind.SCRATCH, 0);

  private static final Backend.Running IDLE = () -> new Timing(0, 0, 0, 0, 0);

  private final Context context;
  private final Cut cut;
  private final List<Formula.Constant> constants;
  private final Metrics metrics;
  private final Scope owned = new Scope();
  private final Scope loans = owned.own(new Scope());
  private final List<TensorColumn> outputs = new ArrayList<>();
  private final List<Job.Buffer> buffers = new ArrayList<>();
  private final Map<Region, Integer> bufferOf = new HashMap<>();
  private final List<Job.Launch> launches = new ArrayList<>();
  private Backend.Running running = IDLE;

  Work(Context context, Cut cut, List<Formula.Constant> constants, Metrics metrics) {
    this.metrics = metrics;
    this.context = context;
    this.cut = cut;
    this.constants = constants;
  }

  /**
   * Gets the programs, allocates the outputs, and writes the table.
   *
   * @return false if a program does not build and the context has a fallback
   */
  boolean prepare(int outputCount, Options options) {
    boolean optional = context.fallback() != null;
    ProgramCache programs = context.programs();
    Map<Blueprint, Backend.Executable> executables = new LinkedHashMap<>();
    int entries = cut.rows();
    for (Cut.Group group : cut.groups.values()) {
      Blueprint blueprint = group.first.blueprint();
      if (blueprint.kernels() == 0) {
        continue;
      }
      Backend.Executable executable = null;
      if (group.uniform
          && programs.isWorthSpecializing(
              group.first, group.bytes, options.specializeAfterBytes())) {
        boolean packed = cut.isPacked();
        executable = programs.specialized(group.first, packed, optional, metrics);
        entries = executable != null && packed && group.first.rowValues().isEmpty() ? 1 : entries;
      }
      if (executable == null) {
        executable = programs.general(blueprint, optional, metrics);
      }
      if (executable == null) {
        return false;
      }
      executables.put(blueprint, executable);
    }
    for (int output = 0; output < outputCount + cut.verdicts; output++) {
      outputs.add(owned.own(layOut(output)));
    }
    long tableBytes = RowTable.bytes(cut, entries, constants);
    ArrowBuf memory = owned.own(context.memory().allocate(tableBytes));
    buffers.add(new Job.Read(memory, 0, tableBytes));
    RowTable table = new RowTable(cut, entries, outputs, constants, memory);
    executables.forEach(
        (blueprint, executable) ->
            addLaunches(
                executable,
                table.section(blueprint),
                Objects.requireNonNull(cut.groups.get(blueprint)).rows));
    return true;
  }

  private TensorColumn layOut(int output) {
    @Nullable TensorType[] types = new TensorType[cut.rows()];
    int[] offsets = new int[cut.rows()];
    long end = 0;
    for (int row = 0; row < offsets.length; row++) {
      TensorType type = cut.plans.get(row).output(output);
      int alignment = type == null ? 1 : type.dtype().bytes();
      types[row] = type;
      offsets[row] = Math.toIntExact((end + alignment - 1) & -alignment);
      end = offsets[row] + (type == null ? 0L : type.bytes());
    }
    return new TensorColumn(context.memory().allocate(end), offsets.length, types, offsets);
  }

  private void addLaunches(Backend.Executable executable, RowTable.Section section, int rows) {
    List<Program.Kernel> kernels = executable.program().kernels();
    for (int kernel = 0; kernel < kernels.size(); kernel++) {
      List<Integer> arguments = new ArrayList<>();
      for (Region region : kernels.get(kernel).regions()) {
        arguments.add(buffer(region));
      }
      launches.add(
          new Job.Launch(executable, kernel, section.base, rows, section.items[kernel], arguments));
    }
  }

  private int buffer(Region region) {
    return switch (region.kind()) {
      case CONSTANT -> {
        Formula.Constant constant = constants.get(region.index());
        yield Residents.inTable(constant) != null
            ? TABLE
            : add(
                region,
                () ->
                    new Job.Kept(
                        loans
                            .own(context.residents().borrow(constant, context, metrics))
                            .resident()));
      }
      case INPUT ->
          add(
              region,
              () -> {
                TensorColumn input = cut.source.tensors(region.index());
                int start = RowTable.start(input, cut.from);
                return new Job.Read(
                    input.data(), start, end(input, cut.from + cut.rows() - 1) - start);
              });
      case OUTPUT ->
          add(
              region,
              () -> {
                TensorColumn output = outputs.get(region.index());
                return new Job.Write(output.data(), end(output, cut.rows() - 1));
              });
      case SCRATCH -> add(SCRATCH, () -> new Job.Scratch(cut.scratchBytes));
    };
  }

  private int add(Region region, Supplier<Job.Buffer> buffer) {
    return bufferOf.computeIfAbsent(
        region,
        any -> {
          buffers.add(buffer.get());
          return buffers.size() - 1;
        });
  }

  private static long end(TensorColumn column, int row) {
    return (long) column.offset(row) + column.bytes(row);
  }

  void start() {
    if (!launches.isEmpty()) {
      running = context.backend().start(new Job(buffers, launches));
    }
  }

  /** Waits for the results. Those from a refused row on are not to be used. */
  @Nullable Refusal await() {
    Backend.Running awaited = running;
    running = IDLE;
    Timing timing = awaited.await();
    loans.close();
    metrics.add(Metric.BATCHES, 1);
    metrics.ranOn(context.device());
    metrics.add(Metric.KERNEL_LAUNCHES, launches.size());
    metrics.add(Metric.UPLOAD_BYTES, timing.uploadBytes());
    metrics.add(Metric.UPLOAD_NANOS, timing.uploadNanos());
    metrics.add(Metric.KERNEL_NANOS, timing.kernelNanos());
    metrics.add(Metric.DOWNLOAD_BYTES, timing.downloadBytes());
    metrics.add(Metric.DOWNLOAD_NANOS, timing.downloadNanos());
    return cut.verdicts == 0 ? null : judge();
  }

  private @Nullable Refusal judge() {
    int first = outputs.size() - cut.verdicts;
    for (int row = 0; row < cut.rows(); row++) {
      List<Plan.Verdict> verdicts = cut.plans.get(row).verdicts();
      for (int i = 0; i < verdicts.size(); i++) {
        long offender = JavaKernels.loadLong(outputs.get(first + i).address(row), 0);
        if (offender == Check.NONE) {
          continue;
        }
        if (!verdicts.get(i).lenient()) {
          return new Refusal(row, verdicts.get(i).error().apply(offender));
        }
        outputs.get(verdicts.get(i).output()).setNull(row);
      }
    }
    return null;
  }

  int rows() {
    return cut.rows();
  }

  /** Returns the results, which the caller borrows until this work is closed. */
  List<TensorColumn> outputs() {
    return outputs.subList(0, outputs.size() - cut.verdicts);
  }

  /** Waits for the job first, so that no buffer is reused while a transfer is in flight. */
  @Override
  public void close() {
    try (owned) {
      running.await();
    } catch (DeviceException e) {
      // Nobody wants these results, and the backend knows if its context is lost.
    }
  }
}
