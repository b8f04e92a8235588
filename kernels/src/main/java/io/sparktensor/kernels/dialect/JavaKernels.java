package io.sparktensor.kernels.dialect;

import io.sparktensor.kernels.ir.Elements;
import sun.misc.Unsafe;

/** What a program in the Java dialect extends: its entry point, and the helpers that it calls. */
public abstract class JavaKernels {
  private static final Unsafe MEMORY = NativeMemory.UNSAFE;
  private static final double LN_2 = Math.log(2);

  /**
   * Runs one kernel for each of {@code ids}. {@code table} and {@code buffers} are native
   * addresses.
   */
  public abstract void run(
      int kernel, long table, int base, int rows, int items, int ids, long[] buffers);

  public static int loadByte(long pointer, long index) {
    return MEMORY.getByte(pointer + index);
  }

  public static int loadUnsignedByte(long pointer, long index) {
    return loadByte(pointer, index) & 0xFF;
  }

  public static int loadShort(long pointer, long index) {
    return MEMORY.getShort(pointer + 2L * index);
  }

  public static int loadUnsignedShort(long pointer, long index) {
    return loadShort(pointer, index) & 0xFFFF;
  }

  public static int loadInt(long pointer, long index) {
    return MEMORY.getInt(pointer + 4L * index);
  }

  public static long loadLong(long pointer, long index) {
    return MEMORY.getLong(pointer + 8L * index);
  }

  public static float loadFloat(long pointer, long index) {
    return MEMORY.getFloat(pointer + 4L * index);
  }

  public static double loadDouble(long pointer, long index) {
    return MEMORY.getDouble(pointer + 8L * index);
  }

  public static void storeByte(long pointer, long index, int value) {
    MEMORY.putByte(pointer + index, (byte) value);
  }

  public static void storeShort(long pointer, long index, int value) {
    MEMORY.putShort(pointer + 2L * index, (short) value);
  }

  public static void storeInt(long pointer, long index, int value) {
    MEMORY.putInt(pointer + 4L * index, value);
  }

  public static void storeLong(long pointer, long index, long value) {
    MEMORY.putLong(pointer + 8L * index, value);
  }

  public static void storeFloat(long pointer, long index, float value) {
    MEMORY.putFloat(pointer + 4L * index, value);
  }

  public static void storeDouble(long pointer, long index, double value) {
    MEMORY.putDouble(pointer + 8L * index, value);
  }

  public static float bitsToFloat(int bits) {
    return Float.intBitsToFloat(bits);
  }

  public static double bitsToDouble(long bits) {
    return Double.longBitsToDouble(bits);
  }

  public static float unsignedToFloat(long bits) {
    return bits >= 0 ? (float) bits : (float) ((bits >>> 1) | (bits & 1)) * 2;
  }

  public static double unsignedToDouble(long bits) {
    return Elements.unsignedToDouble(bits);
  }

  public static long doubleToUnsigned(double value) {
    return value >= 0x1p63 ? (long) (value - 0x1p63) | Long.MIN_VALUE : Math.max((long) value, 0);
  }

  public static float halfToFloat(int bits) {
    return Elements.halfToFloat(bits);
  }

  public static int floatToHalf(float value) {
    return Elements.floatToHalf(value);
  }

  public static int floatToBfloat(float value) {
    return Elements.floatToBfloat(value);
  }

  public static float roundToOdd(double value) {
    return Elements.roundToOdd(value);
  }

  public static int floatToBits(float value) {
    return Float.floatToRawIntBits(value);
  }

  public static long doubleToBits(double value) {
    return Double.doubleToRawLongBits(value);
  }

  // Not x == x, which the JIT may compile to code that takes dozens of cycles for a NaN.
  public static boolean isNumber(float x) {
    return (floatToBits(x) & Integer.MAX_VALUE) <= floatToBits(Float.POSITIVE_INFINITY);
  }

  public static boolean isNumber(double x) {
    return (doubleToBits(x) & Long.MAX_VALUE) <= doubleToBits(Double.POSITIVE_INFINITY);
  }

  // Not Math.fma, which takes microseconds on a processor without it.
  public static float multiplyAdd(float a, float b, float sum) {
    return a * b + sum;
  }

  public static double multiplyAdd(double a, double b, double sum) {
    return a * b + sum;
  }

  public static float floatPower(float base, float exponent) {
    return (float) Math.pow(base, exponent);
  }

  public static long wholePower(long base, long exponent) {
    long result = 1;
    long square = base;
    for (long rest = exponent; rest != 0; rest >>>= 1) {
      result *= (rest & 1) != 0 ? square : 1;
      square *= square;
    }
    return result;
  }

  public static int floorDivideInt(int a, int b) {
    return b == 0 ? 0 : Math.floorDiv(a, b);
  }

  public static long floorDivideLong(long a, long b) {
    return b == 0 ? 0 : Math.floorDiv(a, b);
  }

  public static long floorDivideUnsigned(long a, long b) {
    return b == 0 ? 0 : Long.divideUnsigned(a, b);
  }

  public static float rootFloat(float x) {
    return (float) Math.sqrt(x);
  }

  // From here to popcount: what OpenCL has built in, and Math lacks under that name.
  public static float fmod(float a, float b) {
    return a % b;
  }

  public static double fmod(double a, double b) {
    return a % b;
  }

  public static float copysign(float size, float sign) {
    return Math.copySign(size, sign);
  }

  public static double copysign(double size, double sign) {
    return Math.copySign(size, sign);
  }

  public static float trunc(float x) {
    return (float) trunc((double) x);
  }

  public static double trunc(double x) {
    return Math.copySign(Math.floor(Math.abs(x)), x);
  }

  public static float erf(float x) {
    return (float) ErrorFunction.of(x);
  }

  public static double erf(double x) {
    return ErrorFunction.of(x);
  }

  public static float log2(float x) {
    return (float) (Math.log(x) / LN_2);
  }

  /** Takes the nearest power of two out first, so that those are exact. */
  public static double log2(double x) {
    int exponent =
        x < Double.MIN_NORMAL ? Math.getExponent(x * 0x1.8p54) - 54 : Math.getExponent(x * 1.5);
    return exponent + Math.log(Math.scalb(x, -exponent)) / LN_2;
  }

  public static int clz(int bits) {
    return Integer.numberOfLeadingZeros(bits);
  }

  public static int clz(long bits) {
    return Long.numberOfLeadingZeros(bits);
  }

  public static int popcount(int bits) {
    return Integer.bitCount(bits);
  }

  public static long popcount(long bits) {
    return Long.bitCount(bits);
  }

  public static void countUp(long counts, int bin) {
    storeLong(counts, bin, loadLong(counts, bin) + 1);
  }

  public static long offerEntry(long entries, int count, long key, int position) {
    return JavaSorter.offer(entries, count, key, position);
  }

  public static void sortHeap(long entries, int count) {
    JavaSorter.sort(entries, count);
  }

  public static long entryPosition(long entries, int index) {
    return JavaSorter.position(entries, index);
  }

  public static int rowOfItem(long table, int first, int stride, int rows, int item) {
    int low = 0;
    for (int count = rows; count > 1; count -= count >> 1) {
      low += loadLong(table, first + (low + (count >> 1)) * stride) <= item ? count >> 1 : 0;
    }
    return low;
  }
}
