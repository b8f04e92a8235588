package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import com.twelvemonkeys.imageio.plugins.tiff.TIFFImageReaderSpi;
import com.twelvemonkeys.io.enc.DecoderStream;
import com.twelvemonkeys.io.enc.PackBitsDecoder;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.awt.image.Raster;
import java.io.IOException;
import java.io.InputStream;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.spi.ImageReaderSpi;

/** The codings of a TIFF that are left to TwelveMonkeys' ImageIO. */
public final class TiffImageIo {
  private static final ImageReaderSpi PLUGIN = new TIFFImageReaderSpi();

  private TiffImageIo() {}

  /** Returns the type that {@link #readWhole} gives, or refuses a page that is too large. */
  public static TensorType wholeType(TiffPage page) throws IOException {
    return Tiff.checkedType(page, ImageLimits.DEFAULT, "");
  }

  /**
   * Returns the samples of a page that {@link TiffPage#needsImageIo}.
   *
   * @param number counts the file's pages from 0
   */
  public static HeapTensor readWhole(ByteSource file, TiffPage page, int number)
      throws IOException {
    UnsupportedImage.unless(() -> ImageLimits.checkFile(file.size()), "");
    byte[] bytes = file.read(0, (int) file.size()).array();
    try {
      return read(bytes, page, wholeType(page), number);
    } catch (TensorException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw TIFF.damaged(e);
    }
  }

  static HeapTensor read(byte[] file, TiffPage page, TensorType type, int number)
      throws IOException {
    TiffCompression compression = page.compression();
    if (compression == TiffCompression.ZSTD || compression == TiffCompression.LZMA) {
      throw TIFF.unsupported("YCbCr colours or bands of different depths under " + compression);
    }
    // Chroma may be subsampled, so only the first band is certain to be there.
    if (compression == TiffCompression.NONE
        && page.width * page.height * page.bits / Byte.SIZE > file.length) {
      throw TIFF.tooFewBytes(page.width, page.height, file.length);
    }
    long[] starts = page.starts();
    long[] lengths = page.lengths();
    for (int part = 0; part < starts.length; part++) {
      if (starts[part] == 0) {
        throw TIFF.unsupported("CCITT or YCbCr strips or tiles left out");
      }
      if (starts[part] + (part < lengths.length ? lengths[part] : 0) > file.length) {
        throw TIFF.cutShort();
      }
    }
    Raster raster;
    try (Plugins.Reading reading = Plugins.open(PLUGIN, file)) {
      ImageReader reader = reading.reader();
      ImageReadParam inFileOrder = reader.getDefaultReadParam();
      Shape shape = type.shape();
      inFileOrder.setDestination(
          reader.getRawImageType(number).createBufferedImage(shape.length(1), shape.length(0)));
      // read() changes samples, so it serves only where colours must be converted.
      raster =
          page.photometric == Tiff.YCBCR
              ? reader.read(number, inFileOrder).getRaster()
              : reader.readRaster(number, inFileOrder);
      reading.requireWholeJpeg(TIFF);
    }
    if (raster.getNumBands() != page.bands) {
      throw TIFF.unsupported(page.bands + " bands in colour space " + page.photometric);
    }
    return page.photometric == Tiff.PALETTE
        ? Rasters.samples(raster, type.dtype())
        : Rasters.intensities(raster, type.dtype());
  }

  static InputStream packBits(InputStream stored) {
    return new DecoderStream(stored, new PackBitsDecoder());
  }
}
