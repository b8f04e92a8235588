package io.sparktensor.spark.format.arrow;

import com.google.flatbuffers.Table;
import org.apache.arrow.flatbuf.MessageHeader;

/**
 * A record batch's {@code variadicBufferCounts}, which the Arrow library of Spark 3.5 cannot read.
 * To be used under {@link IpcMetadata#parse}.
 */
final class ViewCounts extends Table {
  // Places in the vtables of DictionaryBatch and RecordBatch.
  private static final int DATA = 6;
  private static final int COUNTS = 12;

  private ViewCounts() {}

  /** Returns how many data buffers a batch's nth array of views has, or -1 if it does not say. */
  static long of(IpcMessage message, int view) {
    ViewCounts batch = new ViewCounts();
    message.header().header(batch);
    if (message.header().headerType() == MessageHeader.DictionaryBatch) {
      batch.__reset(batch.__indirect(batch.bb_pos + batch.__offset(DATA)), batch.bb);
    }
    int counts = batch.__offset(COUNTS);
    return counts == 0 || view >= batch.__vector_len(counts)
        ? -1
        : batch.bb.getLong(batch.__vector(counts) + view * Long.BYTES);
  }
}
