package io.sparktensor.spark.exec;

import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;

/** Gives a partition's results as one reused row. */
final class RowOutput implements Iterator<InternalRow> {
  private final PartitionRun run;
  private int next;

  RowOutput(PartitionRun run) {
    this.run = run;
  }

  @Override
  public boolean hasNext() {
    if (next < run.rows()) {
      return true;
    }
    next = 0;
    return run.advance();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    run.showFile(next);
    return run.row(next++);
  }
}
