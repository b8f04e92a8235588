package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import scala.Tuple3;

/**
 * Finds the columns of a read. The first file gives them, unless it lacks columns or types, or the
 * user asks for those of all files.
 */
final class SchemaInference {
  /** More files than this are worth a job. */
  private static final int FILES_ON_DRIVER = 8;

  private final SparkSession session;
  private final ReadOptions options;
  private final Configuration conf;
  private @Nullable FileColumns columns;

  private SchemaInference(SparkSession session, ReadOptions options, Configuration conf) {
    this.session = session;
    this.options = options;
    this.conf = conf;
  }

  /** {@code conf} has the {@link ParquetSettings}. */
  static FileColumns columns(
      SparkSession session, ReadOptions options, Configuration conf, List<FileStatus> files)
      throws IOException {
    List<FileStatus> sorted = files.stream().sorted().toList();
    for (FileStatus file : sorted) {
      // Spark gives no task a file without bytes, so this is the only chance to refuse one.
      if (file.getLen() == 0 && !options.ignoreCorruptFiles()) {
        throw FileKind.unknown("it is empty").in(file.getPath().toString());
      }
    }
    SchemaInference inference = new SchemaInference(session, options, conf);
    int first = Math.min(FILES_ON_DRIVER, sorted.size());
    inference.add(sorted.subList(0, first));
    if (first < sorted.size() && !inference.isDone()) {
      inference.add(inference.distinct(sorted.subList(first, sorted.size())));
    }
    return inference.columns == null
        ? new FileColumns(FileKind.ARRAYS, ArrayColumn.schema(options))
        : inference.columns;
  }

  private boolean mergesAll() {
    return columns != null && options.mergesSchemas(columns.kind(), conf);
  }

  private boolean isDone() {
    return columns != null && columns.isComplete() && !mergesAll();
  }

  private void add(List<FileStatus> files) throws IOException {
    for (Iterator<FileStatus> rest = files.iterator(); rest.hasNext() && !isDone(); ) {
      FileStatus file = rest.next();
      try {
        add(file);
      } catch (TensorException e) {
        throw e.in(file.getPath().toString());
      }
    }
  }

  private void add(FileStatus file) throws IOException {
    FileColumns more;
    try {
      more = FileKind.columns(file.getPath(), file.getLen(), conf, options);
    } catch (TensorException | IOException e) {
      // A search for missing types leaves a bad file to the queries that read it.
      boolean onlyLooking = columns != null && !mergesAll();
      boolean refused = e instanceof TensorException error && UnsupportedFile.caused(error);
      if (onlyLooking || (options.ignoreCorruptFiles() && !refused)) {
        return;
      }
      throw e;
    }
    if (columns == null) {
      columns = more;
    } else if (more.kind().isTable()) {
      boolean caseSensitive = ParquetSettings.isOn(conf, SQLConf.CASE_SENSITIVE());
      columns = columns.merge(more, new FileColumns.Merging(mergesAll(), caseSensitive));
    }
  }

  /** Has tasks read the files, and drops those that tell nothing new. */
  private List<FileStatus> distinct(List<FileStatus> files) {
    List<Tuple3<Integer, String, Long>> numbered =
        IntStream.range(0, files.size())
            .mapToObj(
                at -> new Tuple3<>(at, files.get(at).getPath().toString(), files.get(at).getLen()))
            .toList();
    JavaSparkContext context = JavaSparkContext.fromSparkContext(session.sparkContext());
    ReadOptions shippedOptions = options;
    SerializableConfiguration shipped = new SerializableConfiguration(conf);
    return context
        .parallelize(numbered, Math.min(files.size(), context.defaultParallelism()))
        .mapPartitions(part -> distinct(part, shipped.value(), shippedOptions))
        .collect()
        .stream()
        .map(files::get)
        .toList();
  }

  private static Iterator<Integer> distinct(
      Iterator<Tuple3<Integer, String, Long>> files, Configuration conf, ReadOptions options) {
    Set<FileColumns> seen = new HashSet<>();
    List<Integer> numbers = new ArrayList<>();
    while (files.hasNext()) {
      Tuple3<Integer, String, Long> file = files.next();
      try {
        if (seen.add(FileKind.columns(new Path(file._2()), file._3(), conf, options))) {
          numbers.add(file._1());
        }
      } catch (TensorException | IOException e) {
        // The driver meets the error again, and knows what to do about it.
        numbers.add(file._1());
      }
    }
    return numbers.iterator();
  }
}
