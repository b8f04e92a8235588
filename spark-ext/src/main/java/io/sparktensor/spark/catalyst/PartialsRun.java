package io.sparktensor.spark.catalyst;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.Feed;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.gpu.runtime.Pipeline;
import io.sparktensor.spark.catalyst.aggregate.Folding;
import io.sparktensor.spark.catalyst.aggregate.GroupTable;
import io.sparktensor.spark.catalyst.aggregate.GroupTable.Group;
import io.sparktensor.spark.catalyst.aggregate.Slabs;
import io.sparktensor.spark.catalyst.expression.StatisticAggregate;
import io.sparktensor.spark.catalyst.feed.Operand;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.plan.TensorPartials;
import io.sparktensor.spark.catalyst.result.OutputRow;
import io.sparktensor.spark.settings.TaskSettings;
import java.io.Serializable;
import java.util.ArrayList;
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
 * One partition of a {@link TensorPartialsExec}. Each batch is gathered by group and folded on the
 * device into a table of states, which is handed on when it is full and at the end. Where every row
 * must go on, each group's latest row waits to carry its states, so a group's rows keep their
 * order.
 */
final class PartialsRun implements Iterator<InternalRow> {
  /** What a task is sent. The expressions are bound to the input. */
  record Job(
      List<Expression> columns,
      List<StatisticAggregate> aggregates,
      TensorPartials.Grouping grouping,
      TaskSettings settings,
      OperatorMetrics metrics)
      implements Serializable {}

  /** A row of the device's batch. */
  private record Entry(int argument, Slabs.Slab<Group> slab) {}

  /** A batch of input rows, each with its group in {@code table}, and the slabs made of them. */
  private record Gathered(
      PassedRows passed,
      List<Group> groups,
      GroupTable table,
      List<Entry> entries,
      List<Feed> feeds,
      Scope owned)
      implements Batch {
    /** A pipeline passes over a batch of no rows, so one without slabs has a row of NULLs. */
    @Override
    public int rows() {
      return Math.max(entries.size(), 1);
    }

    @Override
    public void close() {
      owned.close();
    }
  }

  private final Job job;
  private final Scope scope;
  private final Folding folding = new Folding();
  private final HostMemory memory;
  private final BatchReader reader;
  private final Pipeline<Gathered> pipeline;
  private final UnsafeProjection keys;
  private final UnsafeProjection withStates;
  private final UnsafeProjection withoutStates;
  private final OutputRow passedRow;

  /** The table that new batches go into. On a GPU that is ahead of {@link #folded}. */
  private GroupTable gathering;

  private GroupTable folded;
  private @Nullable GroupTable draining;
  private @Nullable Gathered passing;
  private int nextRow;
  private boolean finished;
  private @Nullable InternalRow next;

  PartialsRun(Job job, int partition, Input input, Scope scope) {
    this.job = job;
    this.scope = scope;
    List<Operand> operands = new ArrayList<>();
    for (StatisticAggregate aggregate : job.aggregates()) {
      folding.add(
          Objects.requireNonNull(aggregate.constantStatistic()), argument(aggregate, operands));
    }
    List<Expression> columns = new ArrayList<>();
    List<Expression> fields = new ArrayList<>();
    for (Expression column : job.columns()) {
      // The reader would leave a bare column of tensors out of the rows, for its caller to share.
      columns.add(new KnownNullable(column));
      fields.add(new BoundReference(fields.size(), column.dataType(), true));
    }
    keys = projection(fields.subList(0, job.grouping().keys()));
    withStates = withStates(fields, field -> new BoundReference(field, DataTypes.BinaryType, true));
    withoutStates = withStates(fields, field -> new Literal(null, DataTypes.BinaryType));
    passedRow = new OutputRow(columns.size());
    gathering = new GroupTable(folding.statistics());
    folded = gathering;
    Context context = job.settings().context();
    Options options = job.settings().options();
    memory = context.memory();
    reader =
        scope.own(
            new BatchReader(input, operands, columns, partition, memory, options.batchBytes()));
    pipeline =
        scope.own(new Pipeline<>(context, folding.outputs(), options, job.metrics(), this::gather));
  }

  private static int argument(StatisticAggregate aggregate, List<Operand> operands) {
    Expression tensor = aggregate.children().head();
    for (int index = 0; index < operands.size(); index++) {
      if (operands.get(index).expression().semanticEquals(tensor)) {
        return index;
      }
    }
    operands.add(
        new Operand(
            tensor.freshCopyIfContainsStatefulExpression(),
            Operand.Form.TENSOR,
            aggregate.prettyName(),
            "t",
            null,
            false));
    return operands.size() - 1;
  }

  private UnsafeProjection withStates(List<Expression> columns, IntFunction<Expression> state) {
    List<Expression> fields = new ArrayList<>(columns);
    job.aggregates().forEach(aggregate -> fields.add(state.apply(fields.size())));
    return projection(fields);
  }

  private static UnsafeProjection projection(List<Expression> fields) {
    return UnsafeProjection.create(Scala.seq(fields));
  }

  private @Nullable Gathered gather() {
    InputBatch input = reader.get();
    if (input == null) {
      return null;
    }
    Scope owned = new Scope();
    try (Scope unlessDone = new Scope()) {
      unlessDone.own(owned).own(input);
      if (gathering.isFull()) {
        gathering = new GroupTable(folding.statistics());
      }
      List<Group> groups = groups(input.passed());
      List<Slabs<Group>> arguments = new ArrayList<>();
      List<Entry> entries = new ArrayList<>();
      for (Feed tensors : input.feeds()) {
        int argument = arguments.size();
        Slabs<Group> slabs =
            new Slabs<>(
                (TensorColumn) tensors,
                groups,
                memory,
                (group, row) -> folding.fold(argument, group, row));
        arguments.add(owned.own(slabs));
        slabs.list().forEach(slab -> entries.add(new Entry(argument, slab)));
      }
      List<Feed> feeds = new ArrayList<>();
      Gathered batch = new Gathered(input.passed(), groups, gathering, entries, feeds, owned);
      int first = 0;
      for (Slabs<Group> slabs : arguments) {
        feeds.add(owned.own(slabs.column(first, batch.rows())));
        first += slabs.list().size();
      }
      unlessDone.release();
      return batch;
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
        UnsafeRow row = passedRow(passing.passed(), nextRow).copy();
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
    Pipeline.Piece<Gathered> piece = pipeline.next();
    if (piece == null) {
      finished = true;
      scope.close();
      reader.checkFailure();
      draining = folded;
      return;
    }
    Gathered batch = piece.batch();
    if (!batch.table().equals(folded)) {
      draining = folded;
      folded = batch.table();
    }
    for (int row = 0; row < piece.rows() && !batch.entries().isEmpty(); row++) {
      Entry entry = batch.entries().get(piece.from() + row);
      folding.fold(entry.argument(), entry.slab(), piece.outputs(), row);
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
