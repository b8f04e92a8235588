package io.sparktensor.gpu.image;

import com.twelvemonkeys.imageio.stream.ByteArrayImageInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import javax.imageio.ImageReader;
import javax.imageio.spi.IIORegistry;
import javax.imageio.spi.ImageReaderSpi;
import javax.imageio.spi.ImageReaderWriterSpi;
import javax.imageio.stream.ImageInputStream;

/** Opens ImageIO's readers without letting the order of installed plugins choose among them. */
final class Plugins {
  private Plugins() {}

  /** Finds the JDK's own plugin, whose class cannot be named from outside its module. */
  static <P extends ImageReaderWriterSpi> P ofJdk(Class<P> kind, String format) {
    return IIORegistry.getDefaultInstance()
        .getServiceProviders(kind, plugin -> isJdkPlugin(kind.cast(plugin), format), false)
        .next();
  }

  private static boolean isJdkPlugin(ImageReaderWriterSpi plugin, String format) {
    return plugin.getClass().getModule().equals(IIORegistry.class.getModule())
        && List.of(plugin.getFormatNames()).contains(format);
  }

  /** The caller closes the result. */
  static Reading open(ImageReaderSpi plugin, byte[] file) throws IOException {
    return open(plugin, new ByteArrayImageInputStream(file));
  }

  /** The caller closes the result. */
  static Reading open(ImageReaderSpi plugin, ImageInputStream input) throws IOException {
    ImageReader reader = plugin.createReaderInstance();
    List<String> warnings = new ArrayList<>();
    reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
    reader.setInput(input, /* seekForwardOnly= */ false, /* ignoreMetadata= */ true);
    return new Reading(reader, warnings);
  }

  /** A reader on bytes in memory, and what it has warned of. */
  record Reading(ImageReader reader, List<String> warnings) implements AutoCloseable {
    /** libjpeg warns of these, and then makes up the pixels that it lacks. */
    private static final Pattern LOST_JPEG_DATA =
        Pattern.compile("Truncated File|premature end|bad Huffman code|instead of RST");

    void requireWholeJpeg(ImageFormat format) {
      for (String warning : warnings) {
        if (LOST_JPEG_DATA.matcher(warning).find()) {
          throw format.damaged(warning);
        }
      }
    }

    @Override
    public void close() {
      reader.dispose();
    }
  }
}
