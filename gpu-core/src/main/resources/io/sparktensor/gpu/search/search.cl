// Finds each query's nearest stored vectors. SearchKernels launches these, and defines MEASURE.
//
// A product in float32 bounds each pair's merit from above, as Screen explains. Only the largest of each BUNCH of
// products is written. Where that reaches a query's worst match so far, the bunch is scored in float64, as Merits does.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define COSINE 0
#define DOT 1
#define L2 2
#define HAMMING 3

#define GROUP 256
#define TILE 128
#define SLICE 16
#define BUNCH 8
#define SUMS 8

#define TINY 1e-30
#define MAX_NORM 1e15
#define MAX_FLOOR 1e29

enum { FLOAT32, FLOAT16, BFLOAT16, FLOAT64, INT8, UINT8 };

// Each query's range of stored vectors follows.
typedef struct { double unit, error; int depth, k, distinct, unused; } Settings;

// The labels follow, and then the elements.
typedef struct { int dtype, length, stride, count; } Vectors;
typedef struct { double norm; long tie, identity, place; } Label;

typedef struct { double merit; long tie, place; } Match;

// What a form consists of. For hamming, the product is minus the number of bits that differ.
#if MEASURE == HAMMING
typedef int Word;
typedef int4 Words;
#define ADD_PRODUCT(sum, a, b) sum -= popcount((Words) (a) ^ (b))
#else
typedef float Word;
typedef float4 Words;
#define ADD_PRODUCT(sum, a, b) sum = fma((Words) (a), b, sum)
#endif

#define KERNEL(name, size)                                                                                \
  __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void name(                                   \
      __global const Settings *settings, int first, int rows, int items, __global const Vectors *queries, \
      __global const Vectors *stored, __global Match *matches, __global Word *query_forms,                \
      __global Word *stored_forms, __global float *largest)

__global const Label *label_of(__global const Vectors *vectors, int index) {
  return (__global const Label *) (vectors + 1) + index;
}

__global const uchar *elements_of(__global const Vectors *vectors, int index) {
  return (__global const uchar *) label_of(vectors, vectors->count) + (long) index * vectors->stride;
}

int2 range_of(__global const Settings *settings, int query) {
  return ((__global const int2 *) (settings + 1))[query];
}

int tiles_of(__global const Vectors *vectors) {
  return (vectors->count + TILE - 1) / TILE;
}

double element(int dtype, __global const uchar *elements, int i) {
  switch (dtype) {
    case FLOAT32: return ((__global const float *) elements)[i];
    case FLOAT16: return vload_half(i, (__global const half *) elements);
    case BFLOAT16: return as_float((uint) ((__global const ushort *) elements)[i] << 16);
    case FLOAT64: return ((__global const double *) elements)[i];
    case INT8: return ((__global const char *) elements)[i];
    default: return elements[i];
  }
}

// Writes the forms of some vectors as [tile][element][slot]. A bunch has four slots in each half of its tile, so that
// neighbouring work-items read neighbouring local memory.
void write_forms(__global const Settings *settings, __global const Vectors *vectors, int first, int rows, bool is_query,
                 __global Word *forms) {
  int parts = settings->depth / BUNCH, slot = get_global_id(0) % TILE;
  int tile = get_global_id(0) / TILE / parts, start = get_global_id(0) / TILE % parts * BUNCH;
  if (tile * TILE >= rows) return;
  int row = first + min(tile * TILE + slot % (TILE / 2) / 4 * BUNCH + slot / (TILE / 2) * 4 + slot % 4, rows - 1);
  __global const uchar *elements = elements_of(vectors, row);
  forms += (long) tile * settings->depth * TILE + slot;
#if MEASURE == HAMMING
  for (int i = start; i < start + BUNCH; i++)
    forms[i * TILE] = i < vectors->stride / 4 ? ((__global const int *) elements)[i] : 0;
#else
  double norm = label_of(vectors, row)->norm, scale = 1 / (MEASURE == COSINE && norm > 0 ? norm : settings->unit);
  double scaled = norm * scale, lost = MEASURE == L2 ? scaled * scaled * (0.5 - settings->error) : 0;
  bool huge = scaled > MAX_NORM;
  for (int i = start; i < start + BUNCH; i++) {
    double value = 0;
    if (i < vectors->length) value = huge ? 0 : element(vectors->dtype, elements, i) * scale;
    if (i == vectors->length) value = is_query ? settings->error * scaled + TINY : huge ? 0 : scaled;
    if (i == vectors->length + 1) value = is_query ? 1 : huge ? 10 * MAX_FLOOR : TINY - lost;
    forms[i * TILE] = value;
  }
#endif
}

KERNEL(kernel0, GROUP) { write_forms(settings, stored, first, rows, false, stored_forms); }

KERNEL(kernel1, GROUP) { write_forms(settings, queries, first, rows, true, query_forms); }

// Multiplies a tile of queries with one of stored vectors. Each work-item takes a bunch of either.
KERNEL(kernel2, GROUP) {
  __local Words left[SLICE * TILE / 4], right[SLICE * TILE / 4];
  __local int wanted;
  int item = get_local_id(0), x = item % (TILE / BUNCH), y = item / (TILE / BUNCH);
  int down = get_group_id(0) / tiles_of(stored), across = get_group_id(0) % tiles_of(stored);
  if (item == 0) wanted = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  int2 range = range_of(settings, first + min(down * TILE + item % TILE, rows - 1));
  if (range.x < (across + 1) * TILE && range.y > across * TILE) atomic_or(&wanted, 1);
  barrier(CLK_LOCAL_MEM_FENCE);

  int words = settings->depth * (TILE / 4), end = wanted ? words : 0;
  __global const Words *from_left = (__global const Words *) query_forms + (long) down * words + item;
  __global const Words *from_right = (__global const Words *) stored_forms + (long) across * words + item;
  Words low[BUNCH], high[BUNCH];
#pragma unroll
  for (int i = 0; i < BUNCH; i++) low[i] = high[i] = 0;
  for (int at = 0; at < end; at += SLICE * TILE / 4) {
    left[item] = from_left[at];
    left[item + GROUP] = from_left[at + GROUP];
    right[item] = from_right[at];
    right[item + GROUP] = from_right[at + GROUP];
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int step = 0; step < SLICE * TILE / 4; step += TILE / 4) {
      Words a = left[step + y], b = left[step + y + TILE / 8], c = right[step + x], d = right[step + x + TILE / 8];
      Word own[BUNCH] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
#pragma unroll
      for (int i = 0; i < BUNCH; i++) {
        ADD_PRODUCT(low[i], own[i], c);
        ADD_PRODUCT(high[i], own[i], d);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (end == 0) return;
#pragma unroll
  for (int i = 0; i < BUNCH; i++) {
    Words most = max(low[i], high[i]);
    long at = ((long) (down * TILE + y * BUNCH + i) * tiles_of(stored) + across) * (TILE / BUNCH) + x;
    largest[at] = max(max(most.x, most.y), max(most.z, most.w));
  }
}

float floor_of(__global const Settings *settings, double merit, double query_norm) {
#if MEASURE == L2
  double norm = query_norm / settings->unit, distance = merit / settings->unit, slack = settings->error * 0x1p-28;
  double least = norm * norm * (0.5 - slack) - distance * distance * (0.5 + slack);
#else
  double least = MEASURE == DOT ? merit / settings->unit / settings->unit : merit;
#endif
  return fmin(least, MAX_FLOOR);
}

// Returns one of a pair's SUMS partial sums.
double partial_sum(__global const Vectors *queries, int query, __global const Vectors *stored, int row, int part) {
  __global const uchar *a = elements_of(queries, query), *b = elements_of(stored, row);
  double sum = 0;
#if MEASURE == HAMMING
  for (int i = part; i < stored->stride / 4; i += SUMS)
    sum -= popcount(((__global const uint *) a)[i] ^ ((__global const uint *) b)[i]);
#else
  for (int i = part; i < stored->length; i += SUMS) {
    double x = element(queries->dtype, a, i), y = element(stored->dtype, b, i);
    sum += MEASURE == L2 ? (y - x) * (y - x) : x * y;
  }
#endif
  return sum;
}

double merit_of(__local const double *sums, double query_norm, double norm) {
  double total = 0;
  for (int part = 0; part < SUMS; part++) total += sums[part];
  if (MEASURE == L2) return -sqrt(total);
  if (MEASURE != COSINE || query_norm * norm == 0) return total;
  return query_norm == norm && sqrt(total) == norm ? 1 : clamp(total / (query_norm * norm), -1.0, 1.0);
}

bool beats(Match a, Match b) {
  return a.merit != b.merit ? a.merit > b.merit : a.tie != b.tie ? a.tie < b.tie : a.place < b.place;
}

void offer(__global Match *heap, int k, Match match) {
  if (!beats(match, heap[0])) return;
  int hole = 0;
  while (2 * hole + 1 < k) {
    int child = 2 * hole + 1;
    if (child + 1 < k && beats(heap[child], heap[child + 1])) child++;
    if (!beats(match, heap[child])) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = match;
}

// Scores one query's bunches that may hold a match, one after another, since each can rule the later ones out.
KERNEL(kernel3, BUNCH * SUMS) {
  __local double sums[BUNCH * SUMS];
  __local float least;
  __local int next;
  int item = get_local_id(0), query = first + get_group_id(0);
  int2 range = range_of(settings, query);
  int end = (range.y + BUNCH - 1) / BUNCH, own = range.x / BUNCH + item;
  Label label = *label_of(queries, query);
  __global Match *heap = matches + (long) query * settings->k;
  largest += (long) get_group_id(0) * tiles_of(stored) * (TILE / BUNCH);
  if (item == 0) {
    least = floor_of(settings, heap->merit, label.norm);
    next = end;
  }
  int bunch;
  do {
    barrier(CLK_LOCAL_MEM_FENCE);
    while (own < end && largest[own] < least) own += BUNCH * SUMS;
    if (own < end) atomic_min(&next, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    bunch = next;
    if (own == bunch) own += BUNCH * SUMS;
    int row = bunch * BUNCH + item / SUMS;
    if (row < range.y) sums[item] = partial_sum(queries, query, stored, row, item % SUMS);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) {
      for (row = max(bunch * BUNCH, range.x); row < min((bunch + 1) * BUNCH, range.y); row++) {
        Label other = *label_of(stored, row);
        Match match = {merit_of(sums + row % BUNCH * SUMS, label.norm, other.norm), other.tie, other.place};
        if (!settings->distinct || other.identity != label.identity) offer(heap, settings->k, match);
      }
      least = floor_of(settings, heap->merit, label.norm);
      next = end;
    }
  } while (bunch < end);
}

// Copies so many words of the matches to a buffer that is downloaded.
KERNEL(kernel4, GROUP) {
  int word = get_global_id(0);
  if (word < rows) ((__global long *) largest)[word] = ((__global const long *) matches)[word];
}
