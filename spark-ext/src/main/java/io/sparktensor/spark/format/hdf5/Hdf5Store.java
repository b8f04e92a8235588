package io.sparktensor.spark.format.hdf5;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.hdf5.Groups.Place;
import io.sparktensor.spark.format.store.ArrayHeader;
import io.sparktensor.spark.format.store.ArrayStore;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** An HDF5 file, which may be a NetCDF 4 file. It never opens another file. */
public final class Hdf5Store implements ArrayStore {
  /** These change an array's numbers, so it is wrong to read the array without them. */
  private static final Set<String> DECODING =
      Set.of("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned");

  private static final int NULL_DATASPACE = 2;

  private final Hdf5File file;
  private final Groups groups;
  private final Dimensions dimensions;

  /** Also looks behind a user block, at 512, 1024 and so on, up to the file's end. */
  public static boolean recognizes(ByteSource file) throws IOException {
    return Hdf5File.superblockPosition(file) >= 0;
  }

  /** Borrows {@code source}. */
  public Hdf5Store(ByteSource source) throws IOException {
    Hdf5File opened = new Hdf5File(source);
    this.file = opened;
    this.groups = Hdf5File.parse(() -> new Groups(opened));
    this.dimensions = new Dimensions(file, groups);
  }

  @Override
  public List<String> names() throws IOException {
    Set<String> names = new TreeSet<>();
    for (Map.Entry<String, Place> each :
        Hdf5File.parse(() -> groups.below(groups.root)).entrySet()) {
      // What is damaged keeps its name, and fails when it is asked for.
      if (Hdf5File.parse(() -> Hdf5File.parseOr(true, () -> isArray(each.getValue())))) {
        names.add(
            each.getKey().replaceFirst("(^|/)" + Dimensions.NOT_A_COORDINATE + "(?=[^/]+$)", "$1"));
      }
    }
    return List.copyOf(names);
  }

  @Override
  public @Nullable Entry find(String name) throws IOException {
    return Hdf5File.<@Nullable Entry>parse(
        () -> {
          int last = name.lastIndexOf('/') + 1;
          for (String path :
              List.of(
                  name,
                  name.substring(0, last) + Dimensions.NOT_A_COORDINATE + name.substring(last))) {
            Place place = groups.find(path);
            if (place != null && isArray(place)) {
              return entry(place);
            }
          }
          return null;
        });
  }

  private boolean isArray(Place place) {
    ObjectHeader header = new ObjectHeader(file, place.address());
    boolean isNamedType =
        header.has(ObjectHeader.DATATYPE)
            && !header.has(ObjectHeader.DATASPACE)
            && !header.has(ObjectHeader.LAYOUT);
    return !header.isGroup()
        && !isNamedType
        && header.dataspace().getType() != NULL_DATASPACE
        && !Dimensions.lacksVariable(new Attributes(file, header));
  }

  private Entry entry(Place place) {
    ObjectHeader object = new ObjectHeader(file, place.address());
    Dataset dataset = new Dataset(file, object);
    Attributes attributes = new Attributes(file, object);
    long[] shape = dataset.shape.clone();
    Map<Integer, Place> scales = dimensions.scales(place, attributes, shape.length);
    scales.forEach(
        (axis, scale) -> {
          if (file.isUnlimited(dataset.maxShape[axis])) {
            shape[axis] = dimensions.unlimitedLength(scale, shape[axis]);
          }
        });
    ArrayHeader header =
        new ArrayHeader(
            dataset.type.name(),
            Arrays.stream(shape).boxed().toList(),
            dataset.chunks == null ? null : Arrays.stream(dataset.chunks).boxed().toList(),
            Dimensions.names(scales, attributes, shape.length),
            shown(attributes, dataset.type.dtype() != null));
    return new Entry(
        header, tile -> Hdf5File.parse(() -> dataset.open(header.dtype(), shape, tile)));
  }

  private static ObjectNode shown(Attributes attributes, boolean holdsNumbers) {
    ObjectNode shown = JsonNodeFactory.instance.objectNode();
    for (String name : attributes.names()) {
      if (holdsNumbers && DECODING.contains(name)) {
        try {
          shown.set(name, Hdf5File.translated(() -> attributes.value(name)));
        } catch (TensorException e) {
          throw new TensorException(
              "attribute %s cannot be read: %s".formatted(name, e.getMessage()), e);
        }
      } else if (!Dimensions.isInternal(name, attributes)) {
        JsonNode value = attributes.valueOrMissing(name);
        if (!value.isMissingNode()) {
          shown.set(name, value);
        }
      }
    }
    return shown;
  }
}
