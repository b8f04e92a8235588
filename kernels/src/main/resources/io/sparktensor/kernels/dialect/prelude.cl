// The start of every program. Each helper gives what its namesake in JavaKernels gives,
// except that multiplyAdd, which only matrix products use, rounds once, and floatPower may differ in its last bit.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
// Each step rounds, as in NumPy: no fused multiply-add.
#pragma OPENCL FP_CONTRACT OFF

// Rounding a double quotient or root of floats gives the correctly rounded float.
#ifdef EXACT_FLOAT_DIVISION
#define divideFloat(a, b) ((a) / (b))
#define rootFloat(x) sqrt(x)
#else
#define divideFloat(a, b) ((float) ((double) (a) / (double) (b)))
#define rootFloat(x) ((float) sqrt((double) (x)))
#endif

#define bitsToFloat(bits) as_float(bits)
#define bitsToDouble(bits) as_double(bits)
#define floatToBits(value) as_int(value)
#define doubleToBits(value) as_long(value)
#define multiplyAdd(a, b, sum) fma(a, b, sum)
#define unsignedToFloat(bits) convert_float_rte(as_ulong(bits))
#define unsignedToDouble(bits) convert_double_rte(as_ulong(bits))

// Stores elements 4 * index to 4 * index + 3, with one instruction where the row's address allows.
#define STORE_FOUR(type, row, index, a, b, c, d)                   \
  if ((size_t) (row) % sizeof(type##4) == 0) {                     \
    ((__global type##4 *) (row))[index] = (type##4) (a, b, c, d);  \
  } else {                                                         \
    vstore4((type##4) (a, b, c, d), index, (__global type *) (row)); \
  }

// Unlike fmin and fmax: NaN wins, and -0.0 is below 0.0.
#define DEFINE_EXTREMES(real, whole)                                              \
  real min_##real(real a, real b) {                                               \
    return a == b ? as_##real(as_##whole(a) | as_##whole(b)) : a < b || isnan(a) ? a : b; \
  }                                                                               \
  real max_##real(real a, real b) {                                               \
    return a == b ? as_##real(as_##whole(a) & as_##whole(b)) : a > b || isnan(a) ? a : b; \
  }
DEFINE_EXTREMES(float, int)
DEFINE_EXTREMES(double, long)

long doubleToUnsigned(double value) {
  return value > 0 ? (value < 0x1p64 ? as_long((ulong) value) : -1L) : 0L;
}

float halfToFloat(int bits) {
  ushort stored = (ushort) bits;
  return vload_half(0, (const __private half *) &stored);
}

int floatToHalf(float value) {
  ushort stored;
  vstore_half_rte(value, 0, (__private half *) &stored);
  return isnan(value) ? 0x7E00 : stored;
}

int floatToBfloat(float value) {
  uint bits = as_uint(value);
  return isnan(value) ? 0x7FC0 : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

float roundToOdd(double value) {
  float nearest = (float) value;
  if ((double) nearest == value || isnan(value)) {
    return nearest;
  }
  return as_float((as_int(nearest) - (fabs((double) nearest) > fabs(value) ? 1 : 0)) | 1);
}

static long wholePower(long base, long exponent) {
  ulong result = 1;
  ulong square = base;
  for (ulong rest = exponent; rest != 0; rest >>= 1) {
    result *= (rest & 1) != 0 ? square : 1;
    square *= square;
  }
  return result;
}

// C rounds towards zero, and may trap on a divisor of 0, or of -1 under the least integer.
#define DEFINE_FLOOR_DIVIDE(name, whole)                      \
  static whole name(whole a, whole b) {                       \
    if (b == 0 || b == -1) return (u##whole) a * b;           \
    whole quotient = a / b;                                   \
    return quotient - ((a ^ b) < 0 && quotient * b != a);     \
  }
DEFINE_FLOOR_DIVIDE(floorDivideInt, int)
DEFINE_FLOOR_DIVIDE(floorDivideLong, long)

static long floorDivideUnsigned(long a, long b) {
  return b == 0 ? 0 : (ulong) a / (ulong) b;
}

// A count stays below 2^31, so only its low word changes.
static void countUp(__global uchar *counts, int bin) {
  atomic_inc((volatile __global int *) ((__global long *) counts + bin));
}

static void countUpBy(__global uchar *counts, int bin, int more) {
  if (more > 0) atomic_add((volatile __global int *) ((__global long *) counts + bin), more);
}

// Finds the last row whose first item is at most `item`. Rows' entries are `stride` words apart.
int rowOfItem(__global const uchar *table, int first, int stride, int rows, int item) {
  int low = 0;
  for (int count = rows; count > 1;) {
    int step = count >> 1;
    low += ((__global const long *) table)[first + (low + step) * stride] <= item ? step : 0;
    count -= step;
  }
  return low;
}
