package io.sparktensor.spark.exec;

import io.sparktensor.gpu.search.Matches;
import io.sparktensor.gpu.search.Vectors;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The matches that one block's queries have among some of the stored vectors. */
@SuppressWarnings("ArrayRecordComponent") // never compared
record Candidates(long block, long[] ties, Matches matches) {
  /** Splits a search's matches by the blocks of its queries. */
  static List<Candidates> of(Vectors queries, Matches matches) {
    List<Candidates> all = new ArrayList<>();
    for (int from = 0, to = 1; to <= queries.count(); to++) {
      if (to == queries.count() || RowBlock.rowOf(queries.label(to).place()) == 0) {
        long[] ties =
            IntStream.range(from, to).mapToLong(query -> queries.label(query).tie()).toArray();
        all.add(
            new Candidates(
                RowBlock.blockOf(queries.label(from).place()), ties, matches.slice(from, to)));
        from = to;
      }
    }
    return all;
  }

  static Candidates of(long block, byte[] bytes, int k) {
    LongBuffer words = ByteBuffer.wrap(bytes).asLongBuffer();
    long[] ties = new long[(int) words.get()];
    long[] matches = new long[words.get(ties).remaining()];
    words.get(matches);
    return new Candidates(block, ties, new Matches(k, matches));
  }

  byte[] bytes() {
    ByteBuffer bytes = ByteBuffer.allocate((1 + ties.length + matches.words().length) * Long.BYTES);
    bytes.asLongBuffer().put(ties.length).put(ties).put(matches.words());
    return bytes.array();
  }

  void addAll(Candidates other) {
    RowFetch.require(Arrays.equals(ties, other.ties));
    matches.addAll(other.matches);
  }
}
