package io.sparktensor.spark.sink;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;

/** Bytes that wait in Spark's local folder, encrypted if Spark's own spills are. */
final class Spill implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;

  private final SparkEnv spark = SparkEnv.get();
  private final File file = spark.blockManager().diskBlockManager().createTempLocalBlock()._2();
  private @Nullable DataOutputStream output;

  /** Lends the stream that appends. The first call creates the file. */
  DataOutputStream output() throws IOException {
    if (output == null) {
      OutputStream stored = spark.serializerManager().wrapForEncryption(new FileOutputStream(file));
      output = new DataOutputStream(new BufferedOutputStream(stored, BUFFER_BYTES));
    }
    return output;
  }

  /** Ends the appending and reads from the start. The caller closes the result. */
  DataInputStream read() throws IOException {
    if (output == null) {
      return new DataInputStream(InputStream.nullInputStream());
    }
    output.close();
    InputStream stored = spark.serializerManager().wrapForEncryption(new FileInputStream(file));
    return new DataInputStream(new BufferedInputStream(stored, BUFFER_BYTES));
  }

  void copyTo(OutputStream target) throws IOException {
    try (InputStream input = read()) {
      IOUtils.copy(input, target, BUFFER_BYTES);
    }
  }

  @Override
  public void close() throws IOException {
    try {
      IOUtils.close(output);
    } finally {
      Files.deleteIfExists(file.toPath());
    }
  }
}
