package io.sparktensor.spark.exec;

import io.sparktensor.gpu.runtime.DeviceSearch;
import io.sparktensor.gpu.search.Criteria;
import io.sparktensor.gpu.search.Matches;
import io.sparktensor.gpu.search.Search;
import io.sparktensor.gpu.search.Vectors;
import io.sparktensor.gpu.search.VectorsBuilder;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.ByteArrays;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.Turns;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.commons.collections4.iterators.PeekingIterator;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.DataTypes;
import scala.Tuple2;

/**
 * The Spark jobs of one search. Each side is computed once. A small stored side is broadcast.
 * Otherwise both are stored on the executors; each task streams a share of the stored vectors past
 * a partition's queries; the candidates are merged; and the rows of the best are fetched.
 */
record NearestRun(
    Criteria criteria,
    NearestSide queries,
    NearestSide stored,
    TaskSettings settings,
    OperatorMetrics metrics)
    implements Serializable {
  /** A match, with the bytes of both rows. */
  private record Pair(ByteBuffer query, ByteBuffer match, double merit, int rank) {}

  /** The query's place and tie, the merit, and the rank. */
  private static final int PAYLOAD_BYTES = 3 * Long.BYTES + Integer.BYTES;

  /** {@code queryRows} is told whether rows must keep their places. */
  JavaRDD<InternalRow> run(
      Function<Boolean, JavaRDD<InternalRow>> queryRows,
      JavaRDD<InternalRow> storedRows,
      long broadcastBytes) {
    JavaRDD<byte[]> storedParts = storedOnce(stored.blocks(storedRows, NearestSide.BLOCK_BYTES));
    long bytes = storedParts.map(part -> (long) part.length).fold(0L, Long::sum);
    JavaRDD<Pair> pairs;
    if (bytes <= broadcastBytes) {
      List<byte[][]> blocks = blocks(storedParts).collect();
      storedParts.unpersist(false);
      pairs = broadcasting(queries.blocks(queryRows.apply(false), NearestSide.BLOCK_BYTES), blocks);
    } else {
      // The candidates of a block of queries are one record of a shuffle.
      JavaRDD<byte[]> queryParts =
          storedOnce(queries.blocks(queryRows.apply(true), RowFetch.RECORD_BYTES));
      pairs = streaming(blocks(queryParts), blocks(storedParts));
    }
    return pairs.mapPartitions(this::rows);
  }

  /** Keeps the two arrays of each block, one after the other. */
  private static JavaRDD<byte[]> storedOnce(JavaRDD<byte[][]> blocks) {
    return ByteArrays.stored(blocks.flatMap(block -> Arrays.asList(block).iterator()));
  }

  private static JavaRDD<byte[][]> blocks(JavaRDD<byte[]> parts) {
    return parts.mapPartitions(
        own ->
            Turns.of(
                own, () -> List.<byte[][]>of(new byte[][] {own.next(), own.next()}).iterator()));
  }

  private JavaRDD<Pair> broadcasting(JavaRDD<byte[][]> queryBlocks, List<byte[][]> blocks) {
    JavaSparkContext spark = JavaSparkContext.fromSparkContext(queryBlocks.context());
    Broadcast<byte[][]> vectors =
        spark.broadcast(
            IteratorUtils.toList(
                    joined(
                        blocks.stream().map(block -> block[0]).iterator(),
                        0,
                        NearestSide.BLOCK_BYTES))
                .toArray(byte[][]::new));
    Broadcast<byte[][]> rows =
        spark.broadcast(blocks.stream().map(block -> block[1]).toArray(byte[][]::new));
    long[] numbers = blocks.stream().mapToLong(block -> RowBlock.of(block).number()).toArray();
    return queryBlocks.flatMap(
        bytes -> {
          RowBlock block = RowBlock.of(bytes);
          Matches matches =
              search(block.vectors(), Arrays.asList(vectors.value()).iterator(), true);
          return forEachMatch(
              matches,
              block.vectors().count(),
              (query, match, rank) -> {
                byte[] own =
                    rows.value()[Arrays.binarySearch(numbers, RowBlock.blockOf(match.place()))];
                return new Pair(
                    RowBlock.row(bytes[1], query),
                    RowBlock.row(own, RowBlock.rowOf(match.place())),
                    match.merit(),
                    rank);
              });
        });
  }

  private JavaRDD<Pair> streaming(JavaRDD<byte[][]> queryBlocks, JavaRDD<byte[][]> storedBlocks) {
    // Several tasks read each partition, and would each compute it.
    queryBlocks.count();
    int wanted = queryBlocks.context().defaultParallelism();
    int shares =
        Math.min(
            (wanted - 1) / Math.max(queryBlocks.getNumPartitions(), 1) + 1,
            storedBlocks.getNumPartitions());
    JavaRDD<byte[]> groups =
        queryBlocks
            .map(block -> block[0])
            .mapPartitions(
                own ->
                    joined(
                        own,
                        criteria.k(),
                        DeviceSearch.queryBytes(
                            TaskError.around(settings::context), tasksInJvm())));
    JavaRDD<Candidates> candidates =
        groups
            .cartesian(vectorsOf(storedBlocks).coalesce(shares))
            .mapPartitions(this::searchEachGroup);
    if (shares > 1) {
      candidates =
          RowFetch.toBlocks(
                  candidates.mapToPair(some -> new Tuple2<>(some.block(), some.bytes())),
                  queryBlocks)
              .mapPartitions(this::merge);
    }
    JavaRDD<RowFetch.Note> withMatches =
        RowFetch.fetch(candidates.flatMap(NearestRun::notes), storedBlocks)
            .map(
                fetched -> {
                  ByteBuffer payload = fetched.payload();
                  long place = payload.getLong();
                  long tie = payload.getLong();
                  return new RowFetch.Note(
                      place,
                      tie,
                      ByteBuffer.allocate(payload.remaining() + fetched.row().remaining())
                          .put(payload)
                          .put(fetched.row())
                          .flip());
                });
    return RowFetch.fetch(withMatches, queryBlocks)
        .map(
            fetched -> {
              double merit = fetched.payload().getDouble();
              int rank = fetched.payload().getInt();
              return new Pair(fetched.row(), fetched.payload(), merit, rank);
            });
  }

  /** The vectors are read again and again, so wide rows are not left between them. */
  private JavaRDD<byte[]> vectorsOf(JavaRDD<byte[][]> blocks) {
    JavaRDD<byte[]> vectors = blocks.map(block -> block[0]);
    if (!stored.isWide()) {
      return vectors;
    }
    JavaRDD<byte[]> alone =
        ByteArrays.stored(vectors.mapPartitions(own -> joined(own, 0, NearestSide.BLOCK_BYTES)));
    alone.count();
    return alone;
  }

  private Iterator<byte[]> joined(Iterator<byte[]> blocks, int matches, long bytes) {
    Iterator<Vectors> joined =
        VectorsBuilder.join(
            IteratorUtils.transformedIterator(blocks, Vectors::new),
            criteria.measure(),
            matches,
            bytes);
    return TaskError.aroundEach(
        () -> Turns.of(joined, () -> List.of(joined.next().bytes()).iterator()));
  }

  private static int tasksInJvm() {
    return SparkEnv.get()
        .conf()
        .getInt("spark.executor.cores", Runtime.getRuntime().availableProcessors());
  }

  /** A cartesian product gives the same group of queries with each stored block in turn. */
  private Iterator<Candidates> searchEachGroup(Iterator<Tuple2<byte[], byte[]>> product) {
    PeekingIterator<Tuple2<byte[], byte[]>> pairs = new PeekingIterator<>(product);
    return Turns.of(
        pairs,
        () -> {
          byte[] group = pairs.peek()._1();
          Iterator<byte[]> blocks =
              Stream.generate(pairs::peek)
                  .takeWhile(pair -> pair != null && pair._1() == group)
                  .map(pair -> pairs.next()._2())
                  .iterator();
          Vectors own = new Vectors(group);
          return Candidates.of(own, search(own, blocks, false)).iterator();
        });
  }

  private Matches search(Vectors own, Iterator<byte[]> blocks, boolean recurring) {
    try (Search search = DeviceSearch.start(settings.context(), criteria, own, metrics)) {
      while (blocks.hasNext()) {
        TaskContext.get().killTaskIfInterrupted();
        search.offer(new Vectors(blocks.next()), recurring);
      }
      return search.finish();
    } catch (TensorException e) {
      throw new TaskError(e.in(NearestExec.NAME));
    }
  }

  private Iterator<Candidates> merge(Iterator<Tuple2<Long, byte[]>> sorted) {
    PeekingIterator<Candidates> all =
        new PeekingIterator<>(
            IteratorUtils.transformedIterator(
                sorted, some -> Candidates.of(some._1(), some._2(), criteria.k())));
    return Turns.of(
        all,
        () -> {
          Candidates merged = all.next();
          while (all.hasNext() && all.peek().block() == merged.block()) {
            merged.addAll(all.next());
          }
          return List.of(merged).iterator();
        });
  }

  private static Iterator<RowFetch.Note> notes(Candidates best) {
    return forEachMatch(
        best.matches(),
        best.ties().length,
        (query, match, rank) ->
            new RowFetch.Note(
                match.place(),
                match.tie(),
                ByteBuffer.allocate(PAYLOAD_BYTES)
                    .putLong(RowBlock.place(best.block(), query))
                    .putLong(best.ties()[query])
                    .putDouble(match.merit())
                    .putInt(rank)
                    .flip()));
  }

  private interface OfMatch<T> {
    T apply(int query, Matches.Match match, int rank);
  }

  private static <T> Iterator<T> forEachMatch(Matches matches, int count, OfMatch<T> make) {
    Iterator<Integer> numbers = IntStream.range(0, count).iterator();
    return Turns.of(
        numbers,
        () -> {
          int query = numbers.next();
          List<Matches.Match> ranked = matches.ranked(query);
          return IntStream.range(0, ranked.size())
              .mapToObj(at -> make.apply(query, ranked.get(at), at + 1))
              .iterator();
        });
  }

  private Iterator<InternalRow> rows(Iterator<Pair> pairs) {
    List<Expression> columns = new ArrayList<>();
    Stream.of(
            queries.kept().stream().map(Expression::dataType),
            stored.kept().stream().map(Expression::dataType),
            Stream.of(DataTypes.DoubleType, DataTypes.IntegerType))
        .flatMap(types -> types)
        .forEach(type -> columns.add(new BoundReference(columns.size(), type, true)));
    UnsafeProjection projection = UnsafeProjection.create(Scala.seq(columns));
    return IteratorUtils.transformedIterator(
        pairs,
        pair -> {
          metrics.addOutputRows(1);
          InternalRow results =
              new GenericInternalRow(
                  new Object[] {criteria.measure().convert(pair.merit()), pair.rank()});
          return projection.apply(
              new JoinedRow(
                  new JoinedRow(queries.row(pair.query()), stored.row(pair.match())), results));
        });
  }
}
