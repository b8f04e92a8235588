package io.sparktensor.spark.format.geotiff;

import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.image.TiffBlocks;
import io.sparktensor.gpu.image.TiffPage;
import io.sparktensor.gpu.image.TiffTags;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds a TIFF's pages, which are numbered from 0. Each page points to the next, and they are
 * followed only as far as needed. Some microscopes' stacks have tags for the first page alone, and
 * the samples of the others right behind its own.
 */
final class TiffPages {
  static final int DESCRIPTION = 270;

  private static final int MAX_PAGES = 1 << 20;
  private static final int NEW_SUBFILE_TYPE = 254;
  private static final int OVERVIEW_OR_MASK = 0b101;
  private static final int SUBFILE_TYPE = 255;
  private static final int OVERVIEW = 2;

  /** MetaMorph's tag with an entry for each plane. */
  private static final int STK_PLANES = 33629;

  private static final Pattern IMAGEJ = Pattern.compile("(?s)ImageJ=.*?\nimages=([0-9]{1,18})\n");
  private static final Pattern TIFFFILE = Pattern.compile("\\{\"shape\": \\[([0-9, ]{1,200})]");
  private static final Pattern LENGTH = Pattern.compile("[0-9]+");

  private final ByteSource file;
  private final TiffTags first;

  /** Of the tags from page 1 on. */
  private final List<Long> positions = new ArrayList<>();

  private final Set<Long> seen = new HashSet<>();
  private final BitSet overviewsAndMasks = new BitSet();
  private long next;

  /** The pages that share the first one's tags, and the bytes from each to the next. */
  private final long stacked;

  private final long step;

  TiffPages(ByteSource file) throws IOException {
    this.file = file;
    try {
      this.first = TiffTags.read(file);
      this.next = first.next();
      TiffPage page = new TiffPage(first);
      this.stacked = next == 0 ? declaredPages(page) : 1;
      this.step = stacked > 1 ? stackStep(page) : 0;
    } catch (TensorException e) {
      throw PageArray.marked(e);
    }
  }

  private long declaredPages(TiffPage page) throws IOException {
    String description = first.text(DESCRIPTION);
    Matcher imageJ = IMAGEJ.matcher(description);
    Matcher tifffile = TIFFFILE.matcher(description);
    if (imageJ.lookingAt()) {
      return Long.parseLong(imageJ.group(1));
    }
    if (tifffile.lookingAt() && description.contains("\"truncated\": true")) {
      return (long)
          (LENGTH
                  .matcher(tifffile.group(1))
                  .results()
                  .map(MatchResult::group)
                  .mapToDouble(Double::parseDouble)
                  .reduce(1, (a, b) -> a * b)
              / samplesIn(page));
    }
    return first.count(STK_PLANES);
  }

  private static double samplesIn(TiffPage page) {
    return page.shape().stream().mapToDouble(Long::doubleValue).reduce(1, (a, b) -> a * b);
  }

  /**
   * Returns 0 if the file does not hold the other pages. Programs that take one page out of a stack
   * often keep its description, so only room for a second page shows that there should be more.
   */
  private long stackStep(TiffPage page) throws IOException {
    long[] planes = page.isCompressed() ? null : new TiffBlocks(file, page).plainPlanes();
    if (planes == null) {
      if (first.has(STK_PLANES)) {
        throw UnsupportedFile.of("a compressed MetaMorph stack cannot be read");
      }
      return 0;
    }
    long bytes = ((long) samplesIn(page)) * page.dtype().bytes();
    long room = (file.size() - planes[0]) / bytes;
    if (room < 2) {
      return 0;
    }
    if (room < stacked) {
      throw new TensorException(
          "the TIFF declares a stack of %s pages, but holds %s; is the file cut short?"
              .formatted(stacked, room));
    }
    requireFew(stacked);
    return bytes;
  }

  private static void requireFew(long pages) {
    if (pages > MAX_PAGES) {
      throw UnsupportedFile.of("a TIFF may have %s pages, and this has more".formatted(MAX_PAGES));
    }
  }

  boolean has(int number) throws IOException {
    while (positions.size() < number && next != 0) {
      int page = positions.size() + 1;
      requireFew(page + 1L);
      if (seen.contains(next)) {
        throw new TensorException("the TIFF's pages run in a circle at page " + page);
      }
      TiffTags tags;
      try {
        tags = first.at(next);
      } catch (TensorException e) {
        throw new TensorException("page %s: %s".formatted(page, e.getMessage()), e);
      }
      overviewsAndMasks.set(
          page,
          (tags.number(NEW_SUBFILE_TYPE, 0) & OVERVIEW_OR_MASK) != 0
              || tags.number(SUBFILE_TYPE, 0) == OVERVIEW);
      seen.add(next);
      positions.add(next);
      next = tags.next();
    }
    return step > 0 ? number < stacked : number <= positions.size();
  }

  /** This and the methods below take a page that the file {@link #has}. */
  boolean isImage(int number) {
    return !overviewsAndMasks.get(number);
  }

  TiffTags tags(int number) throws IOException {
    return number == 0 || step > 0 ? first : first.at(positions.get(number - 1));
  }

  /** Returns the bytes in which the page's tags count their offsets. */
  ByteSource samples(int number) {
    return step == 0 ? file : new ByteSlice(file, number * step, file.size() - number * step);
  }
}
