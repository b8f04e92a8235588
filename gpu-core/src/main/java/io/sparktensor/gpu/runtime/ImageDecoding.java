package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.image.ImageColumn;
import io.sparktensor.gpu.image.ImageColumnBuilder;
import io.sparktensor.gpu.image.JpegKernels;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a job that decodes an {@link ImageColumn}. The kernels vouch only for flawless files.
 * The host decodes each row that they doubt, and so gives its pixels, its error or its NULL.
 */
final class ImageDecoding {
  private static final TensorType DOUBT = new TensorType(DType.INT32, Shape.SCALAR);

  private final ImageColumn images;
  private final int rows;
  private IntPredicate isDoubted = row -> false;
  private Metric decoded = Metric.IMAGES_ON_HOST;
  private StepRunner.@Nullable RefusedRow refused;

  /** Borrows the column. */
  ImageDecoding(ImageColumn images, int rows) {
    this.images = images;
    this.rows = rows;
  }

  /** Returns how many leading rows fit a budget, and at least one. */
  static int fitting(ImageColumn images, JobRows.Budget budget, boolean returns) {
    long pixels = 0;
    long scratch = 0;
    for (int row = 0; row < Math.min(images.rows(), budget.rows()); row++) {
      TensorType type = images.type(row);
      ImageColumn.PackedJpeg jpeg = images.jpegs().get(row);
      if (type != null) {
        pixels += type.bytes();
        scratch += JpegKernels.deviceBytes(type, jpeg == null ? 0 : jpeg.blocks());
      }
      if (row > 0 && (scratch > budget.scratchBytes() || (returns && pixels > budget.bytes()))) {
        return row;
      }
    }
    return budget.rows();
  }

  /**
   * Adds the kernels that fill {@code pixels}. Returns false if they do not build and the context
   * has a fallback.
   */
  boolean launch(JobBuilder builder, JobBuilder.Placed pixels) {
    Backend.Executable program = builder.program(JpegKernels.class, JpegKernels::program);
    if (program == null) {
      return false;
    }
    JobBuilder.Placed input = builder.upload(images.stored(), rows);
    ByteBuffer entries = ByteBuffer.allocate(JpegKernels.tableBytes(rows));
    JpegKernels kernels = new JpegKernels(images, input.start(), pixels.layout(), entries);
    int table = builder.upload(entries.flip());
    JobBuilder.Placed doubts =
        builder.download(
            ColumnLayout.of(Collections.nCopies(rows, DOUBT).toArray(TensorType[]::new)),
            Long.MAX_VALUE);
    List<Integer> buffers = new ArrayList<>(List.of(input.buffer()));
    kernels.scratchBytes().forEach(bytes -> buffers.add(builder.add(new Job.Scratch(bytes))));
    Collections.addAll(buffers, pixels.buffer(), doubts.buffer());
    List<Integer> groups = kernels.groups();
    for (int kernel = 0; kernel < groups.size(); kernel++) {
      if (groups.get(kernel) > 0) {
        builder.add(new Job.Launch(program, kernel, table, 0, rows, groups.get(kernel), buffers));
      }
    }
    isDoubted = row -> doubts.onHost().elements(row).getInt() != 0;
    decoded = Metric.IMAGES_ON_GPU;
    return true;
  }

  /** Fills {@code pixels} here, for a job that has turned from the GPU to the JVM. */
  void decodeOnHost(TensorColumn pixels) {
    BitSet failed = new BitSet();
    for (int row = 0; row < rows; row++) {
      try {
        HeapTensor image = images.isNull(row) ? null : images.onHost(row);
        if (image != null) {
          pixels.elements(row).put(image.data());
        }
        failed.set(row, image == null && !images.isNull(row));
      } catch (TensorException e) {
        failed.set(row);
      }
    }
    isDoubted = failed::get;
  }

  /**
   * After the job, returns the rows with the host's outcome in place of each doubted file, or null
   * if that changes none before the first that it {@linkplain #refused refuses}. The caller closes
   * them.
   */
  @Nullable BatchColumn mended(HostMemory memory, Metrics metrics) {
    if (IntStream.range(0, rows).noneMatch(isDoubted)) {
      return null;
    }
    try (ImageColumnBuilder mended = new ImageColumnBuilder(memory, 0)) {
      int changed = 0;
      for (int row = 0; row < rows; row++) {
        if (refused == null && isDoubted.test(row) && mend(row, mended.tensors())) {
          changed++;
        } else {
          mended.append(images, row);
        }
      }
      metrics.add(Metric.IMAGES_ON_HOST, changed);
      return changed == 0 ? null : mended.build();
    }
  }

  private boolean mend(int row, TensorColumnBuilder target) {
    try {
      target.append(images.onHost(row));
      return true;
    } catch (TensorException e) {
      refused = new StepRunner.RefusedRow(row, e);
      return false;
    }
  }

  StepRunner.@Nullable RefusedRow refused() {
    return refused;
  }

  void count(Metrics metrics) {
    metrics.add(decoded, images.jpegs().subList(0, rows).stream().filter(Objects::nonNull).count());
  }
}
