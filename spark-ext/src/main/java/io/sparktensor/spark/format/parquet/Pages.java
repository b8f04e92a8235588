package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.ByteSource;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.spark.SparkException;
import org.xerial.snappy.Snappy;

/** The pages of one column chunk, read and decompressed one at a time. */
final class Pages {
  /** Lets a decoder load a long at any position of a page. */
  static final int PADDING = Long.BYTES;

  /** {@code bytes} is little-endian and padded beyond its limit. */
  record Page(PageHeader header, ByteBuffer bytes) {}

  private final ColumnChunkMetaData chunk;
  private final CompressionCodecFactory codecs;
  private final InputStream stream;
  private byte[] stored = new byte[0];
  private byte[] plain = new byte[0];

  Pages(ByteSource file, ColumnChunkMetaData chunk, CompressionCodecFactory codecs) {
    this.chunk = chunk;
    this.codecs = codecs;
    this.stream = SourceStream.buffered(file, chunk.getStartingPos(), chunk.getTotalSize());
  }

  /** A dictionary's bytes are the caller's; those of other pages are good until the next call. */
  Page next() throws IOException {
    PageHeader header = Util.readPageHeader(stream);
    int storedSize = size(header.getCompressed_page_size(), chunk.getTotalSize());
    int plainSize = size(header.getUncompressed_page_size(), chunk.getTotalUncompressedSize());
    DataPageHeaderV2 second = header.getData_page_header_v2();
    boolean compressed =
        chunk.getCodec() != CompressionCodecName.UNCOMPRESSED
            && (second == null || second.isIs_compressed());
    requireHeap((long) storedSize + (compressed ? plainSize : 0));
    stored = room(stored, storedSize);
    if (stream.readNBytes(stored, 0, storedSize) < storedSize) {
      throw new TensorException("a page of " + storedSize + " bytes passes the column's end");
    }
    verify(header, storedSize);
    ByteBuffer bytes = ByteBuffer.wrap(stored, 0, storedSize);
    if (compressed) {
      int levels =
          second == null
              ? 0
              : second.getRepetition_levels_byte_length()
                  + second.getDefinition_levels_byte_length();
      decompress(size(levels, Math.min(storedSize, plainSize)), storedSize, plainSize);
      bytes = ByteBuffer.wrap(plain, 0, plainSize);
    }
    if (header.getType() == PageType.DICTIONARY_PAGE) {
      stored = new byte[0];
      plain = stored;
    }
    return new Page(header, bytes.order(ByteOrder.LITTLE_ENDIAN));
  }

  private static int size(int claimed, long limit) {
    if (claimed < 0 || claimed > Math.min(limit, TensorType.MAX_BYTES)) {
      throw new TensorException(
          "a page claims %s bytes, where at most %s fit".formatted(claimed, limit));
    }
    return claimed;
  }

  private void requireHeap(long bytes) {
    long heap = Runtime.getRuntime().maxMemory();
    if (bytes > heap) {
      TensorException cause =
          new TensorException(
              ("a page of column %s needs %s bytes, but the heap has %s; give the executors more,"
                      + " or write smaller pages (in PyArrow, write_batch_size=1)")
                  .formatted(chunk.getPath().toDotString(), bytes, heap));
      // ignoreCorruptFiles swallows any unchecked exception, and this is not damage.
      throw ExceptionUtils.asRuntimeException(new SparkException(cause.getMessage(), cause));
    }
  }

  private static byte[] room(byte[] buffer, int size) {
    return buffer.length >= size + PADDING ? buffer : new byte[size + PADDING];
  }

  private void verify(PageHeader header, int size) {
    if (header.isSetCrc()) {
      CRC32 checksum = new CRC32();
      checksum.update(stored, 0, size);
      if ((int) checksum.getValue() != header.getCrc()) {
        throw new TensorException("a page does not match its checksum");
      }
    }
  }

  /** The first {@code levels} bytes are stored as they are. */
  private void decompress(int levels, int storedSize, int plainSize) throws IOException {
    int from = storedSize - levels;
    int to = plainSize - levels;
    // parquet-mr's Snappy codec copies a page twice more, and trusts the length within it.
    boolean snappy = chunk.getCodec() == CompressionCodecName.SNAPPY;
    if (snappy && to > 0 && Snappy.uncompressedLength(stored, levels, from) != to) {
      throw new TensorException("a page does not expand to its " + plainSize + " bytes");
    }
    plain = room(plain, plainSize);
    System.arraycopy(stored, 0, plain, 0, levels);
    if (to == 0) {
      return;
    }
    if (snappy) {
      Snappy.uncompress(stored, levels, from, plain, levels);
    } else {
      codecs
          .getDecompressor(chunk.getCodec())
          .decompress(BytesInput.from(stored, levels, from), to)
          .toInputStream()
          .slice(to)
          .get(plain, levels, to);
    }
  }
}
