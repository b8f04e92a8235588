package io.sparktensor.spark.format.write;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import io.sparktensor.gpu.memory.Scope;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import net.jpountz.lz4.LZ4FrameOutputStream;
import org.apache.arrow.flatbuf.BodyCompressionMethod;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.compression.NoCompressionCodec;
import org.apache.arrow.vector.ipc.message.ArrowBodyCompression;

/**
 * Compresses the buffers of one record batch, each into its length and a frame. Arrow's module for
 * this is not part of every Spark.
 */
final class ArrowBody implements AutoCloseable {
  private static final int PIECE_BYTES = 1 << 16;

  private final Compression compression;
  private final BufferAllocator allocator;
  private final Scope encoded = new Scope();

  ArrowBody(Compression compression, BufferAllocator allocator) {
    this.compression = compression;
    this.allocator = allocator;
  }

  ArrowBodyCompression compression() {
    byte codec =
        switch (compression) {
          case NONE -> NoCompressionCodec.COMPRESSION_TYPE;
          case LZ4 -> CompressionType.LZ4_FRAME;
          case ZSTD -> CompressionType.ZSTD;
          case DEFLATE, GZIP -> throw new IllegalStateException("Arrow has no " + compression);
        };
    return new ArrowBodyCompression(codec, BodyCompressionMethod.BUFFER);
  }

  /** Borrows {@code buffers}, and lends the result until this is closed. */
  List<ArrowBuf> encode(List<ArrowBuf> buffers) throws IOException {
    List<ArrowBuf> results = new ArrayList<>();
    for (ArrowBuf buffer : buffers) {
      boolean isKept = compression == Compression.NONE || buffer.readableBytes() == 0;
      results.add(isKept ? buffer : compress(buffer));
    }
    return results;
  }

  private ArrowBuf compress(ArrowBuf plain) throws IOException {
    GrowingBuffer target = encoded.own(new GrowingBuffer(allocator));
    target.appendLong(plain.readableBytes());
    byte[] piece = new byte[(int) Math.min(PIECE_BYTES, plain.readableBytes())];
    try (OutputStream frame = frame(target.asStream())) {
      for (long next = plain.readerIndex(); next < plain.writerIndex(); next += piece.length) {
        int count = (int) Math.min(piece.length, plain.writerIndex() - next);
        plain.getBytes(next, piece, 0, count);
        frame.write(piece, 0, count);
      }
    }
    return target.drain();
  }

  private OutputStream frame(OutputStream target) throws IOException {
    return compression == Compression.LZ4
        ? new LZ4FrameOutputStream(target, LZ4FrameOutputStream.BLOCKSIZE.SIZE_256KB)
        : new ZstdOutputStreamNoFinalizer(target, RecyclingBufferPool.INSTANCE);
  }

  @Override
  public void close() {
    encoded.close();
  }
}
