package io.sparktensor.spark.format.store;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.bytes.ChannelSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.ArrayFile;
import io.sparktensor.spark.format.FormatVersion;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/** A {@code .npy}, {@code .npz} or {@code .safetensors} file, to be described or cut into tiles. */
public final class ArrayFileStore implements ArrayStore {
  private final ArrayFile file;
  private final Supplier<Path> scratchFolder;
  private final Map<String, ArrayFile.Entry> entries = new LinkedHashMap<>();

  /** Takes {@code file}. A deflated array is first inflated into {@code scratchFolder}. */
  public ArrayFileStore(ArrayFile file, Supplier<Path> scratchFolder) {
    this.file = file;
    this.scratchFolder = scratchFolder;
    FormatVersion.requireKnown(file.version());
    for (ArrayFile.Entry entry : file.entries()) {
      if (entries.put(entry.name(), entry) != null) {
        throw UnsupportedFile.of("two arrays are named '%s'".formatted(entry.name()));
      }
    }
  }

  @Override
  public List<String> names() {
    return List.copyOf(entries.keySet());
  }

  @Override
  public @Nullable Entry find(String name) throws IOException {
    ArrayFile.Entry entry = entries.get(name);
    if (entry == null) {
      return null;
    }
    try (StoredArray array = entry.opener().open()) {
      return new Entry(
          new ArrayHeader(
              array.dtype().toString(),
              array.shape(),
              null,
              null,
              JsonNodeFactory.instance.objectNode()),
          tile -> open(entry, tile));
    }
  }

  private ChunkedArray open(ArrayFile.Entry entry, long[] tile) throws IOException {
    try (Scope scope = new Scope()) {
      ChunkedArray chunks = new Chunks(scope.own(entry.opener().open()), tile);
      scope.release();
      return chunks;
    }
  }

  /** An array in Fortran order is a row-major one with its axes reversed. */
  private final class Chunks implements ChunkedArray {
    private final StoredArray array;
    private final ByteSource bytes;
    private final ContiguousArray stored;
    private byte[] reversed = {};

    Chunks(StoredArray array, long[] tile) {
      this.array = array;
      this.bytes = isSplittable() ? array.source() : new Inflated(array.source());
      List<Long> shape = new ArrayList<>(array.shape());
      if (array.fortranOrder()) {
        Collections.reverse(shape);
      }
      this.stored =
          new ContiguousArray(
              bytes, array.offset(), 0, array.dtype(), array.byteOrder(), shape, ordered(tile));
    }

    private long[] ordered(long[] axes) {
      long[] copy = axes.clone();
      if (array.fortranOrder()) {
        ArrayUtils.reverse(copy);
      }
      return copy;
    }

    @Override
    public TensorType chunkType() {
      return new TensorType(
          array.dtype(), Shape.ofLongs(ordered(stored.chunkType().shape().toLongs())));
    }

    @Override
    public void read(long[] position, byte[] target) throws IOException {
      if (!array.fortranOrder()) {
        stored.read(position, target);
        return;
      }
      reversed = reversed.length == target.length ? reversed : new byte[target.length];
      stored.read(ordered(position), reversed);
      int width = array.dtype().bytes();
      int[] shape = chunkType().shape().toInts();
      int[] strides = Elements.strides(stored.chunkType().shape().toInts(), width);
      ArrayUtils.reverse(strides);
      Elements.copy(
          shape,
          width,
          new Elements.Layout(Elements.wrap(reversed), 0, strides),
          new Elements.Layout(Elements.wrap(target), 0, Elements.strides(shape, width)));
    }

    @Override
    public boolean isSplittable() {
      return array.source().shortestRead() < Long.MAX_VALUE;
    }

    @Override
    public void verify() throws IOException {
      array.source().verify();
    }

    @Override
    public void close() throws IOException {
      bytes.close();
    }
  }

  /** Bytes that can only be read in order, kept in a temporary file as far as they have been. */
  private final class Inflated implements ByteSource {
    private static final int STEP_BYTES = 1 << 18;

    private final ByteSource stream;
    private @Nullable FileChannel copy;
    private long copied;

    /** Takes {@code stream}. */
    Inflated(ByteSource stream) {
      this.stream = stream;
    }

    @Override
    public long size() {
      return stream.size();
    }

    @Override
    public long shortestRead() {
      return STEP_BYTES / 64;
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      if (copy == null) {
        Path path = Files.createTempFile(scratchFolder.get(), "spark-tensor-", ".array");
        copy = FileChannel.open(path, READ, WRITE, DELETE_ON_CLOSE);
      }
      while (copied < position + target.remaining()) {
        ByteBuffer step = stream.read(copied, (int) Math.min(STEP_BYTES, size() - copied));
        while (step.hasRemaining()) {
          copied += copy.write(step, copied);
        }
      }
      new ChannelSource(copy, size()).read(position, target);
    }

    @Override
    public void close() throws IOException {
      try (stream) {
        if (copy != null) {
          copy.close();
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
