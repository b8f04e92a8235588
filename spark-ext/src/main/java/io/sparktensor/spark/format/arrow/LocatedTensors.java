package io.sparktensor.spark.format.arrow;

import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.NativeMemory;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.arrow.TensorCells.Cell;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/** Tensors whose place in the file is known. Neighbours are read in one call, into their slab. */
public final class LocatedTensors {
  private static final int PACKED_CHUNK_BYTES = 1 << 13;
  private static final int LONG_RUN_BYTES = 1 << 14;

  /** Values that lie end to end both in the file and in the slab. */
  private static final class Stretch {
    final IpcBuffer source;
    final long start;
    final int offset;
    int length;

    Stretch(IpcBuffer source, long start, int offset) {
      this.source = source;
      this.start = start;
      this.offset = offset;
    }
  }

  private final @Nullable TensorLayout layout;
  private final boolean isPermuted;
  private final List<Stretch> runs = new ArrayList<>();

  /** The stored shape of each row that is not NULL, if they are permuted. */
  private final List<Shape> storedShapes = new ArrayList<>();

  private @Nullable TensorType[] types = new TensorType[1];
  private int[] offsets = new int[1];
  private int rows;
  private int end;

  public LocatedTensors(@Nullable TensorLayout layout) {
    this.layout = layout;
    this.isPermuted = layout != null && layout.isPermuted();
  }

  public int rows() {
    return rows;
  }

  public @Nullable TensorType type(int row) {
    return types[row];
  }

  public void addNulls(int count) {
    reserve(count);
    Arrays.fill(offsets, rows, rows + count, end);
    rows += count;
  }

  /** Adds {@code first} and the rows of its type that follow it in {@code source}. */
  public void add(IpcBuffer source, Cell first, int count) throws IOException {
    int bytes = first.type().bytes();
    int width = first.type().dtype().bytes();
    int offset = (end + width - 1) & -width;
    Stretch run = runs.isEmpty() ? null : runs.get(runs.size() - 1);
    if (run == null
        || run.source != source
        || run.start + run.length != first.start()
        || run.offset + run.length != offset) {
      if ((long) bytes * count >= LONG_RUN_BYTES) {
        offset += source.gapBefore(first.start(), offset);
      }
      run = new Stretch(source, first.start(), offset);
      runs.add(run);
    }
    run.length += Math.multiplyExact(bytes, count);
    end = Math.addExact(run.offset, run.length);
    reserve(count);
    Arrays.fill(types, rows, rows + count, first.type());
    for (int row = 0; row < count; row++) {
      offsets[rows + row] = offset + row * bytes;
    }
    rows += count;
    if (isPermuted) {
      storedShapes.addAll(Collections.nCopies(count, first.stored()));
    }
  }

  private void reserve(int count) {
    if (rows + count > types.length) {
      types = Arrays.copyOf(types, Math.max(rows + count, 2 * rows));
      offsets = Arrays.copyOf(offsets, types.length);
    }
  }

  /** The caller closes the column. */
  public TensorColumn read(HostMemory memory) throws IOException {
    try (Scope scope = new Scope()) {
      ArrowBuf slab = scope.own(memory.allocate(end));
      if (layout != null && isPermuted) {
        try (ArrowBuf stored = memory.allocate(end)) {
          readRuns(stored);
          permute(layout, stored.memoryAddress(), slab.memoryAddress());
        }
      } else {
        readRuns(slab);
      }
      scope.release();
      return new TensorColumn(slab, new ColumnLayout(rows, types, offsets));
    }
  }

  private void readRuns(ArrowBuf slab) throws IOException {
    boolean isPacked = layout != null && layout.dtype() == DType.BOOL;
    for (Stretch run : runs) {
      if (isPacked) {
        unpack(run, slab.memoryAddress() + run.offset);
      } else if (run.length > 0) {
        run.source.read(run.start, slab.nioBuffer(run.offset, run.length));
      }
    }
  }

  private static void unpack(Stretch run, long address) throws IOException {
    int done = 0;
    while (done < run.length) {
      long first = run.start + done;
      int skipped = (int) (first % Byte.SIZE);
      int count = Math.min(run.length - done, PACKED_CHUNK_BYTES * Byte.SIZE - skipped);
      byte[] bits = run.source.bytesAt(first / Byte.SIZE, (skipped + count + 7) / Byte.SIZE);
      for (int bit = skipped; bit < skipped + count; bit++) {
        NativeMemory.putByte(address + done++, (byte) (bits[bit >> 3] >> (bit & 7) & 1));
      }
    }
  }

  private void permute(TensorLayout tensor, long source, long target) {
    Iterator<Shape> shapes = storedShapes.iterator();
    for (int row = 0; row < rows; row++) {
      if (types[row] != null) {
        tensor.permute(shapes.next(), source + offsets[row], target + offsets[row]);
      }
    }
  }
}
