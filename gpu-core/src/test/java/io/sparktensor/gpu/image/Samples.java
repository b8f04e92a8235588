package io.sparktensor.gpu.image;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** The files that {@code make_samples.py} wrote with Pillow and tifffile. */
final class Samples {
  static final String REFUSED = "refused/";
  static final Map<String, byte[]> FILES = load();

  private Samples() {}

  static List<String> images() {
    return FILES.keySet().stream()
        .filter(name -> !name.endsWith(".npy") && !name.startsWith(REFUSED))
        .toList();
  }

  /** Returns the words that name an image's format in the error that refuses it. */
  static List<String> refusals() {
    return FILES.keySet().stream()
        .filter(name -> name.startsWith(REFUSED))
        .map(name -> name.substring(REFUSED.length()))
        .toList();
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
