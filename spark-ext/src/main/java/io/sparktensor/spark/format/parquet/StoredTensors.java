package io.sparktensor.spark.format.parquet;

import java.util.function.Function;
import org.apache.parquet.column.ColumnDescriptor;

/** How a tensor column lies in a file's leaf columns. */
interface StoredTensors {
  /** Starts on the row group whose chunks {@code leaves} opens. */
  TensorRows open(Function<ColumnDescriptor, Leaf> leaves);
}
