package io.sparktensor.spark.source;

import java.io.IOException;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** One task's shares of the arrays of a Zarr store. */
record StoreTask(String path, List<StoreSplit.Part> parts) implements InputPartition {
  record Readers(TensorFileScan scan) implements PartitionReaderFactory {
    @Override
    public boolean supportColumnarReads(InputPartition partition) {
      return true;
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition partition) {
      throw new UnsupportedOperationException("a store is read in batches");
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
      StoreTask task = (StoreTask) partition;
      InputFileBlockHolder.set(task.path, 0, 0);
      Path path = new Path(task.path);
      return new Reader(
          new DeferredErrors(
              new SplitIterator(
                  scan,
                  path,
                  InternalRow.empty(),
                  owned ->
                      new StoreSplit(
                          scan, Store.ofFolder(path, scan.conf(), scan.options()), task.parts))));
    }
  }

  private record Reader(DeferredErrors batches) implements PartitionReader<ColumnarBatch> {
    @Override
    public boolean next() {
      return batches.hasNext();
    }

    /** Spark asks for each batch once. */
    @Override
    public ColumnarBatch get() {
      return (ColumnarBatch) batches.next();
    }

    @Override
    public void close() throws IOException {
      InputFileBlockHolder.unset();
      batches.close();
    }
  }
}
