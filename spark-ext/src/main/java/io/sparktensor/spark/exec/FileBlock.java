package io.sparktensor.spark.exec;

import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * What {@code input_file_name()} and its two siblings give. Spark keeps that in a thread-local
 * which follows the reader, so an operator that reads ahead must put it back for each row it gives.
 */
record FileBlock(UTF8String path, long start, long length) {
  static FileBlock current() {
    return new FileBlock(
        InputFileBlockHolder.getInputFilePath(),
        InputFileBlockHolder.getStartOffset(),
        InputFileBlockHolder.getLength());
  }

  /** A quick test that may say no wrongly: Spark makes a new path object for each block. */
  @SuppressWarnings("ReferenceEquality")
  boolean isCurrent() {
    return path == InputFileBlockHolder.getInputFilePath();
  }

  /** Names a row of this file for an error: by its index, if its array is known. */
  String place(@Nullable String array, long index) {
    return array == null ? path.toString() : "%s, index %s".formatted(array, index);
  }

  void restore() {
    // Unsetting replaces the holder, and a Python UDF above us would keep the old, empty one.
    if (isCurrent()) {
      return;
    }
    if (start < 0) {
      InputFileBlockHolder.unset();
    } else {
      InputFileBlockHolder.set(path.toString(), start, length);
    }
  }
}
