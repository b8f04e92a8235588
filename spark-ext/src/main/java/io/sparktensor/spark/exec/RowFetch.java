package io.sparktensor.spark.exec;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.ByteArrays;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.Turns;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/** Sends notes to the rows at their places, so that those rows are not shuffled themselves. */
final class RowFetch {
  /** Bytes for the row that has this place and this tie. */
  record Note(long place, long tie, ByteBuffer payload) {}

  /** A note's payload, beside its row. */
  record Fetched(ByteBuffer row, ByteBuffer payload) {}

  /**
   * About the most that a shuffled record holds. Spark's sort weighs its memory only at every 32nd
   * record, and keeps one of each file that it merges.
   */
  static final long RECORD_BYTES = 1 << 20;

  private static final int NOTE_BYTES = 2 * Long.BYTES + Integer.BYTES;

  private static final class ByBlock extends Partitioner {
    private static final long serialVersionUID = 1L;

    private final int partitions;

    ByBlock(int partitions) {
      this.partitions = partitions;
    }

    @Override
    public int numPartitions() {
      return partitions;
    }

    @Override
    public int getPartition(Object block) {
      return RowBlock.partitionOf((Long) block);
    }
  }

  private RowFetch() {}

  /** Brings each value to the partition of its block, in the order of the blocks. */
  static JavaPairRDD<Long, byte[]> toBlocks(
      JavaPairRDD<Long, byte[]> values, JavaRDD<byte[][]> blocks) {
    return ByteArrays.toShuffle(values)
        .repartitionAndSortWithinPartitions(new ByBlock(blocks.getNumPartitions()));
  }

  static JavaRDD<Fetched> fetch(JavaRDD<Note> notes, JavaRDD<byte[][]> blocks) {
    JavaPairRDD<Long, byte[]> bundles =
        notes.mapPartitionsToPair(own -> Turns.of(own, () -> bundle(own)));
    return blocks.zipPartitions(
        toBlocks(bundles, blocks),
        (own, sorted) -> {
          RowBlock[] current = {null};
          return Turns.of(
              sorted,
              () -> {
                Tuple2<Long, byte[]> bundle = sorted.next();
                while (current[0] == null || current[0].number() < bundle._1()) {
                  require(own.hasNext());
                  current[0] = RowBlock.of(own.next());
                }
                return open(ByteBuffer.wrap(bundle._2()), current[0]);
              });
        });
  }

  /** Takes about a record's worth of notes, and joins those for the same block. */
  private static Iterator<Tuple2<Long, byte[]>> bundle(Iterator<Note> notes) {
    Map<Long, List<Note>> byBlock = new HashMap<>();
    for (long bytes = 0; bytes < RECORD_BYTES && notes.hasNext(); ) {
      Note note = notes.next();
      byBlock.computeIfAbsent(RowBlock.blockOf(note.place()), any -> new ArrayList<>()).add(note);
      bytes += NOTE_BYTES + note.payload().remaining();
    }
    return byBlock.entrySet().stream()
        .map(
            block -> {
              ByteBuffer bundle =
                  ByteBuffer.allocate(
                      block.getValue().stream()
                          .mapToInt(note -> NOTE_BYTES + note.payload().remaining())
                          .sum());
              block
                  .getValue()
                  .forEach(
                      note ->
                          bundle
                              .putLong(note.place())
                              .putLong(note.tie())
                              .putInt(note.payload().remaining())
                              .put(note.payload()));
              return new Tuple2<>(block.getKey(), bundle.array());
            })
        .iterator();
  }

  private static Iterator<Fetched> open(ByteBuffer bundle, RowBlock block) {
    List<Fetched> fetched = new ArrayList<>();
    while (bundle.hasRemaining()) {
      int row = RowBlock.rowOf(bundle.getLong());
      require(
          row < block.vectors().count() && block.vectors().label(row).tie() == bundle.getLong());
      int bytes = bundle.getInt();
      fetched.add(
          new Fetched(RowBlock.row(block.rows(), row), bundle.slice(bundle.position(), bytes)));
      bundle.position(bundle.position() + bytes);
    }
    return fetched.iterator();
  }

  static void require(boolean sameRows) {
    if (!sameRows) {
      throw new TaskError(
          new TensorException(
                  "a partition was lost, and had other rows when it was computed again; write that side to a table first, or checkpoint it")
              .in(NearestExec.NAME));
    }
  }
}
