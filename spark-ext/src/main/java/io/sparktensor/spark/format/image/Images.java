package io.sparktensor.spark.format.image;

import io.sparktensor.spark.format.ByteSource;
import java.io.IOException;

/** Not yet read. */
public final class Images {
  private Images() {}

  public static boolean recognizes(ByteSource file) throws IOException {
    return false;
  }
}
