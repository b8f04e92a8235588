package io.sparktensor.spark.exec;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Pipeline;
import io.sparktensor.gpu.step.StepList;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.FormulaBuilder;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.row.TaskResource;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.output.CallWriter;
import io.sparktensor.spark.row.output.OutputRow;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * One partition on its way through the device, a piece at a time. It gives its results as one
 * reused row.
 */
final class PartitionRun implements Iterator<InternalRow> {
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
  private int nextRow;
  private boolean finished;
  private @Nullable FileBlock shownFile;

  PartitionRun(TaskInput input) {
    List<Expression> columns = input.columns();
    this.scope = input.scope();
    this.metrics = input.metrics();
    this.types = columns.stream().map(Expression::dataType).toList();
    this.output = new OutputRow(columns.size());
    FormulaBuilder formulas = new FormulaBuilder();
    List<Formula> outputs = new ArrayList<>();
    List<Expression> passing = new ArrayList<>(columns);
    for (int field = 0; field < columns.size(); field++) {
      if (columns.get(field).freshCopyIfContainsStatefulExpression() instanceof TensorCall call) {
        Expressions.find(call, Nondeterministic.class)
            .forEach(random -> random.initialize(input.partition()));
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
    StepList steps = StepList.computing(outputs);
    reader = input.reader(steps, formulas.inputs(), passing);
    pipeline = input.pipeline(steps, formulas.draws(), reader);
  }

  /** Takes a resource, and closes it when the partition or the task ends. */
  <T extends AutoCloseable> T own(T resource) {
    return scope.own(resource);
  }

  /** Moves to the next piece if this one has no row left. */
  @Override
  public boolean hasNext() {
    if (nextRow == rows && !finished) {
      task.killTaskIfInterrupted();
      Pipeline.Piece<InputBatch> piece = TaskInput.next(pipeline, InputBatch::passed);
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
    nextRow = 0;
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

  /**
   * Returns the piece's output columns that are tensors in Arrow memory. The caller borrows them.
   */
  List<PieceColumn> tensors() {
    return tensors;
  }

  /**
   * Returns a row that is good until the next is asked for. The largest result is not copied: each
   * row is built over the one before it.
   */
  @Override
  public UnsafeRow next() {
    int row = start();
    PieceColumn last = TaskResource.onTaskThread() ? expendable : null;
    write(tensors, row, last);
    return last == null
        ? output.row()
        : last.writer().finish(last.parts(), row, output, last.field());
  }

  /** As {@link #next}, with NULL in place of {@link #tensors}. */
  UnsafeRow nextWithoutTensors() {
    start();
    return output.row();
  }

  /** Returns the place of the next row in its piece. */
  int position() {
    return nextRow;
  }

  /** Returns how many rows of the piece are left that come from the next row's file. */
  int rowsOfOneFile() {
    int end = nextRow + 1;
    while (end < rows && passed.file(from + end).equals(passed.file(from + nextRow))) {
      end++;
    }
    return end - nextRow;
  }

  @SuppressWarnings("ReferenceEquality") // rows from one place share the object
  private int start() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    int row = nextRow++;
    if (passed.file(from + row) != shownFile) {
      shownFile = passed.file(from + row);
      shownFile.restore(); // for input_file_name()
    }
    passed.copyTo(from + row, output);
    write(values, row, null);
    metrics.addOutputRows(1);
    return row;
  }

  private void write(List<PieceColumn> columns, int row, @Nullable PieceColumn except) {
    for (int index = 0; index < columns.size(); index++) {
      PieceColumn source = columns.get(index);
      if (except == null || source.field() != except.field()) {
        try {
          source.writer().write(source.parts(), source.from() + row, output, source.field());
        } catch (TensorException e) {
          throw passed.error(from + row, e);
        }
      }
    }
  }
}
