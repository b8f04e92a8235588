package io.sparktensor.gpu.npy;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.bytes.ChannelSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads rows of a column-major array in bounded memory.
 *
 * <p>Such an array is a sequence of lines. A line holds one element of every row, so a batch of
 * rows is a short run in every line. Where the runs are long enough to be worth a read each, they
 * are read in place. Otherwise each batch would cost a pass over the array, so one pass copies it
 * to a temporary file in which each batch's runs lie together.
 */
final class FortranRows implements Closeable {
  private static final int GATHER_TILE_BYTES = 1 << 18;
  private static final int REGROUP_TILE_BYTES = 1 << 23;

  /** Off the local disk each run is a request, which only an array for several tasks repays. */
  private static final long MIN_REMOTE_BYTES_IN_PLACE = 256 << 20;

  private final ByteSource elements;
  private final Shape shape;
  private final int width;
  private final long count;
  private final int batchRows;
  private final Supplier<Path> scratchFolder;
  private @Nullable ByteSource regrouped;

  /** Borrows {@code elements}, which are {@code count} rows of a type that is not empty. */
  FortranRows(
      ByteSource elements,
      TensorType type,
      long count,
      int batchRows,
      Supplier<Path> scratchFolder) {
    this.elements = elements;
    this.shape = type.shape();
    this.width = type.dtype().bytes();
    this.count = count;
    this.batchRows = batchRows;
    this.scratchFolder = scratchFolder;
  }

  boolean readsInPlace() {
    boolean isRemote = elements.shortestRead() >= ByteSource.REMOTE_READ_BYTES;
    return (long) batchRows * width >= elements.shortestRead()
        && (!isRemote || elements.size() >= MIN_REMOTE_BYTES_IN_PLACE);
  }

  void read(long first, int rows, ByteBuffer target) throws IOException {
    if (rows == count || readsInPlace()) {
      gather(elements, count, first, rows, target);
      return;
    }
    if (regrouped == null) {
      regrouped = regroup();
    }
    long rowBytes = (long) shape.size() * width;
    gather(new ByteSlice(regrouped, first * rowBytes, rows * rowBytes), rows, 0, rows, target);
  }

  private void gather(ByteSource source, long lineLength, long first, int rows, ByteBuffer target)
      throws IOException {
    ByteBuffer to = target.duplicate().order(ByteOrder.LITTLE_ENDIAN);
    int[] places = new int[Math.max(1, Math.min(GATHER_TILE_BYTES / width / rows, shape.size()))];
    Odometer odometer = new Odometer(shape);
    Patch tile = new Patch(source, lineLength, first, rows, GATHER_TILE_BYTES);
    while (tile.next()) {
      for (int line = 0; tile.firstRow == 0 && line < tile.lines; line++) {
        places[line] = odometer.next();
      }
      for (int row = 0; row < tile.rows; row++) {
        int rowStart = ((int) tile.firstRow + row) * shape.size();
        for (int line = 0; line < tile.lines; line++) {
          copy(tile.bytes, (line * tile.rows + row) * width, to, (rowStart + places[line]) * width);
        }
      }
    }
  }

  private void copy(ByteBuffer source, int from, ByteBuffer target, int to) {
    switch (width) {
      case Byte.BYTES -> target.put(to, source.get(from));
      case Short.BYTES -> target.putShort(to, source.getShort(from));
      case Integer.BYTES -> target.putInt(to, source.getInt(from));
      default -> target.putLong(to, source.getLong(from));
    }
  }

  private ByteSource regroup() throws IOException {
    try (Scope scope = new Scope()) {
      Path path = Files.createTempFile(scratchFolder.get(), "spark-tensor-", ".rows");
      FileChannel file = scope.own(FileChannel.open(path, READ, WRITE, DELETE_ON_CLOSE));
      Patch tile = new Patch(elements, count, 0, count, REGROUP_TILE_BYTES);
      ByteBuffer runs = ByteBuffer.allocate(tile.bytes.capacity());
      while (tile.next()) {
        long end = tile.firstRow + tile.rows;
        for (long row = tile.firstRow; row < end; ) {
          long batchStart = row - row % batchRows;
          long batchLength = Math.min(batchRows, count - batchStart);
          int run = (int) (Math.min(end, batchStart + batchLength) - row);
          runs.clear();
          for (int line = 0; line < tile.lines; line++) {
            int from = line * tile.rows + (int) (row - tile.firstRow);
            runs.put(tile.bytes.array(), from * width, run * width);
          }
          long to = batchStart * shape.size() + tile.firstLine * batchLength + (row - batchStart);
          for (runs.flip(); runs.hasRemaining(); ) {
            file.write(runs, to * width + runs.position());
          }
          row += run;
        }
      }
      scope.release();
      return new ChannelSource(file, elements.size());
    }
  }

  @Override
  public void close() throws IOException {
    if (regrouped != null) {
      regrouped.close();
    }
  }

  /** Walks one run of every line in the file's order: several runs at a time, or part of one. */
  private final class Patch {
    private final ByteSource source;
    private final long lineLength;
    private final long runStart;
    private final long runLength;
    final ByteBuffer bytes;
    int firstLine;
    int lines;

    /** Counted from the run's start. */
    long firstRow;

    int rows;

    Patch(ByteSource source, long lineLength, long runStart, long runLength, int maxBytes) {
      this.source = source;
      this.lineLength = lineLength;
      this.runStart = runStart;
      this.runLength = runLength;
      int capacity = (int) Math.min(maxBytes, runLength * shape.size() * width);
      this.bytes = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
    }

    boolean next() throws IOException {
      firstRow += rows;
      if (firstRow == runLength) {
        firstRow = 0;
        firstLine += lines;
      }
      if (firstLine == shape.size()) {
        return false;
      }
      int capacity = bytes.capacity() / width;
      rows = (int) Math.min(capacity, runLength - firstRow);
      lines = (int) Math.max(1, Math.min(capacity / runLength, shape.size() - firstLine));
      int linesPerRead = runLength == lineLength ? lines : 1;
      bytes.clear();
      for (int line = 0; line < lines; line += linesPerRead) {
        long start = (firstLine + line) * lineLength + runStart + firstRow;
        source.read(start * width, bytes.limit((line + linesPerRead) * rows * width));
      }
      return true;
    }
  }

  /** Counts through a shape with the first axis fastest, and gives each row-major position. */
  private static final class Odometer {
    private final int[] lengths;
    private final int[] strides;
    private final int[] index;
    private int position;

    Odometer(Shape shape) {
      lengths = shape.toInts();
      strides = new int[lengths.length];
      index = new int[lengths.length];
      for (int axis = lengths.length - 1, stride = 1; axis >= 0; stride *= lengths[axis--]) {
        strides[axis] = stride;
      }
    }

    int next() {
      int current = position;
      for (int axis = 0; axis < lengths.length; axis++) {
        position += strides[axis];
        if (++index[axis] < lengths[axis]) {
          break;
        }
        position -= strides[axis] * lengths[axis];
        index[axis] = 0;
      }
      return current;
    }
  }
}
