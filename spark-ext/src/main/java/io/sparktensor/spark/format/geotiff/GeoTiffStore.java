package io.sparktensor.spark.format.geotiff;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.image.TiffPage;
import io.sparktensor.gpu.image.TiffTags;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.store.ArrayHeader;
import io.sparktensor.spark.format.store.ArrayStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A TIFF, with an array of height, width and bands for each page but its overviews and masks. The
 * first has the empty name, and the others are {@code page1} and so on, by their place in the file.
 */
public final class GeoTiffStore implements ArrayStore {
  private static final Pattern NAME = Pattern.compile("page([1-9][0-9]{0,8})");

  private final TiffPages pages;

  public static boolean recognizes(ByteSource file) throws IOException {
    return TiffTags.recognizes(file);
  }

  /** Borrows {@code file}. */
  public GeoTiffStore(ByteSource file) throws IOException {
    this.pages = new TiffPages(file);
  }

  @Override
  public List<String> names() throws IOException {
    List<String> names = new ArrayList<>(List.of(""));
    for (int number = 1; pages.has(number); number++) {
      if (pages.isImage(number)) {
        names.add("page" + number);
      }
    }
    return names;
  }

  @Override
  public @Nullable Entry find(String name) throws IOException {
    Matcher further = NAME.matcher(name);
    int number = further.matches() ? Integer.parseInt(further.group(1)) : 0;
    if (!name.isEmpty() && (number == 0 || !pages.has(number) || !pages.isImage(number))) {
      return null;
    }
    TiffTags tags = pages.tags(number);
    TiffPage page = new TiffPage(tags);
    ObjectNode attributes = JsonNodeFactory.instance.objectNode();
    GeoKeys.describe(tags, attributes);
    DType dtype = dtypeOrNull(page);
    GdalTags.describe(tags, page, dtype, attributes);
    String description = tags.text(TiffPages.DESCRIPTION);
    if (!description.isEmpty()) {
      attributes.put("description", description);
    }
    ArrayHeader header =
        new ArrayHeader(
            dtype != null ? dtype.toString() : page.isComplex() ? "complex" : "unknown",
            page.shape(),
            page.blockShape(),
            Arrays.asList("y", "x", "band"),
            attributes);
    ByteSource samples = pages.samples(number);
    return new Entry(header, tile -> PageArray.open(samples, tags, page, number, tile));
  }

  private static @Nullable DType dtypeOrNull(TiffPage page) {
    try {
      return page.dtype();
    } catch (TensorException ofNoDtype) {
      return null;
    }
  }
}
