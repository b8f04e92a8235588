package io.sparktensor.spark.exec;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.gpu.runtime.Pipeline;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.FormulaBuilder;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.row.TaskResource;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.output.CallWriter;
import io.sparktensor.spark.row.output.OutputRow;
import io.sparktensor.spark.settings.TaskSettings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** One partition on its way through the device, a piece at a time. It ends with its task. */
final class PartitionRun {
  /** A call's place in the output row and among the pipeline's outputs. */
  private record CallResult(
      int field, List<Integer> outputs, boolean isTensor, CallWriter writer) {}

  /** The parts of an output column, in which the current piece starts at row {@code from}. */
  record PieceColumn(int field, List<TensorColumn> parts, int from, CallWriter writer) {
    /** Returns the only part of a column of tensors. */
    TensorColumn column() {
      return parts.get(0);
    }
  }

  private final TaskContext task = TaskContext.get();
  private final Scope scope;
  private final List<CallResult> results = new ArrayList<>();
  private final List<DataType> types;
  private final OperatorMetrics metrics;
  private final BatchReader reader;
  private final Pipeline<InputBatch> pipeline;
  private final OutputRow output;
  private final CallWriter passingTensors =
      new CallWriter("tensor", Declaration.Result.TENSOR, TensorSchema.TYPE, false);
  private final List<PieceColumn> tensors = new ArrayList<>();
  private final List<PieceColumn> values = new ArrayList<>();
  private PassedRows passed = new PassedRows();
  private @Nullable PieceColumn expendable;
  private int from;
  private int rows;
  private boolean finished;
  private @Nullable FileBlock shownFile;

  PartitionRun(
      List<Expression> columns,
      int partition,
      ChildRows input,
      TaskSettings settings,
      OperatorMetrics metrics,
      Scope scope) {
    this.scope = scope;
    this.metrics = metrics;
    this.types = columns.stream().map(Expression::dataType).toList();
    this.output = new OutputRow(columns.size());
    FormulaBuilder formulas = new FormulaBuilder();
    List<Formula> outputs = new ArrayList<>();
    List<Expression> passing = new ArrayList<>(columns);
    for (int field = 0; field < columns.size(); field++) {
      if (columns.get(field).freshCopyIfContainsStatefulExpression() instanceof TensorCall call) {
        Expressions.find(call, Nondeterministic.class)
            .forEach(random -> random.initialize(partition));
        List<Formula> parts = formulas.outputs(call);
        for (Formula part : parts) {
          if (!outputs.contains(part)) {
            outputs.add(part);
          }
        }
        List<Integer> places = parts.stream().map(outputs::indexOf).toList();
        results.add(new CallResult(field, places, TensorCall.givesTensor(call), call.newWriter()));
        passing.set(field, new Literal(null, call.dataType()));
      }
    }
    Context context = settings.context();
    Options options = settings.options();
    reader =
        scope.own(
            new BatchReader(
                input,
                formulas.inputs(),
                passing,
                partition,
                context.memory(),
                options.batchBytes()));
    pipeline = scope.own(new Pipeline<>(new Evaluator(context, outputs, options, metrics), reader));
  }

  /** Takes a resource, and closes it when the partition or the task ends. */
  <T extends AutoCloseable> T own(T resource) {
    return scope.own(resource);
  }

  /** Moves to the next piece that has rows. Returns false at the end. */
  boolean advance() {
    rows = 0;
    while (rows == 0 && !finished) {
      task.killTaskIfInterrupted();
      Pipeline.Piece<InputBatch> piece = pipeline.next();
      shownFile = null; // the reader may have moved it
      if (piece == null) {
        finished = true;
        scope.close();
        reader.checkFailure();
      } else {
        enter(piece);
      }
    }
    return !finished;
  }

  private void enter(Pipeline.Piece<InputBatch> piece) {
    passed = piece.batch().passed();
    from = piece.from();
    rows = piece.rows();
    tensors.clear();
    values.clear();
    for (CallResult result : results) {
      List<TensorColumn> parts = result.outputs().stream().map(piece.outputs()::get).toList();
      (result.isTensor() ? tensors : values)
          .add(new PieceColumn(result.field(), parts, 0, result.writer()));
    }
    expendable =
        tensors.stream()
            .filter(source -> usesOf(source.column()) == 1)
            .max(Comparator.comparingLong(source -> source.column().data().capacity()))
            .orElse(null);
    piece
        .batch()
        .shared()
        .forEach(
            (field, column) ->
                tensors.add(new PieceColumn(field, List.of(column), from, passingTensors)));
  }

  private long usesOf(TensorColumn column) {
    return Stream.concat(tensors.stream(), values.stream())
        .filter(source -> source.parts().contains(column))
        .count();
  }

  List<DataType> types() {
    return types;
  }

  /** Returns the number of rows in the current piece. */
  int rows() {
    return rows;
  }

  /**
   * Returns the piece's output columns that are tensors in Arrow memory. The caller borrows them.
   */
  List<PieceColumn> tensors() {
    return tensors;
  }

  /**
   * Returns a row of the piece, which is good until the next is asked for or the piece ends. Rows
   * must be asked for in order and once each: the largest result is not copied, and each row is
   * built over the one before it.
   */
  UnsafeRow row(int row) {
    start(row);
    PieceColumn last = TaskResource.onTaskThread() ? expendable : null;
    write(tensors, row, last);
    return last == null
        ? output.row()
        : last.writer().finish(last.parts(), row, output, last.field());
  }

  /** As {@link #row}, with NULL in place of {@link #tensors}. */
  UnsafeRow rowWithoutTensors(int row) {
    start(row);
    return output.row();
  }

  private void start(int row) {
    passed.copyTo(from + row, output);
    write(values, row, null);
    metrics.addOutputRows(1);
  }

  private void write(List<PieceColumn> columns, int row, @Nullable PieceColumn except) {
    for (int index = 0; index < columns.size(); index++) {
      PieceColumn source = columns.get(index);
      if (except == null || source.field() != except.field()) {
        source.writer().write(source.parts(), source.from() + row, output, source.field());
      }
    }
  }

  /** Returns where a row of the piece was read from. */
  FileBlock file(int row) {
    return passed.file(from + row);
  }

  /** Makes {@code input_file_name()} answer for a row of the piece. */
  @SuppressWarnings("ReferenceEquality") // rows from one place share the object
  void showFile(int row) {
    if (file(row) != shownFile) {
      shownFile = file(row);
      shownFile.restore();
    }
  }
}
