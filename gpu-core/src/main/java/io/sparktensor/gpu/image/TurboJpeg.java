package io.sparktensor.gpu.image;

import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.NativeLong;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decodes flawless JPEG files with the system's TurboJPEG library, if there is one. Thread-safe.
 */
final class TurboJpeg implements Jpeg.Shortcut {
  /** The calls of {@code turbojpeg.h} that versions 2 and 3 share. */
  interface NativeApi extends Library {
    @Nullable Pointer tjInitDecompress();

    int tjDecompressHeader3(
        Pointer decoder,
        byte[] file,
        NativeLong size,
        int[] width,
        int[] height,
        int[] sampling,
        int[] colors);

    int tjDecompress2(
        Pointer decoder,
        byte[] file,
        NativeLong size,
        Pointer pixels,
        int width,
        int pitch,
        int height,
        int format,
        int flags);

    int tjDestroy(Pointer decoder);
  }

  static final Jpeg.Shortcut INSTALLED =
      load(Platform.isLinux() ? "libturbojpeg.so.0" : "turbojpeg");

  private static final int RTLD_LAZY = 1;
  private static final int FORMAT_RGB = 0;
  private static final int FORMAT_GREY = 6;
  private static final int ACCURATE_DCT = 4096;
  private static final int STOP_ON_WARNING = 8192;

  private final NativeApi calls;

  private TurboJpeg(NativeApi calls) {
    this.calls = calls;
  }

  /** Gives no shortcut if the library is missing, or older than version 2. */
  static Jpeg.Shortcut load(String library) {
    // By default the library's symbols could take the place of those in the JDK's libjpeg.
    Map<String, ?> local =
        Platform.isLinux() ? Map.of(Library.OPTION_OPEN_FLAGS, RTLD_LAZY) : Map.of();
    try {
      NativeLibrary.getInstance(library, local).getFunction("tjGetErrorCode");
      return new TurboJpeg(Native.load(library, NativeApi.class, local));
    } catch (LinkageError missing) {
      return NONE;
    }
  }

  @Override
  public @Nullable HeapTensor decode(byte[] file, TensorType type) {
    Pointer decoder = calls.tjInitDecompress();
    if (decoder == null) {
      return null;
    }
    try (Memory pixels = new Memory(type.bytes())) {
      NativeLong size = new NativeLong(file.length);
      int[] width = {0};
      int[] height = {0};
      int format = type.shape().length(2) == 1 ? FORMAT_GREY : FORMAT_RGB;
      boolean decoded =
          calls.tjDecompressHeader3(decoder, file, size, width, height, new int[1], new int[1]) == 0
              && height[0] == type.shape().length(0)
              && width[0] == type.shape().length(1)
              && calls.tjDecompress2(
                      decoder,
                      file,
                      size,
                      pixels,
                      width[0],
                      0,
                      height[0],
                      format,
                      ACCURATE_DCT | STOP_ON_WARNING)
                  == 0;
      return decoded ? new HeapTensor(type, pixels.getByteArray(0, type.bytes())) : null;
    } finally {
      calls.tjDestroy(decoder);
    }
  }
}
