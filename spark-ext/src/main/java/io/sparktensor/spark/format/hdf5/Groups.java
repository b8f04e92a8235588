package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.take;
import static io.sparktensor.spark.format.hdf5.Fields.u16;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Fields.unsigned;
import static io.sparktensor.spark.format.hdf5.Hdf5File.damaged;

import io.jhdf.GroupSymbolTableNode;
import io.jhdf.LocalHeap;
import io.jhdf.SymbolTableEntry;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.netcdf.AttributeValues;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The links between a file's objects. A path has slashes, and none at its start. */
final class Groups {
  /** As in the HDF5 library. */
  private static final int MAX_SOFT_LINKS = 16;

  private static final int MAX_PATH_LENGTH = 4096;
  private static final int HARD = 0;
  private static final int SOFT = 1;
  private static final int HAS_CREATION_ORDER = 4;
  private static final int HAS_KIND = 8;
  private static final int HAS_CHARSET = 16;

  /** Of a symbol table's entry. */
  private static final int CACHES_SOFT_LINK = 2;

  /** A hard link has an address, a soft one a path, and one to another file neither. */
  private record Link(long address, @Nullable String path) {}

  /** An object, and the group whose hard link led to it. */
  record Place(long address, String name, @Nullable Place group) {
    String path() {
      return group == null || group.group == null ? name : group.path() + "/" + name;
    }
  }

  final Place root;
  private final Hdf5File file;
  private final Map<Long, SortedMap<String, Link>> links = new HashMap<>();

  Groups(Hdf5File file) {
    this.file = file;
    this.root = new Place(file.rootAddress(), "", null);
    if (!new ObjectHeader(file, root.address).isGroup()) {
      throw damaged("the root is not a group", root.address);
    }
  }

  /** Returns null if the path leads nowhere. Refuses one that leads to another file. */
  @Nullable Place find(String path) {
    return follow(root, path, true);
  }

  private @Nullable Place follow(Place start, String path, boolean refusesExternal) {
    Deque<String> steps = new ArrayDeque<>(Arrays.asList(path.split("/", -1)));
    Place place = start;
    int softLinks = 0;
    while (!steps.isEmpty()) {
      String name = steps.pop();
      if (name.isEmpty() || name.equals(".")) {
        continue;
      }
      Link link = linksOf(place.address).get(name);
      if (link == null) {
        return null;
      } else if (link.address >= 0) {
        place = new Place(link.address, name, place);
      } else if (link.path != null && softLinks++ < MAX_SOFT_LINKS) {
        String[] more = link.path.split("/", -1);
        for (int i = more.length - 1; i >= 0; i--) {
          steps.push(more[i]);
        }
        place = link.path.startsWith("/") ? root : place;
      } else if (link.path == null && refusesExternal) {
        throw UnsupportedFile.of(
            "it is a link to another file, which is not followed; read that file instead");
      } else {
        return null;
      }
    }
    return place;
  }

  /** Returns what a group's hard links lead to. */
  List<Place> members(Place group) {
    return linksOf(group.address).entrySet().stream()
        .filter(link -> link.getValue().address >= 0)
        .map(link -> new Place(link.getValue().address, link.getKey(), group))
        .toList();
  }

  /**
   * Returns all below a group that is not a group, by each of its links' paths from the root. A
   * group is entered once, by the shortest path of hard links.
   */
  SortedMap<String, Place> below(Place top) {
    SortedMap<String, Place> found = new TreeMap<>();
    Set<Long> entered = new HashSet<>(Set.of(top.address));
    Deque<Place> waiting = new ArrayDeque<>(List.of(top));
    while (!waiting.isEmpty()) {
      Place group = waiting.remove();
      String prefix = group.group == null ? "" : group.path() + "/";
      if (prefix.length() > MAX_PATH_LENGTH) {
        throw UnsupportedFile.of(
            "a group's path is longer than %s characters".formatted(MAX_PATH_LENGTH));
      }
      for (Map.Entry<String, Link> link : linksOf(group.address).entrySet()) {
        Place member = follow(group, link.getKey(), false);
        if (member != null && !isGroup(member)) {
          found.put(prefix + link.getKey(), member);
        } else if (member != null && link.getValue().address >= 0 && entered.add(member.address)) {
          waiting.add(member);
        }
      }
    }
    return found;
  }

  /** An object that is damaged counts as an array, so that it fails only when it is asked for. */
  private boolean isGroup(Place place) {
    return Hdf5File.parseOr(false, () -> new ObjectHeader(file, place.address).isGroup());
  }

  private SortedMap<String, Link> linksOf(long address) {
    return links.computeIfAbsent(address, this::read);
  }

  private SortedMap<String, Link> read(long address) {
    ObjectHeader header = new ObjectHeader(file, address);
    SortedMap<String, Link> found = new TreeMap<>();
    if (header.has(ObjectHeader.SYMBOL_TABLE)) {
      addSymbols(header.get(ObjectHeader.SYMBOL_TABLE), found);
    }
    header.all(ObjectHeader.LINK).forEach(message -> addLink(message, found));
    for (ByteBuffer info : header.all(ObjectHeader.LINK_INFO)) {
      boolean tracksOrder = (u8(skip(info, 1)) & 1) != 0;
      long heapAddress = file.address(skip(info, tracksOrder ? Long.BYTES : 0));
      if (heapAddress >= 0) {
        FractalHeap heap = new FractalHeap(file, heapAddress);
        for (ByteBuffer hashAndId : new BTree2(file, file.address(info)).all()) {
          addLink(heap.get(skip(hashAndId, Integer.BYTES)), found);
        }
      }
    }
    if (found.keySet().stream()
        .anyMatch(name -> name.isEmpty() || name.equals(".") || name.contains("/"))) {
      throw damaged("a link has a name that no path can hold", address);
    }
    return found;
  }

  private void addSymbols(ByteBuffer message, Map<String, Link> found) {
    BTree1 tree = new BTree1(file, file.address(message), file.getSizeOfLengths());
    ByteBuffer names = new LocalHeap(file, file.address(message)).getDataBuffer();
    for (long node : tree.all()) {
      for (SymbolTableEntry entry : new GroupSymbolTableNode(file, node).getSymbolTableEntries()) {
        Link link =
            entry.getCacheType() == CACHES_SOFT_LINK
                ? new Link(-1, AttributeValues.text(names.position(entry.getLinkValueOffset())))
                : hardLink(file.address(entry.getObjectHeaderAddress()));
        if (found.put(AttributeValues.text(names.position(entry.getLinkNameOffset())), link)
            != null) {
          throw damaged("two links have one name", node);
        }
      }
    }
  }

  private void addLink(ByteBuffer message, Map<String, Link> found) {
    int flags = u8(skip(message, 1));
    int kind = (flags & HAS_KIND) == 0 ? HARD : u8(message);
    skip(
        message,
        ((flags & HAS_CREATION_ORDER) == 0 ? 0 : Long.BYTES)
            + ((flags & HAS_CHARSET) == 0 ? 0 : 1));
    found.put(
        AttributeValues.text(take(message, unsigned(message, 1 << (flags & 3)))),
        switch (kind) {
          case HARD -> hardLink(file.address(message));
          case SOFT -> new Link(-1, AttributeValues.text(take(message, u16(message))));
          default -> new Link(-1, null);
        });
  }

  private static Link hardLink(long address) {
    if (address < 0) {
      throw damaged("a link leads nowhere", address);
    }
    return new Link(address, null);
  }
}
