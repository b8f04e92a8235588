package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.DATA;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.functions.Declaration.Result;
import io.sparktensor.kernels.functions.Declaration.Trait;
import io.sparktensor.kernels.functions.Implementation.Codec;
import java.util.List;

/** Functions between tensors and the bytes of files. */
public final class CodecFunctions {
  public static final Parameter<ImageMode> MODE = Parameters.text("mode", ImageMode::of).or("RGB");
  public static final Parameter<ImageEncoding> FORMAT =
      Parameters.text("format", ImageEncoding::of).or("png");

  /** A JPEG's, on libjpeg's scale. */
  public static final Parameter<Long> QUALITY = Parameters.integer("quality", 1, 100).or(75L);

  static final List<Declaration> ALL =
      List.of(
          function("tensor_decode_image", DATA, MODE)
              .doc(
                  "Decodes a PNG, JPEG, TIFF, WebP, GIF, BMP or Netpbm image to height, width and bands, turned upright by its EXIF orientation. The modes 'RGB', 'L' and 'RGBA' give uint8 as Pillow does, but 9 to 16 bits keep their highest 8; 'unchanged' keeps the depth, the bands and palette indices. data may also be Hugging Face's struct of bytes and path.")
              .example(
                  "tensor_to_string(tensor_decode_image(tensor_encode_image(tensor(array(array(7, 9)), 'uint8'))))",
                  "uint8[1, 2, 3] [[[7, 7, 7], [9, 9, 9]]]")
              .with(Trait.EXPANDS)
              .as(Codec.DECODE_IMAGE),
          function("tensor_encode_image", T, FORMAT, QUALITY)
              .giving(Result.BYTES)
              .doc(
                  "Encodes a tensor of height, width and optionally bands as an image file. 'png' holds 1 to 4 bands of uint8 or uint16; 'jpeg' and 'bmp' hold 1 or 3 bands of uint8; 'tiff' holds any number of bands, of integers up to 32 bits or of float32. quality, from 1 to 100, is that of a JPEG, as in Pillow; the other formats lose nothing.")
              .example(
                  "hex(substring(tensor_encode_image(tensor(array(array(7, 9)), 'uint8'), 'jpeg'), 1, 3))",
                  "FFD8FF")
              .as(Codec.ENCODE_IMAGE),
          function("tensor_decode_npy", DATA)
              .doc("Reads the bytes of a .npy file, as numpy.load does. It never unpickles.")
              .example(
                  "tensor_to_string(tensor_decode_npy(tensor_encode_npy(tensor(array(1, 2), 'int16'))))",
                  "int16[2] [1, 2]")
              .as(Codec.DECODE_NPY),
          function("tensor_encode_npy", T)
              .giving(Result.BYTES)
              .doc("Gives the bytes of a .npy file, as numpy.save does.")
              .example("length(tensor_encode_npy(tensor(array(1, 2), 'int16')))", "132")
              .as(Codec.ENCODE_NPY));

  private CodecFunctions() {}
}
