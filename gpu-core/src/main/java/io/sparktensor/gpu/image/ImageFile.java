package io.sparktensor.gpu.image;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ir.HeapTensor;
import org.jspecify.annotations.Nullable;

/**
 * An image that is yet to be decoded.
 *
 * @param mode null where the user chose none
 * @param subject the file or function that errors and warnings name
 * @param lenient whether a file that is refused gives NULL
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record ImageFile(byte[] bytes, @Nullable ImageMode mode, String subject, boolean lenient) {
  /** Decodes on the host. Returns null for NULL. */
  public @Nullable HeapTensor decode() {
    try {
      return mode == null
          ? Images.decodeInDefaultMode(bytes, () -> subject)
          : Images.decode(bytes, mode);
    } catch (TensorException e) {
      if (lenient) {
        return null;
      }
      throw e.in(subject);
    }
  }
}
