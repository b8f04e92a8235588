package io.sparktensor.kernels.functions;

import io.sparktensor.kernels.TensorException;

/** The bands that a decoded image is given. */
public enum ImageMode {
  RGB,
  L,
  RGBA,
  /** The file's own depth, bands and palette indices. */
  UNCHANGED;

  /** Reads a mode's name, in any case. */
  public static ImageMode of(String name) {
    for (ImageMode mode : values()) {
      if (mode.name().equalsIgnoreCase(name)) {
        return mode;
      }
    }
    throw new TensorException("unknown mode '" + name + "'; use RGB, L, RGBA or unchanged");
  }
}
