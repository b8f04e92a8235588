package io.sparktensor.gpu.choice;

/**
 * The answer to a request.
 *
 * @param device the device's place in the host's list, or {@link #NONE}
 * @param reason why that one, or why none, in words that follow "because"
 */
public record Choice(int device, String reason) {
  public static final int NONE = -1;

  public boolean isFound() {
    return device != NONE;
  }
}
