package io.sparktensor.spark.format.image;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** The files that {@code make_samples.py} wrote with Pillow and tifffile. */
final class Samples {
  static final Map<String, byte[]> FILES = load();

  private Samples() {}

  static List<String> images() {
    return FILES.keySet().stream().filter(name -> !name.endsWith(".npy")).toList();
  }

  private static Map<String, byte[]> load() {
    Map<String, byte[]> files = new TreeMap<>();
    try (ZipInputStream zip =
        new ZipInputStream(Samples.class.getResourceAsStream("/images/samples.zip"))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        files.put(entry.getName(), zip.readAllBytes());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }
}
