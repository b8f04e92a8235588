package io.sparktensor.spark.format.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.FormatVersion;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.ArrayStore;
import io.sparktensor.spark.format.store.Folder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A store of Zarr 2 or 3. If it is one array, that array's name is empty. */
public final class ZarrStore implements ArrayStore {
  private static final int MAX_DEPTH = 32;

  private static final String NODE = "zarr.json";
  private static final String CONSOLIDATED = ".zmetadata";
  private static final String ARRAY = ".zarray";
  private static final String GROUP = ".zgroup";
  private static final String ATTRIBUTES = ".zattrs";

  private final Folder folder;
  private final MetadataFiles files;
  private final boolean isVersion3;

  public static boolean recognizes(Folder folder) throws IOException {
    for (String key : List.of(NODE, GROUP, ARRAY, CONSOLIDATED)) {
      try (ByteSource file = folder.open(key)) {
        if (file != null) {
          return true;
        }
      }
    }
    return false;
  }

  public ZarrStore(Folder folder) throws IOException {
    this.folder = folder;
    this.files = new MetadataFiles(folder);
    JsonNode root = files.read(NODE);
    this.isVersion3 = root != null;
    if (root != null) {
      FormatVersion.requireKnown(root.path("attributes").path(FormatVersion.KEY).textValue());
    }
    JsonNode all = root != null ? root.path("consolidated_metadata") : files.read(CONSOLIDATED);
    // zarr-python leaves an empty list in a group whose members an outer group lists.
    if (all != null && !all.path("metadata").isEmpty()) {
      files.consolidate(Fields.object(all, "metadata"), isVersion3 ? "/" + NODE : "");
    }
  }

  @Override
  public List<String> names() throws IOException {
    List<String> names = new ArrayList<>();
    if (files.isConsolidated()) {
      for (String key : files.keys()) {
        String path = key.substring(0, Math.max(0, key.lastIndexOf('/')));
        if (key.equals(arrayKey(path)) && isArray(path, files.read(key))) {
          names.add(path);
        }
      }
    } else {
      collect("", 0, names);
    }
    for (String name : names) {
      if (!isInside(name)) {
        throw new TensorException(
            "the metadata names an array %s, which is no path within the store"
                .formatted(Fields.shown(name)));
      }
    }
    names.sort(null);
    return names;
  }

  /** Lists only groups, since an array's folder may hold a million chunks. */
  private void collect(String path, int depth, List<String> names) throws IOException {
    JsonNode node = files.read(arrayKey(path));
    if (isArray(path, node)) {
      names.add(path);
    } else if (isVersion3 ? node != null : files.read(key(path, GROUP)) != null) {
      if (depth > MAX_DEPTH) {
        throw UnsupportedFile.of(
            "group %s lies more than %s groups deep".formatted(Fields.shown(path), MAX_DEPTH));
      }
      for (String child : folder.folders(path)) {
        collect(key(path, child), depth + 1, names);
      }
    }
  }

  @Override
  public @Nullable Entry find(String name) throws IOException {
    JsonNode array = isInside(name) ? files.read(arrayKey(name)) : null;
    if (array == null || !isArray(name, array)) {
      return null;
    }
    ArrayMetadata metadata =
        isVersion3
            ? new Version3Metadata(array)
            : new Version2Metadata(array, files.read(key(name, ATTRIBUTES)));
    return new Entry(metadata.header(), tile -> new ZarrArray(folder, key(name, ""), metadata));
  }

  private String arrayKey(String path) {
    return key(path, isVersion3 ? NODE : ARRAY);
  }

  private boolean isArray(String path, @Nullable JsonNode node) {
    if (node == null || !isVersion3) {
      return node != null;
    }
    try {
      return Fields.choice(node, "node_type", "array", "group").equals("array");
    } catch (TensorException e) {
      throw new TensorException(key(path, NODE) + ": " + e.getMessage(), e);
    }
  }

  private static boolean isInside(String name) {
    return name.isEmpty()
        || (name.indexOf('\0') < 0
            && Arrays.stream(name.split("[/\\\\]", -1))
                .noneMatch(part -> part.isEmpty() || part.equals(".") || part.equals("..")));
  }

  private static String key(String path, String name) {
    return path.isEmpty() ? name : path + "/" + name;
  }
}
