package io.sparktensor.gpu.choice;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Spreads a host's processes over its GPUs. Each GPU has an empty file, and a seat is a lock on one
 * of its bytes, which the system drops when the process ends. Not thread-safe.
 */
final class GpuClaims {
  private static final int MAX_SEATS = 64;

  private final Path folder;

  /** They stay open: closing any channel to a file drops all this process's locks on it. */
  private final Map<String, FileChannel> files = new HashMap<>();

  private final Set<String> taken = new HashSet<>();

  GpuClaims(Path folder) {
    this.folder = folder;
  }

  /**
   * Returns the place of the GPU that this process is on already, or else of one with the fewest
   * processes. Among equals, and where processes see no common folder, {@code turn} decides.
   */
  int take(List<String> gpus, int turn) {
    for (int place = 0; place < gpus.size(); place++) {
      if (taken.contains(gpus.get(place))) {
        return place;
      }
    }
    int place = freest(gpus, Math.floorMod(turn, gpus.size()));
    taken.add(gpus.get(place));
    return place;
  }

  private int freest(List<String> gpus, int first) {
    for (int attempt = 0; attempt < MAX_SEATS * gpus.size(); attempt++) {
      int place = (first + attempt) % gpus.size();
      try {
        if (file(gpus.get(place)).tryLock(attempt / gpus.size(), 1, false) != null) {
          return place;
        }
      } catch (OverlappingFileLockException e) {
        // Another class loader of this process has that seat.
      } catch (IOException | UnsupportedOperationException e) {
        break;
      }
    }
    return first;
  }

  private FileChannel file(String gpu) throws IOException {
    FileChannel file = files.get(gpu);
    if (file == null) {
      Path path = folder.resolve("spark-tensor-" + gpu + ".lock");
      try {
        // Executors of other users must be able to lock it too. Nothing reads or writes it.
        Files.setPosixFilePermissions(
            Files.createFile(path), PosixFilePermissions.fromString("rw-rw-rw-"));
      } catch (FileAlreadyExistsException e) {
        // An earlier process made it.
      }
      // Reading too, so that opening cannot block if it is a pipe.
      file =
          FileChannel.open(
              path, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS);
      files.put(gpu, file);
    }
    return file;
  }
}
