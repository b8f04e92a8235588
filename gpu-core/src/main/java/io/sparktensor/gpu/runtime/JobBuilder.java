package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Timing;
import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.dialect.NativeMemory;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Program;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/** Collects the buffers and launches of one job, and owns the memory that they need. */
final class JobBuilder implements AutoCloseable {
  /**
   * A column as kernels see it: in a buffer of the job, which begins at offset {@code start} of the
   * layout.
   */
  record Placed(ColumnLayout layout, int buffer, int start) {
    int offset(int row) {
      return layout.offset(row) - start;
    }

    /** Returns a column that the job uploads or downloads. */
    TensorColumn onHost() {
      return (TensorColumn) layout;
    }

    /** Returns other rows of the same buffer. */
    Placed as(ColumnLayout other) {
      return new Placed(other, buffer, start);
    }
  }

  private final Context context;
  private final Options options;
  private final Metrics metrics;
  private final Scope owned = new Scope();
  private final Scope loans = owned.own(new Scope());
  private final List<Job.Buffer> buffers = new ArrayList<>();
  private final List<Job.Launch> launches = new ArrayList<>();

  JobBuilder(Context context, Options options, Metrics metrics) {
    this.context = context;
    this.options = options;
    this.metrics = metrics;
  }

  Context context() {
    return context;
  }

  Metrics metrics() {
    return metrics;
  }

  /**
   * Returns a program of fixed source, or null if it does not build and the context has a fallback.
   */
  Backend.@Nullable Executable program(Object key, Supplier<Program> source) {
    return context.programs().get(key, source, context.fallback() != null, metrics);
  }

  void add(Job.Launch launch) {
    launches.add(launch);
  }

  /** Returns the buffer's number. */
  int add(Job.Buffer buffer) {
    buffers.add(buffer);
    return buffers.size() - 1;
  }

  /** Uploads a borrowed column. Its buffer starts a little early, which keeps every row aligned. */
  Placed upload(TensorColumn column, int rows) {
    int start = column.offset(0) & -HostMemory.ALIGNMENT;
    long end = (long) column.offset(rows - 1) + column.bytes(rows - 1);
    return new Placed(column, add(new Job.Read(column.data(), start, end - start)), start);
  }

  /** Uploads a copy of a column, with its rows where {@code layout} has them. */
  Placed uploadAs(TensorColumn column, ColumnLayout layout) {
    Placed copy = fill(layout);
    for (int row = 0; row < layout.rows(); row++) {
      NativeMemory.copy(column.address(row), copy.onHost().address(row), layout.bytes(row));
    }
    return copy;
  }

  /** Uploads a copy of some bytes, and returns the buffer's number. */
  int upload(ByteBuffer bytes) {
    int size = bytes.remaining();
    ArrowBuf host = owned.own(context.memory().allocate(size));
    host.nioBuffer(0, size).put(bytes);
    return add(new Job.Read(host, 0, size));
  }

  /** Uploads a column that the caller fills before the job starts. */
  Placed fill(ColumnLayout layout) {
    TensorColumn column =
        owned.own(new TensorColumn(context.memory().allocate(layout.end()), layout));
    return new Placed(column, add(new Job.Read(column.data(), 0, layout.end())), 0);
  }

  /** Makes room for a column that stays on the device. */
  Placed keep(ColumnLayout layout) {
    return new Placed(layout, add(new Job.Scratch(layout.end())), 0);
  }

  /**
   * Makes room for a column whose first {@code bytes} come back. The result's layout is a {@link
   * TensorColumn}.
   */
  Placed download(ColumnLayout layout, long bytes) {
    long end = layout.end();
    TensorColumn column = owned.own(new TensorColumn(context.memory().allocate(end), layout));
    return new Placed(column, add(new Job.Write(column.data(), end, Math.min(bytes, end))), 0);
  }

  /**
   * Adds the kernels of some rows, with their programs and their table.
   *
   * @param place gives the column of each input and output that they use
   * @return false if a program does not build and the context has a fallback
   */
  boolean launch(JobRows rows, Function<Region, Placed> place) {
    Map<Region, Placed> columns = new HashMap<>();
    rows.groups.keySet().stream()
        .flatMap(blueprint -> blueprint.regions().stream())
        .filter(region -> region.kind() == Region.Kind.INPUT || region.kind() == Region.Kind.OUTPUT)
        .forEach(region -> columns.computeIfAbsent(region, place));
    boolean optional = context.fallback() != null;
    ProgramCache programs = context.programs();
    Map<JobRows.LaunchGroup, Backend.Executable> executables = new LinkedHashMap<>();
    int entries = rows.rows();
    for (JobRows.LaunchGroup group : rows.groups.values()) {
      if (group.first.blueprint().kernels() == 0) {
        continue;
      }
      Backend.Executable executable = null;
      if (group.uniform
          && programs.isWorthSpecializing(
              group.first, group.bytes, options.specializeAfterBytes())) {
        boolean packed =
            rows.groups.size() == 1
                && columns.values().stream()
                    .allMatch(column -> column.layout().isPacked(rows.rows()));
        executable = programs.specialized(group.first, packed, optional, metrics);
        entries = executable != null && packed && group.first.rowValues().isEmpty() ? 1 : entries;
      }
      if (executable == null) {
        executable = programs.general(group.first.blueprint(), optional, metrics);
      }
      if (executable == null) {
        return false;
      }
      executables.put(group, executable);
    }
    long bytes = RowTable.bytes(rows, entries);
    ArrowBuf memory = owned.own(context.memory().allocate(bytes));
    RowTable table = new RowTable(rows, entries, columns, memory);
    int tableBuffer = add(new Job.Read(memory, 0, bytes));
    Map<Region, Integer> bufferOf = new HashMap<>();
    columns.forEach((region, column) -> bufferOf.put(region, column.buffer()));
    executables.forEach(
        (group, executable) -> {
          RowTable.TableSection section = table.section(group.first.blueprint());
          List<Program.Kernel> kernels = executable.program().kernels();
          for (int kernel = 0; kernel < kernels.size(); kernel++) {
            List<Integer> arguments =
                kernels.get(kernel).regions().stream()
                    .map(region -> buffer(region, rows, tableBuffer, bufferOf))
                    .toList();
            launches.add(
                new Job.Launch(
                    executable,
                    kernel,
                    tableBuffer,
                    section.base,
                    group.rows,
                    section.items[kernel],
                    arguments));
          }
        });
    return true;
  }

  private int buffer(Region region, JobRows rows, int table, Map<Region, Integer> known) {
    if (region.kind() == Region.Kind.SCRATCH) {
      return known.computeIfAbsent(
          new Region(Region.Kind.SCRATCH, 0), all -> add(new Job.Scratch(rows.scratchBytes)));
    }
    return known.computeIfAbsent(
        region,
        any -> {
          Formula.Constant constant = rows.constants.get(region.index());
          return DeviceConstantCache.inTable(constant) != null
              ? table
              : kept(
                  constant.key(),
                  constant.type().bytes(),
                  () -> DeviceConstantCache.upload(constant, context, metrics));
        });
  }

  /** Returns the number of a buffer that stays on the device for later jobs, under this key. */
  int kept(Object key, long bytes, Supplier<Backend.Resident> upload) {
    return add(new Job.Kept(loans.own(context.constants().borrow(key, bytes, upload)).resident()));
  }

  /** Starts the job. The caller awaits it before it closes this. */
  Backend.Running start() {
    return launches.isEmpty()
        ? () -> new Timing(0, 0, 0, 0, 0)
        : context.backend().start(new Job(buffers, launches));
  }

  /** Counts a job that has ended well, and gives its constants back. */
  void count(Timing timing) {
    loans.close();
    metrics.add(Metric.BATCHES, 1);
    metrics.ranOn(context.device());
    metrics.add(Metric.KERNEL_LAUNCHES, launches.size());
    metrics.add(Metric.UPLOAD_BYTES, timing.uploadBytes());
    metrics.add(Metric.UPLOAD_NANOS, timing.uploadNanos());
    metrics.add(Metric.KERNEL_NANOS, timing.kernelNanos());
    metrics.add(Metric.DOWNLOAD_BYTES, timing.downloadBytes());
    metrics.add(Metric.DOWNLOAD_NANOS, timing.downloadNanos());
  }

  @Override
  public void close() {
    owned.close();
  }
}
