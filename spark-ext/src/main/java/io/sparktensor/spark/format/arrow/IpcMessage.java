package io.sparktensor.spark.format.arrow;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.arrow.flatbuf.DictionaryBatch;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.Schema;
import org.jspecify.annotations.Nullable;

/** An IPC message that lies within its file: a header, then a body up to {@code end}. */
public record IpcMessage(
    long start, long bodyStart, long end, org.apache.arrow.flatbuf.Message header) {
  static final int CONTINUATION = -1;

  /** Returns null at the mark that ends a stream. */
  static @Nullable IpcMessage read(ByteSource file, long start) throws IOException {
    ByteBuffer prefix = IpcMetadata.read(file, start, 2 * Integer.BYTES, file.size());
    int first = prefix.getInt();
    // Before Arrow 0.15 the length came first.
    int length = first == CONTINUATION ? prefix.getInt() : first;
    if (length == 0) {
      return null;
    }
    long headerStart = start + prefix.position();
    ByteBuffer bytes = IpcMetadata.read(file, headerStart, length, file.size());
    long bodyStart = headerStart + length;
    return IpcMetadata.parse(
        () -> {
          var header = org.apache.arrow.flatbuf.Message.getRootAsMessage(bytes);
          long body = header.bodyLength();
          if (body < 0 || body > file.size() - bodyStart) {
            throw new TensorException(
                "the message at byte %s declares %s bytes, but %s follow; is the file cut short?"
                    .formatted(start, body, file.size() - bodyStart));
          }
          return new IpcMessage(start, bodyStart, bodyStart + body, header);
        });
  }

  boolean isDictionary() {
    return IpcMetadata.parse(() -> header.headerType() == MessageHeader.DictionaryBatch);
  }

  /** To be called under {@link IpcMetadata#parse}. */
  Schema schema() {
    require(MessageHeader.Schema, "schema");
    return (Schema) header.header(new Schema());
  }

  /** To be called under {@link IpcMetadata#parse}. */
  DictionaryBatch dictionary() {
    require(MessageHeader.DictionaryBatch, "dictionary");
    return (DictionaryBatch) header.header(new DictionaryBatch());
  }

  /** To be called under {@link IpcMetadata#parse}. */
  org.apache.arrow.flatbuf.RecordBatch recordBatch() {
    require(MessageHeader.RecordBatch, "record batch");
    var batch = new org.apache.arrow.flatbuf.RecordBatch();
    return (org.apache.arrow.flatbuf.RecordBatch) header.header(batch);
  }

  private void require(byte kind, String name) {
    if (header.headerType() != kind) {
      throw new TensorException("the message at byte %s is not a %s".formatted(start, name));
    }
  }
}
