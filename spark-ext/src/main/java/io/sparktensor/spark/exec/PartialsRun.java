package io.sparktensor.spark.exec;

import io.sparktensor.gpu.aggregate.Statistic;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.ObjectColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Pipeline;
import io.sparktensor.gpu.step.StepList;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.exec.GroupTable.Group;
import io.sparktensor.spark.expression.FormulaBuilder;
import io.sparktensor.spark.expression.StatisticAggregate;
import io.sparktensor.spark.row.output.OutputRow;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.function.IntFunction;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.KnownNullable;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * One partition of a {@link TensorExec} that folds. Each batch is gathered by group and folded on
 * the device into a table of states, which is handed on when it is full and at the end. Where every
 * row must go on, each group's latest row waits to carry its states, so a group's rows keep their
 * order.
 */
final class PartialsRun implements Iterator<InternalRow> {
  /** A batch of input rows, whose last column gives each its group in {@code table}. */
  private record GroupedBatch(
      InputBatch input, List<BatchColumn> columns, List<Group> groups, GroupTable table)
      implements Batch {
    @Override
    public int rows() {
      return input.rows();
    }

    @Override
    public void close() {
      input.close();
    }
  }

  private final TaskInput job;
  private final List<Statistic> statistics = new ArrayList<>();
  private final BatchReader reader;
  private final Pipeline<GroupedBatch> pipeline;
  private final UnsafeProjection keys;
  private final UnsafeProjection withStates;
  private final UnsafeProjection withoutStates;
  private final OutputRow passedRow;

  /** The table that new batches go into. On a GPU that is ahead of {@link #folded}. */
  private GroupTable gathering;

  private GroupTable folded;
  private @Nullable GroupTable draining;
  private @Nullable GroupedBatch passing;
  private int nextRow;
  private boolean finished;
  private @Nullable InternalRow next;

  PartialsRun(TaskInput job) {
    this.job = job;
    int passing = job.columns().size() - job.grouping().states();
    FormulaBuilder formulas = new FormulaBuilder();
    List<Formula> arguments = new ArrayList<>();
    for (Expression column : job.columns().subList(passing, job.columns().size())) {
      StatisticAggregate aggregate =
          (StatisticAggregate) column.freshCopyIfContainsStatefulExpression();
      statistics.add(Objects.requireNonNull(aggregate.constantStatistic()));
      arguments.add(formulas.argumentOf(aggregate));
    }
    List<Expression> columns = new ArrayList<>();
    List<Expression> fields = new ArrayList<>();
    for (Expression column : job.columns().subList(0, passing)) {
      // The reader would leave a bare column of tensors out of the rows, for its caller to share.
      columns.add(new KnownNullable(column));
      fields.add(new BoundReference(fields.size(), column.dataType(), true));
    }
    keys = projection(fields.subList(0, job.grouping().keys()));
    withStates = withStates(fields, field -> new BoundReference(field, DataTypes.BinaryType, true));
    withoutStates = withStates(fields, field -> new Literal(null, DataTypes.BinaryType));
    passedRow = new OutputRow(columns.size());
    gathering = new GroupTable(statistics);
    folded = gathering;
    StepList steps = StepList.folding(arguments, statistics, formulas.inputs().size());
    reader = job.reader(steps, formulas.inputs(), columns);
    pipeline = job.pipeline(steps, formulas.draws(), this::gather);
  }

  private UnsafeProjection withStates(List<Expression> columns, IntFunction<Expression> state) {
    List<Expression> fields = new ArrayList<>(columns);
    statistics.forEach(aggregate -> fields.add(state.apply(fields.size())));
    return projection(fields);
  }

  private static UnsafeProjection projection(List<Expression> fields) {
    return UnsafeProjection.create(Scala.seq(fields));
  }

  private @Nullable GroupedBatch gather() {
    InputBatch input = reader.get();
    if (input == null) {
      return null;
    }
    try (Scope unlessDone = new Scope()) {
      unlessDone.own(input);
      if (gathering.isFull()) {
        gathering = new GroupTable(statistics);
      }
      List<Group> groups = groups(input.passed());
      List<BatchColumn> columns = new ArrayList<>(input.columns());
      columns.add(new ObjectColumn(Collections.unmodifiableList(groups)));
      unlessDone.release();
      return new GroupedBatch(input, columns, groups, gathering);
    }
  }

  private List<Group> groups(PassedRows passed) {
    List<Group> groups = new ArrayList<>(passed.count());
    for (int row = 0; row < passed.count(); row++) {
      boolean known = row > 0 && job.grouping().keys() == 0;
      groups.add(known ? groups.get(0) : gathering.groupOf(keys.apply(passedRow(passed, row))));
    }
    return groups;
  }

  private UnsafeRow passedRow(PassedRows passed, int row) {
    passed.copyTo(row, passedRow);
    return passedRow.row();
  }

  @Override
  public boolean hasNext() {
    while (next == null) {
      if (draining != null) {
        InternalRow states = draining.poll();
        if (states == null) {
          draining = null;
        } else {
          next = withStates.apply(states);
        }
      } else if (passing != null && nextRow < passing.groups().size()) {
        UnsafeRow row = passedRow(passing.input().passed(), nextRow).copy();
        UnsafeRow earlier = passing.groups().get(nextRow++).carryOn(row);
        next = earlier == null ? null : withoutStates.apply(earlier);
      } else if (finished) {
        return false;
      } else {
        advance();
      }
    }
    return true;
  }

  private void advance() {
    TaskContext.get().killTaskIfInterrupted();
    passing = null;
    Pipeline.Piece<GroupedBatch> piece = TaskInput.next(pipeline, batch -> batch.input().passed());
    if (piece == null) {
      finished = true;
      job.scope().close();
      reader.checkFailure();
      draining = folded;
      return;
    }
    GroupedBatch batch = piece.batch();
    if (!batch.table().equals(folded)) {
      draining = folded;
      folded = batch.table();
    }
    if (job.grouping().everyRow() && piece.from() == 0) {
      passing = batch;
      nextRow = 0;
    }
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    InternalRow row = Objects.requireNonNull(next);
    next = null;
    job.metrics().addOutputRows(1);
    return row;
  }
}
