// The screen for any device: a product in float32, as Screen explains. It follows search.cl.

#define SLICE 16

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
  Size size = size_of(settings, label_of(vectors, row)->norm);
  for (int i = start; i < start + BUNCH; i++) {
    double value = 0;
    if (i < vectors->length) value = size.huge ? 0 : element(vectors->dtype, elements, i) * size.scale;
    if (i == vectors->length) value = is_query ? settings->error * size.scaled + TINY : size.huge ? 0 : size.scaled;
    if (i == vectors->length + 1) value = is_query ? 1 : size.huge ? 10 * MAX_FLOOR : TINY - size.lost;
    forms[i * TILE] = value;
  }
#endif
}

KERNEL(kernel0, GROUP) {
  if (get_global_id(0) == 0) *wasted = 0;
  write_forms(settings, stored, first, rows, false, (__global Word *) stored_forms);
}

KERNEL(kernel1, GROUP) { write_forms(settings, queries, first, rows, true, (__global Word *) query_forms); }

// Multiplies a tile of queries with one of stored vectors. Each work-item takes a bunch of either.
KERNEL(kernel2, GROUP) {
  __local Words left[SLICE * TILE / 4], right[SLICE * TILE / 4];
  int item = get_local_id(0), x = item % (TILE / BUNCH), y = item / (TILE / BUNCH);
  int down = get_group_id(0) / tiles_of(stored), across = get_group_id(0) % tiles_of(stored);
  int words = settings->depth * (TILE / 4), end = tiles_meet(settings, queries, first / TILE + down, across) ? words : 0;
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
