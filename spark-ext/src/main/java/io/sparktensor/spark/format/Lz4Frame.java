package io.sparktensor.spark.format;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/**
 * Decodes one LZ4 frame, and passes over its checksums. PyArrow links its blocks, so that each may
 * copy from the 64 KiB before it, and lz4-java decodes only blocks that stand alone. So each block
 * is made to stand alone: the earlier bytes are put in front of its first literals.
 */
final class Lz4Frame extends InputStream {
  private static final LZ4SafeDecompressor BLOCKS = LZ4Factory.fastestInstance().safeDecompressor();

  private static final int MAGIC = 0x184D2204;
  private static final int VERSION_AND_DICTIONARY = 0xC1;
  private static final int VERSION_ONE = 0x40;
  private static final int INDEPENDENT = 0x20;
  private static final int BLOCK_CHECKSUMS = 0x10;
  private static final int CONTENT_SIZE = 0x08;
  private static final int HISTORY_BYTES = 1 << 16;

  /** A length of 15 in a token, or of 255 after it, goes on in the next byte. */
  private static final int TOKEN_FULL = 15;

  private static final int BYTE_FULL = 255;

  private final InputStream input;
  private final int flags;
  private final int blockBytes;

  /** Where a block starts in {@link #encoded}, which leaves room for the history and its length. */
  private final int margin;

  private final byte[] encoded;
  private final byte[] decoded;
  private int position;
  private int limit;
  private boolean ended;

  /** {@code size} is how many bytes the frame should hold. */
  Lz4Frame(InputStream input, long size) throws IOException {
    this.input = input;
    if (readInt() != MAGIC) {
      throw new IOException("it is not a frame");
    }
    byte[] descriptor = readBytes(2);
    this.flags = descriptor[0];
    int sizeClass = descriptor[1] >> 4 & 7;
    if ((flags & VERSION_AND_DICTIONARY) != VERSION_ONE || sizeClass < 4) {
      throw new IOException("its header is not one of version 1 without a dictionary");
    }
    readBytes((flags & CONTENT_SIZE) == 0 ? 1 : 1 + Long.BYTES);
    this.blockBytes = (int) Math.min(1 << (8 + 2 * sizeClass), size);
    int history = (flags & INDEPENDENT) == 0 ? (int) Math.min(HISTORY_BYTES, size) : 0;
    this.margin = history + history / BYTE_FULL + 2;
    this.encoded = new byte[margin + blockBytes + blockBytes / BYTE_FULL + 16];
    this.decoded = new byte[history + blockBytes];
  }

  @Override
  public int read() throws IOException {
    return hasBytes() ? Byte.toUnsignedInt(decoded[position++]) : -1;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (!hasBytes()) {
      return -1;
    }
    int count = Math.min(length, limit - position);
    System.arraycopy(decoded, position, target, offset, count);
    position += count;
    return count;
  }

  private boolean hasBytes() throws IOException {
    while (position == limit && !ended) {
      int header = readInt();
      ended = header == 0;
      if (!ended) {
        readBlock(header & Integer.MAX_VALUE, header < 0);
      }
    }
    return !ended;
  }

  private void readBlock(int length, boolean isStored) throws IOException {
    if (length > (isStored ? blockBytes : encoded.length - margin)) {
      throw new IOException("a block declares " + length + " bytes");
    }
    int history = Math.min(limit, decoded.length - blockBytes);
    if (isStored) {
      System.arraycopy(decoded, limit - history, decoded, 0, history);
      readFully(decoded, history, length);
      limit = history + length;
    } else {
      readFully(encoded, margin, length);
      int start = history == 0 ? margin : prepend(history, margin + length);
      limit = BLOCKS.decompress(encoded, start, margin + length - start, decoded, 0);
    }
    position = history;
    if (limit < position) {
      throw new IOException("a block is cut short");
    }
    if ((flags & BLOCK_CHECKSUMS) != 0) {
      readInt();
    }
  }

  /** Adds the last bytes decoded to the block's first literals, and returns its new start. */
  private int prepend(int history, int end) {
    int next = margin;
    int token = Byte.toUnsignedInt(encoded[next++]);
    int literals = token >> 4;
    boolean goesOn = literals == TOKEN_FULL;
    while (goesOn && next < end) {
      int more = Byte.toUnsignedInt(encoded[next++]);
      literals += more;
      goesOn = more == BYTE_FULL;
    }
    int start = next - history;
    System.arraycopy(decoded, limit - history, encoded, start, history);
    literals += history;
    if (literals >= TOKEN_FULL) {
      encoded[--start] = (byte) ((literals - TOKEN_FULL) % BYTE_FULL);
      int full = (literals - TOKEN_FULL) / BYTE_FULL;
      Arrays.fill(encoded, start - full, start, (byte) BYTE_FULL);
      start -= full;
    }
    encoded[--start] = (byte) (Math.min(literals, TOKEN_FULL) << 4 | (token & TOKEN_FULL));
    return start;
  }

  private int readInt() throws IOException {
    return ByteBuffer.wrap(readBytes(Integer.BYTES)).order(ByteOrder.LITTLE_ENDIAN).getInt();
  }

  private byte[] readBytes(int length) throws IOException {
    byte[] bytes = new byte[length];
    readFully(bytes, 0, length);
    return bytes;
  }

  private void readFully(byte[] target, int offset, int length) throws IOException {
    if (input.readNBytes(target, offset, length) < length) {
      throw new EOFException("the frame is cut short");
    }
  }
}
