package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ArrayFile;
import io.sparktensor.spark.format.geotiff.GeoTiffStore;
import io.sparktensor.spark.format.hdf5.Hdf5Store;
import io.sparktensor.spark.format.netcdf.ClassicStore;
import io.sparktensor.spark.format.store.ArrayFileStore;
import io.sparktensor.spark.format.store.ArrayHeader;
import io.sparktensor.spark.format.store.ArrayStore;
import io.sparktensor.spark.format.store.Decoding;
import io.sparktensor.spark.format.store.Tiling;
import io.sparktensor.spark.format.zarr.ZarrStore;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** An array store as a read's options show it. An array without a name has the store's. */
final class Store implements Closeable {
  private final ArrayStore arrays;
  private final Path path;
  private final ReadOptions options;

  private Store(ArrayStore arrays, Path path, ReadOptions options) {
    this.arrays = arrays;
    this.path = path;
    this.options = options;
  }

  /** Tells whether a file is of a format that is read in no other way. */
  static boolean recognizes(ByteSource file) throws IOException {
    return ClassicStore.recognizes(file) || Hdf5Store.recognizes(file);
  }

  /** Borrows {@code file}, which is of the kind {@link FileKind#STORE}. */
  static Store ofFile(Path path, ByteSource file, ReadOptions options) throws IOException {
    ArrayStore arrays;
    if (ArrayFile.recognizes(file)) {
      arrays = new ArrayFileStore(ArrayFile.open(file, path.getName()), ArrayVectors::localFolder);
    } else if (GeoTiffStore.recognizes(file)) {
      arrays = new GeoTiffStore(file);
    } else {
      arrays = ClassicStore.recognizes(file) ? new ClassicStore(file) : new Hdf5Store(file);
    }
    return new Store(arrays, path, options);
  }

  static Store ofFolder(Path path, Configuration conf, ReadOptions options) throws IOException {
    return new Store(new ZarrStore(new TaskFolder(path, conf)), path, options);
  }

  String path() {
    return path.toString();
  }

  /** Returns what errors call an array. */
  String subject(String name) {
    return ArrayBatches.subject(path(), name);
  }

  /** Returns the arrays that the option {@code name} and the filter leave. */
  List<String> names(RowFilter filter) throws IOException {
    return options.pick(this::has, this::names).stream().filter(filter::mayWant).toList();
  }

  private List<String> names() throws IOException {
    return arrays.names().stream().map(name -> name.isEmpty() ? path.getName() : name).toList();
  }

  private boolean has(String name) throws IOException {
    try {
      return find(name) != null;
    } catch (TensorException e) {
      throw e.in(subject(name));
    }
  }

  private ArrayStore.@Nullable Entry find(String name) throws IOException {
    ArrayStore.Entry entry = name.isEmpty() ? null : arrays.find(name);
    return entry == null && name.equals(path.getName()) ? arrays.find("") : entry;
  }

  ArrayStore.Entry entry(String name) throws IOException {
    ArrayStore.Entry entry = find(name);
    if (entry == null) {
      throw new TensorException("it is no longer there");
    }
    return options.decode() ? Decoding.of(entry) : entry;
  }

  Tiling tiling(ArrayHeader array) {
    if (options.tile() == null) {
      return Tiling.ofRows(array, options.split());
    }
    List<Long> tile = new ArrayList<>(options.tile());
    if (arrays instanceof GeoTiffStore && tile.size() == 2 && array.shape().size() == 3) {
      tile.add(Tiling.WHOLE);
    }
    return Tiling.ofTiles(array, tile);
  }

  @Override
  public void close() throws IOException {
    arrays.close();
  }
}
