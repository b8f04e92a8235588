package io.sparktensor.examples;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.SplittableRandom;
import javax.imageio.ImageIO;

/** Makes up labelled JPEGs, each of its own size and colours, the same on every run. */
final class Pictures {
  private static final int EACH_LABEL = 24;

  private enum Pattern {
    CHECKS,
    RINGS,
    STRIPES;

    /** Returns a shade from -1 to 1. */
    double at(double x, double y) {
      return switch (this) {
        case CHECKS -> Math.sin(x) * Math.sin(y);
        case RINGS -> Math.sin(Math.sqrt(x * x + y * y));
        case STRIPES -> Math.sin(x + y / 2);
      };
    }
  }

  private Pictures() {}

  /** Returns {@code folder}. */
  static Path write(Path folder) throws IOException {
    SplittableRandom random = new SplittableRandom(0);
    for (Pattern pattern : Pattern.values()) {
      Path label = folder.resolve("label=" + pattern.name().toLowerCase(Locale.ROOT));
      Files.createDirectories(label);
      for (int i = 0; i < EACH_LABEL; i++) {
        ImageIO.write(draw(pattern, random), "jpeg", label.resolve(i + ".jpg").toFile());
      }
    }
    return folder;
  }

  private static BufferedImage draw(Pattern pattern, SplittableRandom random) {
    int width = random.nextInt(200, 600);
    int height = random.nextInt(200, 500);
    double frequency = random.nextDouble(0.05, 0.3);
    int[] dark = random.ints(3, 0, 128).toArray();
    int[] light = random.ints(3, 128, 256).toArray();
    BufferedImage picture = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < width; x++) {
        double shade = (pattern.at(frequency * x, frequency * y) + 1) / 2;
        int colour = 0;
        for (int band = 0; band < dark.length; band++) {
          colour = colour << 8 | (int) (dark[band] + shade * (light[band] - dark[band]));
        }
        picture.setRGB(x, y, colour);
      }
    }
    return picture;
  }
}
