package io.sparktensor.spark.format.hdf5;

import com.fasterxml.jackson.databind.JsonNode;
import io.jhdf.object.message.DataSpace;
import io.sparktensor.spark.format.hdf5.Groups.Place;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The names and lengths of arrays' axes. An axis may have a label, or a scale: a dataset that holds
 * its coordinates. NetCDF 4 keeps each dimension as a scale, even one that has no variable.
 */
final class Dimensions {
  /** Starts the name of a variable that is named as a dimension, but is not its coordinate. */
  static final String NOT_A_COORDINATE = "_nc4_non_coord_";

  private static final String SCALES = "DIMENSION_LIST";
  private static final String LABELS = "DIMENSION_LABELS";
  private static final String ID = "_Netcdf4Dimid";
  private static final String IDS = "_Netcdf4Coordinates";
  private static final Set<String> INTERNAL =
      Set.of(SCALES, LABELS, ID, IDS, "REFERENCE_LIST", "_nc3_strict");

  private final Hdf5File file;
  private final Groups groups;
  private final Map<Long, Map<Long, Place>> membersByAddress = new HashMap<>();
  private final Map<Long, Map<Long, Place>> scalesById = new HashMap<>();
  private final Map<Long, Long> unlimitedLengths = new HashMap<>();
  private @Nullable Map<Long, Place> allByAddress;

  Dimensions(Hdf5File file, Groups groups) {
    this.file = file;
    this.groups = groups;
  }

  static boolean isInternal(String name, Attributes attributes) {
    return INTERNAL.contains(name)
        || ((name.equals("CLASS") || name.equals("NAME")) && isScale(attributes));
  }

  static boolean lacksVariable(Attributes attributes) {
    return isScale(attributes)
        && attributes
            .valueOrMissing("NAME")
            .asText()
            .startsWith("This is a netCDF dimension but not a netCDF variable");
  }

  private static boolean isScale(Attributes attributes) {
    return attributes.valueOrMissing("CLASS").asText().equals("DIMENSION_SCALE");
  }

  /** Returns the scales by their axes. An axis may have none. */
  Map<Integer, Place> scales(Place array, Attributes attributes, int rank) {
    Map<Integer, Place> scales = new HashMap<>();
    if (rank == 1 && isScale(attributes)) {
      scales.put(0, array);
    } else if (attributes.names().contains(SCALES)) {
      long[] addresses =
          Hdf5File.parseOr(new long[0], () -> attributes.firstReferences(SCALES, rank));
      for (int axis = 0; axis < addresses.length; axis++) {
        long address = addresses[axis];
        scales.compute(axis, (key, none) -> address < 0 ? null : scaleAt(address, array));
      }
    } else {
      List<JsonNode> ids = listed(attributes.valueOrMissing(IDS));
      for (int axis = 0; ids.size() == rank && axis < rank; axis++) {
        long id = ids.get(axis).asLong();
        scales.compute(axis, (key, none) -> scaleWithId(id, array));
      }
    }
    return scales;
  }

  static @Nullable List<@Nullable String> names(
      Map<Integer, Place> scales, Attributes attributes, int rank) {
    List<JsonNode> labels = listed(attributes.valueOrMissing(LABELS));
    List<@Nullable String> names = new ArrayList<>();
    for (int axis = 0; axis < rank; axis++) {
      String label = axis < labels.size() ? labels.get(axis).asText() : "";
      Place scale = scales.get(axis);
      names.add(!label.isEmpty() ? label : scale == null ? null : scale.name());
    }
    return names.stream().allMatch(Objects::isNull) ? null : names;
  }

  /**
   * Returns the length of an unlimited axis, of which an array has {@code stored} entries. In
   * NetCDF that is the length of the longest variable along the dimension.
   */
  long unlimitedLength(Place scale, long stored) {
    if (!unlimitedLengths.containsKey(scale.address())) {
      if (!new Attributes(file, new ObjectHeader(file, scale.address())).names().contains(ID)) {
        return stored;
      }
      long longest = stored;
      for (Place other :
          groups.below(Objects.requireNonNullElse(scale.group(), groups.root)).values()) {
        long known = longest;
        longest = Hdf5File.parseOr(known, () -> longer(other, scale, known));
      }
      unlimitedLengths.put(scale.address(), longest);
    }
    return Math.max(stored, unlimitedLengths.getOrDefault(scale.address(), stored));
  }

  private long longer(Place array, Place scale, long known) {
    ObjectHeader header = new ObjectHeader(file, array.address());
    DataSpace space = header.dataspace();
    long[] shape = space.getDimensionsAsLong();
    long longest = known;
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] > longest && file.isUnlimited(space.getMaxSizes()[axis])) {
        Attributes attributes = new Attributes(file, header);
        Place used = scales(array, attributes, shape.length).get(axis);
        if (used != null && used.address() == scale.address() && !lacksVariable(attributes)) {
          longest = shape[axis];
        }
      }
    }
    return longest;
  }

  /** Looks first where NetCDF puts a dimension: in the array's group, and in those above. */
  private @Nullable Place scaleAt(long address, Place array) {
    for (Place group = array.group(); group != null; group = group.group()) {
      Place each = group;
      Place scale =
          membersByAddress
              .computeIfAbsent(group.address(), key -> byAddress(groups.members(each)))
              .get(address);
      if (scale != null) {
        return scale;
      }
    }
    if (allByAddress == null) {
      allByAddress = byAddress(groups.below(groups.root).values());
    }
    return allByAddress.get(address);
  }

  private static Map<Long, Place> byAddress(Iterable<Place> places) {
    Map<Long, Place> found = new HashMap<>();
    places.forEach(place -> found.putIfAbsent(place.address(), place));
    return found;
  }

  private @Nullable Place scaleWithId(long id, Place array) {
    for (Place group = array.group(); group != null; group = group.group()) {
      Place each = group;
      Place scale = scalesById.computeIfAbsent(group.address(), key -> byId(each)).get(id);
      if (scale != null) {
        return scale;
      }
    }
    return null;
  }

  private Map<Long, Place> byId(Place group) {
    Map<Long, Place> found = new HashMap<>();
    for (Place member : groups.members(group)) {
      found.put(Hdf5File.parseOr(-1L, () -> idOf(member)), member);
    }
    found.remove(-1L);
    return found;
  }

  private long idOf(Place place) {
    Attributes attributes = new Attributes(file, new ObjectHeader(file, place.address()));
    return isScale(attributes) ? attributes.value(ID).asLong(-1) : -1;
  }

  private static List<JsonNode> listed(JsonNode value) {
    List<JsonNode> values = new ArrayList<>();
    value.forEach(values::add);
    return value.isValueNode() ? List.of(value) : values;
  }
}
