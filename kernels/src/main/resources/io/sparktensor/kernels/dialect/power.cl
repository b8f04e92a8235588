// A float's power, nearly always rounded correctly, without float64, which most GPUs are slow at. OpenCL's own pow
// may be 16 units off. A float2 here is a number of twice the precision: the sum of a float and a far smaller one.

static float2 wideSum(float2 a, float2 b) {
  float sum = a.x + b.x, of_b = sum - a.x;
  float rest = (a.x - (sum - of_b)) + (b.x - of_b) + a.y + b.y, high = sum + rest;
  return (float2) (high, rest - (high - sum));
}

static float2 wideProduct(float2 a, float2 b) {
  float product = a.x * b.x;
  return (float2) (product, fma(a.x, b.y, fma(a.y, b.x, fma(a.x, b.x, -product))));
}

#define WIDE(value) ((float2) (value, 0))
#define WIDE_LN2 ((float2) (0x1.62e43p-1f, -0x1.05c61p-29f))

// With x = m 2^e and s = (m - 1) / (m + 1), this is e ln 2 + 2 s (1 + s^2 / 3 + s^4 / 5 + ...).
static float2 wideLog(float x) {
  int e;
  float m = frexp(x, &e);
  if (m < M_SQRT1_2_F) m *= 2, e--;
  float2 divisor = wideSum(WIDE(m), WIDE(1));
  float high = (m - 1) / divisor.x;
  float2 s = (float2) (high, fma(-high, divisor.y, fma(-high, divisor.x, m - 1)) / divisor.x);
  float2 square = wideProduct(s, s);
  float t = square.x + square.y, tail = t * (1.f / 5 + t * (1.f / 7 + t * (1.f / 9 + t * (1.f / 11 + t * (1.f / 13)))));
  float2 series = wideProduct(square, wideSum((float2) (0x1.555556p-2f, -0x1.555556p-27f), WIDE(tail)));
  return wideSum(wideProduct(WIDE(e), WIDE_LN2), 2 * wideSum(s, wideProduct(s, series)));
}

static float floatPower(float x, float y) {
  if (x == 0 || !isfinite(x) || !isfinite(y) || (x < 0 && y != rint(y))) return pow(x, y);
  float2 z = wideProduct(WIDE(y), wideLog(fabs(x)));
  if (fabs(z.x) > 110) z = WIDE(copysign(110.f, z.x));
  float n = rint(z.x * M_LOG2E_F);
  float2 r = wideSum(z, wideProduct(WIDE(-n), WIDE_LN2));
  float t = r.x, tail = t * (1.f / 6 + t * (1.f / 24 + t * (1.f / 120 + t * (1.f / 720 + t * (1.f / 5040 + t / 40320)))));
  float2 rest = wideProduct(wideProduct(r, r), wideSum(WIDE(0.5f), WIDE(tail)));
  float power = ldexp(wideSum(wideSum(WIDE(1), r), rest).x, (int) n);
  return x < 0 && y / 2 != rint(y / 2) ? -power : power;
}
