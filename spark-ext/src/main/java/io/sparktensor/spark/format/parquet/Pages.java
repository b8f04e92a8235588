package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.brotli.dec.BrotliInputStream;
import org.xerial.snappy.Snappy;

/** The pages of one column chunk, read and decompressed one at a time. */
final class Pages {
  /** No collector has room for much more, in arrays that must each lie in one piece. */
  private static final double HEAP_SHARE = 0.6;

  /** A page may expand this much even if the footer's total, which few readers use, is too low. */
  private static final long ORDINARY_RATIO = 1 << 10;

  private final ColumnDescriptor column;
  private final ColumnChunkMetaData chunk;
  private final CompressionCodecFactory codecs;
  private final InputStream stream;
  private byte[] stored = new byte[0];
  private byte[] plain = new byte[0];
  private long entriesLeft;

  /** {@code stream} holds the chunk's bytes. */
  Pages(
      ColumnDescriptor column,
      ColumnChunkMetaData chunk,
      InputStream stream,
      CompressionCodecFactory codecs) {
    this.column = column;
    this.chunk = chunk;
    this.codecs = codecs;
    this.stream = stream;
    this.entriesLeft = chunk.getValueCount();
  }

  ColumnDescriptor column() {
    return column;
  }

  ColumnChunkMetaData chunk() {
    return chunk;
  }

  boolean hasNext() {
    return entriesLeft > 0;
  }

  /** A dictionary's bytes are the caller's; those of other pages are good until the next call. */
  Page next() throws IOException {
    PageHeader header;
    ByteBuffer bytes;
    do {
      header = Util.readPageHeader(stream);
      bytes = read(header).order(ByteOrder.LITTLE_ENDIAN);
    } while (header.getType() == PageType.INDEX_PAGE);
    if (header.getType() == PageType.DICTIONARY_PAGE) {
      stored = new byte[0];
      plain = stored;
      ByteBuffer none = take(bytes, 0);
      int size = header.getDictionary_page_header().getNum_values();
      if (size < 0 || size > bytes.remaining() / ChunkValues.width(column.getPrimitiveType())) {
        throw new TensorException(
            "a dictionary of %s bytes claims %s values".formatted(bytes.remaining(), size));
      }
      return new Page(/* isDictionary= */ true, size, none, none, Encoding.PLAIN, bytes);
    }
    if (header.getType() == PageType.DATA_PAGE) {
      DataPageHeader first = header.getData_page_header();
      return dataPage(
          first.getNum_values(),
          prefixed(bytes, column.getMaxRepetitionLevel(), first.getRepetition_level_encoding()),
          prefixed(bytes, column.getMaxDefinitionLevel(), first.getDefinition_level_encoding()),
          Encoding.valueOf(first.getEncoding().name()),
          bytes);
    }
    DataPageHeaderV2 second = header.getData_page_header_v2();
    return dataPage(
        second.getNum_values(),
        take(bytes, second.getRepetition_levels_byte_length()),
        take(bytes, second.getDefinition_levels_byte_length()),
        Encoding.valueOf(second.getEncoding().name()),
        bytes);
  }

  private Page dataPage(
      int count,
      ByteBuffer repetitions,
      ByteBuffer definitions,
      Encoding encoding,
      ByteBuffer values) {
    if (count < 0 || count > entriesLeft) {
      throw new TensorException(
          "a page claims %s values, but the footer leaves %s".formatted(count, entriesLeft));
    }
    entriesLeft -= count;
    boolean split = encoding == Encoding.BYTE_STREAM_SPLIT;
    return new Page(
        /* isDictionary= */ false,
        count,
        repetitions,
        definitions,
        split ? Encoding.PLAIN : encoding,
        split ? joinStreams(values) : values);
  }

  /** Spark's reader lacks this encoding, and parquet-mr before 1.14 has it only for two types. */
  private ByteBuffer joinStreams(ByteBuffer streams) {
    int size = streams.remaining();
    int width = ChunkValues.width(column.getPrimitiveType());
    if (size % width != 0) {
      throw new TensorException("%s bytes are not %s equal streams".formatted(size, width));
    }
    requireHeap((long) stored.length + plain.length + size);
    byte[] split = streams.array();
    byte[] joined = new byte[size + Page.PADDING];
    int from = streams.arrayOffset() + streams.position();
    for (int part = 0; part < width; part++) {
      for (int to = part; to < size; to += width) {
        joined[to] = split[from++];
      }
    }
    return ByteBuffer.wrap(joined, 0, size).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static ByteBuffer prefixed(
      ByteBuffer bytes, int highest, org.apache.parquet.format.Encoding encoding) {
    if (highest > 0 && encoding != org.apache.parquet.format.Encoding.RLE) {
      throw new TensorException("a page's levels are encoded as " + encoding + ", not RLE");
    }
    return take(bytes, highest == 0 ? 0 : bytes.getInt());
  }

  private static ByteBuffer take(ByteBuffer bytes, int length) {
    ByteBuffer part = bytes.duplicate();
    return part.limit(
        bytes.position(bytes.position() + size(length, bytes.remaining())).position());
  }

  private ByteBuffer read(PageHeader header) throws IOException {
    int storedSize = size(header.getCompressed_page_size(), chunk.getTotalSize());
    int plainSize =
        size(
            header.getUncompressed_page_size(),
            Math.max(chunk.getTotalUncompressedSize(), ORDINARY_RATIO * storedSize));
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
    if (!compressed) {
      return ByteBuffer.wrap(stored, 0, storedSize);
    }
    int levels =
        second == null
            ? 0
            : second.getRepetition_levels_byte_length() + second.getDefinition_levels_byte_length();
    decompress(size(levels, Math.min(storedSize, plainSize)), storedSize, plainSize);
    return ByteBuffer.wrap(plain, 0, plainSize);
  }

  private static int size(int claimed, long limit) {
    if (claimed < 0 || claimed > Math.min(limit, TensorType.MAX_BYTES)) {
      throw new TensorException(
          "a page claims %s bytes, where at most %s fit".formatted(claimed, limit));
    }
    return claimed;
  }

  /** A page holds many values, so it may be larger than any of them may. */
  private static void requireHeap(long bytes) {
    long heap = Runtime.getRuntime().maxMemory();
    if (bytes > heap * HEAP_SHARE) {
      throw UnsupportedFile.of(
          ("reading a page takes %s MiB, but the heap has %s MiB; raise spark.executor.memory (in"
                  + " local mode, spark.driver.memory), or write smaller pages (in PyArrow,"
                  + " write_batch_size=1)")
              .formatted(bytes >> 20, heap >> 20));
    }
  }

  private static byte[] room(byte[] buffer, int size) {
    return buffer.length >= size + Page.PADDING ? buffer : new byte[size + Page.PADDING];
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
    CompressionCodecName codec = chunk.getCodec();
    // parquet-mr's Snappy codec copies a page twice more, and trusts the length within it.
    boolean snappy = codec == CompressionCodecName.SNAPPY;
    if (snappy && to > 0 && Snappy.uncompressedLength(stored, levels, from) != to) {
      throw wrongSize(plainSize);
    }
    if (!snappy && codec != CompressionCodecName.BROTLI) {
      // The other codecs make a copy of their own.
      requireHeap((long) storedSize + plainSize + to);
    }
    plain = room(plain, plainSize);
    System.arraycopy(stored, 0, plain, 0, levels);
    if (to == 0) {
      return;
    }
    if (snappy) {
      Snappy.uncompress(stored, levels, from, plain, levels);
    } else if (codec == CompressionCodecName.BROTLI) {
      try (InputStream brotli =
          new BrotliInputStream(new ByteArrayInputStream(stored, levels, from))) {
        if (brotli.readNBytes(plain, levels, to) != to || brotli.read() >= 0) {
          throw wrongSize(plainSize);
        }
      }
    } else {
      codecs
          .getDecompressor(codec)
          .decompress(BytesInput.from(stored, levels, from), to)
          .toInputStream()
          .slice(to)
          .get(plain, levels, to);
    }
  }

  private static TensorException wrongSize(int plainSize) {
    return new TensorException("a page does not expand to its " + plainSize + " bytes");
  }
}
