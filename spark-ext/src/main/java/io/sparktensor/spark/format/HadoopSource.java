package io.sparktensor.spark.format;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * A file of any Hadoop file system, read with few requests and few needless bytes.
 *
 * <p>A short read on its own, such as a header's, asks for a short range. A long read, or one that
 * follows others, opens a stream. A stream reads through a gap that costs less than a request, and
 * through a long one if the reader has so far come back for all that it passed over. Blocks wait in
 * memory until they have been read.
 *
 * <p>Positions and lengths of type {@code int} count blocks.
 */
public final class HadoopSource implements ByteSource {
  static final int BLOCK_BYTES = REMOTE_READ_BYTES;

  private static final int MEBIBYTE = (1 << 20) / BLOCK_BYTES;

  /** The least that a range asks for. Most headers, footers and photos fit. */
  private static final int MIN_RANGE = MEBIBYTE / 4;

  /** About what a store sends in the time that it takes to answer a request. */
  private static final int REQUEST_COST = MEBIBYTE;

  /** Enough to pass over a batch of rows and an Arrow record batch. */
  private static final int MAX_LOOKAHEAD = 32 * MEBIBYTE;

  private static final int MAX_KEPT = MAX_LOOKAHEAD + 2 * REQUEST_COST;

  /** This many blocks, read at short steps, are taken for the start of a scan. */
  private static final int SCAN_STEPS = 3;

  private final HadoopRequests requests;
  private final long size;
  private final int blockCount;

  /** The oldest comes first. */
  private final Map<Integer, Block> kept = new LinkedHashMap<>();

  /** The blocks of which the reader has asked for any byte. */
  private final BitSet used = new BitSet();

  /** The last block to be read whole. It is still kept, since parsers step back a little. */
  private int finished = -1;

  /** From the first stream's start to the first gap that the reader has not come back for. */
  private int scanStart = Integer.MAX_VALUE;

  private int scanEnd = Integer.MAX_VALUE;

  private static final class Block {
    final ByteBuffer bytes;
    long unread;

    Block(byte[] bytes, int offset) {
      this.bytes =
          ByteBuffer.wrap(bytes).slice(offset, Math.min(BLOCK_BYTES, bytes.length - offset));
      this.unread = this.bytes.limit();
    }
  }

  /** Sends no request yet. {@code size} is what the file was listed with. */
  public HadoopSource(FileSystem system, Path path, long size) {
    this.requests = new HadoopRequests(system, path, size);
    this.size = size;
    this.blockCount = blocksIn(size);
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public long shortestRead() {
    return BLOCK_BYTES;
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    long end = position + target.remaining();
    Objects.checkFromToIndex(position, end, size);
    while (target.hasRemaining()) {
      long next = end - target.remaining();
      int index = (int) (next / BLOCK_BYTES);
      if (!kept.containsKey(index)) {
        try {
          fetch(index, blocksIn(end));
        } catch (EOFException e) {
          throw new TensorException(
              "the file ends before the %s bytes that it was listed with".formatted(size), e);
        }
      }
      copy(index, (int) (next % BLOCK_BYTES), target);
    }
  }

  private void copy(int index, int offset, ByteBuffer target) {
    Block block = Objects.requireNonNull(kept.get(index));
    int count = Math.min(target.remaining(), block.bytes.limit() - offset);
    target.put(block.bytes.slice(offset, count));
    used.set(index);
    block.unread -= count;
    if (block.unread <= 0 && index != finished) {
      kept.remove(finished);
      finished = index;
    }
  }

  /** Gets block {@code first} of a read that ends before block {@code end}. */
  private void fetch(int first, int end) throws IOException {
    int longestGap = first <= lookaheadEnd() ? MAX_LOOKAHEAD : REQUEST_COST;
    FSDataInputStream stream = requests.streamBetween(startOf(first - longestGap), startOf(first));
    if (stream == null && end - first < REQUEST_COST && !continuesScan(first)) {
      fetchRange(first, end);
      return;
    }
    if (stream == null) {
      stream = requests.stream(startOf(first));
      if (first < scanStart) {
        scanStart = first;
        scanEnd = first;
      }
    }
    int next = blocksIn(stream.getPos());
    // A read that failed may have left the stream within a block.
    stream.seek(startOf(next));
    for (int index = next; index <= first; index++) {
      byte[] bytes = new byte[(int) (startOf(index + 1) - startOf(index))];
      stream.readFully(bytes);
      keep(index, new Block(bytes, 0));
    }
  }

  private void fetchRange(int first, int end) throws IOException {
    // A footer is read from its end.
    int start = Math.max(0, Math.min(first, blockCount - MIN_RANGE));
    int length = (int) (startOf(Math.max(end, start + MIN_RANGE)) - startOf(start));
    byte[] bytes = requests.range(startOf(start), length);
    for (int offset = 0; offset < length; offset += BLOCK_BYTES) {
      keep(start + offset / BLOCK_BYTES, new Block(bytes, offset));
    }
  }

  private boolean continuesScan(int index) {
    return used.get(Math.max(0, index - SCAN_STEPS * REQUEST_COST), index).cardinality()
        >= SCAN_STEPS;
  }

  /** The longer the scan has left nothing out, the further ahead it is trusted to leave none. */
  private long lookaheadEnd() {
    if (scanStart >= blockCount) {
      return -1;
    }
    int next = used.nextSetBit(scanEnd);
    while (next >= 0 && next - scanEnd <= REQUEST_COST) {
      scanEnd = used.nextClearBit(next);
      next = used.nextSetBit(scanEnd);
    }
    return scanEnd + Math.min(MAX_LOOKAHEAD, 3L * (scanEnd - scanStart));
  }

  private void keep(int index, Block block) {
    if (kept.size() == MAX_KEPT) {
      kept.remove(kept.keySet().iterator().next());
    }
    kept.putIfAbsent(index, block);
  }

  private long startOf(int index) {
    return Math.min((long) index * BLOCK_BYTES, size);
  }

  private static int blocksIn(long bytes) {
    return Math.toIntExact((bytes + BLOCK_BYTES - 1) / BLOCK_BYTES);
  }

  @Override
  public void close() {
    kept.clear();
    requests.close();
  }
}
