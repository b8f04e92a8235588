package io.sparktensor.spark.format.store;

import io.sparktensor.gpu.bytes.ChannelSource;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.Elements.Layout;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a block's batches out of its chunks, and unpacks each chunk once. One that later batches
 * need waits on the heap or, failing that, in a temporary file. There it is cut into a piece for
 * each batch, so that a batch reads only its own bytes.
 */
public final class TileReader implements Closeable {
  /** Small pieces go to the file in writes of this size. */
  private static final int WRITE_BYTES = 1 << 20;

  private final ChunkedArray array;
  private final Tiling tiling;
  private final Supplier<Path> scratchFolder;
  private final long[] chunkShape;
  private final int chunkBytes;
  private final int width;
  private final HeldChunks held;

  private byte[] unpacked = {};
  private byte[] pieces = {};
  private byte[] uncut = {};
  private @Nullable BlockReader current;

  /** Borrows {@code array}. */
  public TileReader(ChunkedArray array, Tiling tiling, Supplier<Path> scratchFolder) {
    this.array = array;
    this.tiling = tiling;
    this.scratchFolder = scratchFolder;
    this.chunkShape = array.chunkType().shape().toLongs();
    this.chunkBytes = array.chunkType().bytes();
    this.width = tiling.dtype().bytes();
    this.held = new HeldChunks(chunkBytes);
  }

  /**
   * Ends the last block's reader, and starts on another block.
   *
   * @param sharedAs what the other tasks of this process call the block, if they read some of it
   */
  public BlockReader open(Blocks.Block block, @Nullable Object sharedAs) throws IOException {
    endBlock();
    current = new BlockReader(block, sharedAs);
    return current;
  }

  private void endBlock() throws IOException {
    held.dropBefore(Long.MAX_VALUE);
    ChunkFile file = current == null ? null : current.file;
    current = null;
    if (file != null) {
      file.close();
    }
  }

  @Override
  public void close() throws IOException {
    try (held) {
      endBlock();
    }
  }

  private static byte[] atLeast(long bytes, byte[] buffer, String what) {
    if (buffer.length >= bytes) {
      return buffer;
    }
    UnsupportedFile.requireRoom(bytes, what);
    return new byte[Math.toIntExact(bytes)];
  }

  /** Row-major elements at an offset of a buffer. */
  private record Placed(Box box, ByteBuffer bytes, int offset) {}

  private void copy(Box part, Placed from, Placed to) {
    Elements.copy(part.lengths(), width, layout(part, from), layout(part, to));
  }

  private Layout layout(Box part, Placed in) {
    return new Layout(
        in.bytes,
        in.offset + (int) in.box.number(part.first()) * width,
        Elements.strides(in.box.lengths(), width));
  }

  /** Reads one block's batches, in their order. It may pass over any. */
  public final class BlockReader {
    private final Blocks.Block block;
    private final @Nullable Object sharedAs;
    private final Box elements;
    private final Box chunks;
    private @Nullable ChunkFile file;

    /** The chunk in {@link #unpacked}. */
    private long latest = -1;

    private BlockReader(Blocks.Block block, @Nullable Object sharedAs) {
      this.block = block;
      this.sharedAs = sharedAs;
      this.elements = block.elements();
      this.chunks = elements.cells(chunkShape);
    }

    /** Returns a batch's tiles. */
    public Box tiles(long batch) {
      return block.batch(batch);
    }

    /** Writes some tiles of a batch end to end into a little-endian buffer. */
    public void read(long batch, TileList tiles, ByteBuffer target) throws IOException {
      int offset = 0;
      for (Box box : tiles.boxes()) {
        read(batch, box, target, offset);
        offset += (int) tiling.bytes(box);
      }
    }

    private void read(long batch, Box tiles, ByteBuffer target, int offset) throws IOException {
      Box box = tiling.elements(tiles);
      if (box.count() == 0) {
        return;
      }
      held.dropBefore(batch);
      if (IntStream.range(1, tiles.rank()).allMatch(axis -> tiles.length(axis) == 1)) {
        gather(batch, new Placed(box, target, offset));
        return;
      }
      uncut = atLeast(box.count() * width, uncut, "a batch");
      Placed whole = new Placed(box, Elements.wrap(uncut), 0);
      gather(batch, whole);
      int next = offset;
      for (long number = 0; number < tiles.count(); number++) {
        Box tile = tiling.elements(Box.at(tiles.place(number)));
        copy(tile, whole, new Placed(tile, target, next));
        next += (int) tile.count() * width;
      }
    }

    private void gather(long batch, Placed target) throws IOException {
      if (sharedAs != null) {
        file();
      }
      Box ofBatch = tiling.elements(block.batch(batch));
      Box needed = target.box.cells(chunkShape);
      List<long[]> busy = new ArrayList<>();
      for (long number = 0; number < needed.count(); number++) {
        long[] place = needed.place(number);
        if (file != null && file.isClaimed(chunks.number(place))) {
          busy.add(place);
        } else {
          take(place, ofBatch, target);
        }
      }
      for (long[] place : busy) {
        take(place, ofBatch, target);
      }
    }

    private void take(long[] place, Box ofBatch, Placed target) throws IOException {
      Box inBlock = elements.cell(place, chunkShape);
      Box part = inBlock.within(target.box);
      byte[] bytes = find(place, inBlock, part.count() == inBlock.count());
      copy(
          part,
          bytes == null ? readPiece(place, inBlock, inBlock.within(ofBatch)) : placed(place, bytes),
          target);
    }

    private Placed placed(long[] place, byte[] chunk) {
      return new Placed(Box.at(place).times(chunkShape), Elements.wrap(chunk), 0);
    }

    /** Returns a chunk, or null if it is in the file. */
    private byte @Nullable [] find(long[] place, Box inBlock, boolean isUsedOnce)
        throws IOException {
      long chunk = chunks.number(place);
      byte[] bytes = chunk == latest ? unpacked : held.get(chunk);
      if (bytes != null || (file != null && file.has(chunk))) {
        return bytes;
      }
      if (isUsedOnce || (sharedAs == null && chunks.count() == 1)) {
        return unpack(place);
      }
      bytes = sharedAs == null ? held.buffer() : null;
      if (bytes != null) {
        array.read(place, bytes);
        held.hold(chunk, bytes, block.lastBatchOf(inBlock));
        return bytes;
      }
      if (!file().claim(chunk)) {
        return null;
      }
      boolean isWritten = false;
      try {
        writePieces(place, inBlock, placed(place, unpack(place)));
        isWritten = true;
      } finally {
        file().release(chunk, isWritten);
      }
      return unpacked;
    }

    private byte[] unpack(long[] place) throws IOException {
      unpacked = atLeast(chunkBytes, unpacked, "a chunk");
      latest = -1;
      array.read(place, unpacked);
      latest = chunks.number(place);
      return unpacked;
    }

    private ChunkFile file() throws IOException {
      if (file == null) {
        file = new ChunkFile(sharedAs, scratchFolder.get());
      }
      return file;
    }

    private void writePieces(long[] place, Box inBlock, Placed chunk) throws IOException {
      Box batches = block.batchesOf(inBlock);
      long position = chunks.number(place) * chunkBytes;
      int filled = 0;
      for (long number = 0; number < batches.count(); number++) {
        Box piece = tiling.elements(block.tilesAt(batches.place(number))).within(inBlock);
        long bytes = piece.count() * width;
        if (filled + bytes > pieces.length) {
          file().write(position, ByteBuffer.wrap(pieces, 0, filled));
          position += filled;
          filled = 0;
          pieces = atLeast(Math.max(WRITE_BYTES, bytes), pieces, "a chunk");
        }
        copy(piece, chunk, new Placed(piece, Elements.wrap(pieces), filled));
        filled += (int) bytes;
      }
      file().write(position, ByteBuffer.wrap(pieces, 0, filled));
    }

    private Placed readPiece(long[] place, Box inBlock, Box piece) throws IOException {
      // Before a piece lie, for each axis, those that match it on the earlier axes and precede it.
      long before = 0;
      long across = 1;
      long rest = inBlock.count();
      for (int axis = 0; axis < piece.rank(); axis++) {
        rest /= inBlock.length(axis);
        before += across * (piece.start(axis) - inBlock.start(axis)) * rest;
        across *= piece.length(axis);
      }
      int bytes = (int) piece.count() * width;
      pieces = atLeast(bytes, pieces, "a chunk");
      new ChannelSource(file().channel(), chunks.count() * chunkBytes)
          .read(
              chunks.number(place) * chunkBytes + before * width,
              ByteBuffer.wrap(pieces, 0, bytes));
      return new Placed(piece, Elements.wrap(pieces), 0);
    }
  }
}
