// Decodes baseline JPEGs to libjpeg's exact pixels. BaselineJpeg packs a file, and JpegKernels launches these.
//
// A Huffman stream can only be read from its start, but a reader that starts anywhere soon falls into step with
// it. So each work-item takes a chunk, decodes it from a guess, and again from where its neighbour ended, until no
// end changes. The kernels trust a Header, which the host has checked, and nothing in the coded data.

#define GROUP 256
#define QUICK_BITS 10
#define PIXELS_PER_ITEM 8
#define BYTES_PER_ITEM 32

typedef struct {
  int limits[16];  // the first 16 bits of any code of this length, or of a shorter one, are below this
  int offsets[16]; // from a code of this length to its place among the symbols
  uchar symbols[256];
} Huffman;

// The restart intervals follow this, with one more for the end, and then the coded data.
typedef struct {
  int width, height, components, luma_across, luma_down, bands, orientation;
  int blocks, blocks_in_interval, intervals, chunk_bytes, chunks;
  ushort quantizers[3][64];
  Huffman codes[6]; // each component's DC, then its AC
} Header;

typedef struct { int first_byte, first_chunk; } Interval;

// A row that the host decoded has plain_bytes of pixels in place of a Header. In a JPEG's row that is negative.
enum { ENTROPY, TRANSFORM, COLOUR };
typedef struct { int input, output, plain_bytes, first_block, first_group[3], unused; } Row;

// place is 64 times the block within its coding unit, plus the coefficient.
typedef struct { int bit, place; } Position;

// sums holds the three components' DC differences, and the number of blocks that ended.
typedef struct { Position start, end; uint4 sums; } Chunk;

typedef struct { int first_bit, end_bit, interval, opens, closes; } Span;

typedef struct {
  ushort quick[6][1 << QUICK_BITS];
  Huffman codes[6];
} Tables;

__constant uchar ZIGZAG[64] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

#define KERNEL(name)                                                                                      \
  __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void name(                                  \
      __global const Row *table, int base, int rows, int items, __global const uchar *input,              \
      __global Chunk *all_chunks, __global short *all_coefficients, __global uchar *all_samples,          \
      __global uchar *output, __global int *doubts)

int row_of_group(__global const Row *table, int rows, int phase) {
  int low = 0, high = rows - 1;
  while (low < high) {
    int middle = (low + high + 1) >> 1;
    if (table[middle].first_group[phase] <= (int) get_group_id(0)) low = middle;
    else high = middle - 1;
  }
  return low;
}

__global const Interval *intervals_of(__global const Header *image) {
  return (__global const Interval *) (image + 1);
}

Span span_of(__global const Header *image, int chunk) {
  __global const Interval *intervals = intervals_of(image);
  int low = 0, high = image->intervals - 1;
  while (low < high) {
    int middle = (low + high + 1) >> 1;
    if (intervals[middle].first_chunk <= chunk) low = middle;
    else high = middle - 1;
  }
  int first = intervals[low].first_byte + (chunk - intervals[low].first_chunk) * image->chunk_bytes;
  Span span;
  span.first_bit = 8 * first;
  span.end_bit = 8 * min(first + image->chunk_bytes, intervals[low + 1].first_byte);
  span.interval = low;
  span.opens = chunk == intervals[low].first_chunk;
  span.closes = chunk + 1 == intervals[low + 1].first_chunk;
  return span;
}

// Gives 256 times the length of the code that these 16 bits start with, plus its symbol; 0 if none is in range.
int look_up(__local const Huffman *code, int bits, int shortest, int longest) {
  for (int length = shortest; length <= longest; length++) {
    if (bits < code->limits[length - 1]) {
      return length << 8 | code->symbols[((bits >> (16 - length)) + code->offsets[length - 1]) & 255];
    }
  }
  return 0;
}

void load_tables(__global const Header *image, __local Tables *tables) {
  int count = 2 * image->components;
  for (int word = get_local_id(0); word < count * (int) (sizeof(Huffman) / 4); word += GROUP) {
    ((__local int *) tables->codes)[word] = ((__global const int *) image->codes)[word];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int entry = get_local_id(0); entry < count << QUICK_BITS; entry += GROUP) {
    int code = entry >> QUICK_BITS, prefix = entry & ((1 << QUICK_BITS) - 1);
    tables->quick[code][prefix] = look_up(tables->codes + code, prefix << (16 - QUICK_BITS), 1, QUICK_BITS);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

uint big_endian(uint word) {
  return rotate(word & 0x00ff00ffu, 24u) | rotate(word & 0xff00ff00u, 8u);
}

// Decodes the symbols that start before end_bit. With coefficients, it also writes them, stops at last_block, and
// sets doubt at anything that a sound file does not hold.
Position decode(__global const Header *image, __local const Tables *tables, Position from, int end_bit,
                uint4 *sums, __global short *coefficients, uint last_block, int *doubt) {
  __global const uint *words = (__global const uint *) (intervals_of(image) + image->intervals + 1);
  int luma = image->luma_across * image->luma_down, unit = luma + image->components - 1;
  int bit = from.bit, block = from.place >> 6, index = from.place & 63, word = bit >> 5;
  uint high = big_endian(words[word]), low = big_endian(words[word + 1]), ahead = words[word + 2];
  uint4 total = *sums;
  while (bit < end_bit && total.w < last_block) {
    if (bit >> 5 != word) {
      high = low;
      low = big_endian(ahead);
      ahead = words[++word + 2];
    }
    uint bits = (uint) (upsample(high, low) >> (32 - (bit & 31)));
    int component = max(block - luma + 1, 0), code = 2 * component + (index > 0);
    int entry = tables->quick[code][bits >> (32 - QUICK_BITS)];
    if (entry == 0) {
      entry = look_up(tables->codes + code, bits >> 16, QUICK_BITS + 1, 16);
      *doubt |= entry == 0;
      entry = entry == 0 ? 16 << 8 : entry;
    }
    int length = entry >> 8, size = entry & 15, run = entry >> 4 & 15;
    int value = (bits << length >> 1) >> (31 - size);
    value -= 2 * value < 1 << size ? (1 << size) - 1 : 0;
    bit += length + size;
    if (index == 0) {
      total.x += component == 0 ? value : 0;
      total.y += component == 1 ? value : 0;
      total.z += component == 2 ? value : 0;
      value = component == 0 ? total.x : component == 1 ? total.y : total.z;
    } else {
      index = size == 0 && run < 15 ? 63 : index + run;
    }
    if (coefficients) {
      *doubt |= index > 63 || value != (short) value;
      if (value != 0 && index < 64) coefficients[(size_t) total.w * 64 + ZIGZAG[index]] = value;
    }
    if (++index >= 64) {
      index = 0;
      block = block + 1 == unit ? 0 : block + 1;
      total.w++;
    }
  }
  *sums = total;
  Position end = {bit, block << 6 | index};
  return end;
}

Chunk try_chunk(__global const Header *image, __local const Tables *tables, Position start, int end_bit) {
  int ignored = 0;
  uint4 sums = 0;
  Chunk chunk;
  chunk.start = start;
  chunk.end = decode(image, tables, start, end_bit, &sums, 0, UINT_MAX, &ignored);
  chunk.sums = sums;
  return chunk;
}

int differ(Position a, Position b) {
  return a.bit != b.bit || a.place != b.place;
}

// Brings each window, the chunks of one work-group, into step with its own first chunk. Also clears the coefficients.
KERNEL(kernel0) {
  __local Tables tables;
  __local Position ends[GROUP];
  __local int changed;
  Row row = table[row_of_group(table, rows, ENTROPY)];
  __global const Header *image = (__global const Header *) (input + row.input);
  int item = get_local_id(0), number = (get_group_id(0) - row.first_group[ENTROPY]) * GROUP + item;
  int active = number < image->chunks;
  __global int4 *cleared = (__global int4 *) all_coefficients + (size_t) row.first_block * 8;
  for (int at = number; at < image->blocks * 8; at += (image->chunks + GROUP - 1) / GROUP * GROUP) cleared[at] = 0;
  load_tables(image, &tables);

  Span span = span_of(image, min(number, image->chunks - 1));
  Position start = {span.first_bit, 0};
  Chunk chunk;
  for (int again = active, more = 1; more;) {
    if (again) {
      chunk = try_chunk(image, &tables, start, span.end_bit);
      ends[item] = chunk.end;
    }
    if (item == 0) changed = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    again = active && item > 0 && !span.opens && differ(ends[item - 1], start);
    if (again) {
      start = ends[item - 1];
      atomic_or(&changed, 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    more = changed;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (active) all_chunks[get_global_id(0)] = chunk;
}

// A work-group for each row. Brings its windows into step, and gives each chunk the sums of those before it.
KERNEL(kernel1) {
  __local Tables tables;
  __local uint4 totals[GROUP];
  __local int changed;
  Row row = table[get_group_id(0)];
  int item = get_local_id(0);
  if (item == 0) doubts[get_group_id(0)] = 0;
  if (row.plain_bytes >= 0) return;
  __global const Header *image = (__global const Header *) (input + row.input);
  __global Chunk *chunks = all_chunks + (size_t) row.first_group[ENTROPY] * GROUP;
  int count = image->chunks, share = (count + GROUP - 1) / GROUP;
  load_tables(image, &tables);

  for (int more = count > GROUP; more;) {
    if (item == 0) changed = 0;
    for (int windows = GROUP; windows < count; windows += GROUP * GROUP) {
      int first = windows + item * GROUP;
      Position start = {0, 0};
      if (first < count) start = chunks[first - 1].end;
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      for (int number = first; number < min(first + GROUP, count); number++) {
        Span span = span_of(image, number);
        if (span.opens || !differ(start, chunks[number].start)) break;
        Chunk chunk = try_chunk(image, &tables, start, span.end_bit);
        chunks[number] = chunk;
        start = chunk.end;
        if (number == first + GROUP - 1) atomic_or(&changed, 1);
      }
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    more = changed;
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  int end = min((item + 1) * share, count);
  uint4 sums = 0;
  for (int number = item * share; number < end; number++) sums += chunks[number].sums;
  totals[item] = sums;
  barrier(CLK_LOCAL_MEM_FENCE);
  sums = 0;
  for (int before = 0; before < item && item * share < count; before++) sums += totals[before];
  for (int number = item * share; number < end; number++) {
    uint4 own = chunks[number].sums;
    chunks[number].sums = sums;
    sums += own;
  }
}

// Decodes each chunk once more, now from its true start, and writes its coefficients.
KERNEL(kernel2) {
  __local Tables tables;
  int place = row_of_group(table, rows, ENTROPY);
  Row row = table[place];
  __global const Header *image = (__global const Header *) (input + row.input);
  __global const Chunk *chunks = all_chunks + (size_t) row.first_group[ENTROPY] * GROUP;
  int number = (get_group_id(0) - row.first_group[ENTROPY]) * GROUP + get_local_id(0);
  load_tables(image, &tables);
  if (number < image->chunks) {
    Span span = span_of(image, number);
    uint4 sums = chunks[number].sums - chunks[intervals_of(image)[span.interval].first_chunk].sums;
    sums.w += span.interval * image->blocks_in_interval;
    uint last = min((span.interval + 1) * image->blocks_in_interval, image->blocks);
    int doubt = 0;
    Position end = decode(image, &tables, chunks[number].start, span.end_bit, &sums,
                          all_coefficients + (size_t) row.first_block * 64, last, &doubt);
    // An interval holds exactly its blocks, and then less than a byte.
    doubt |= span.closes && (sums.w != last || end.place != 0 || (uint) (span.end_bit - end.bit) > 7);
    if (doubt) atomic_or(doubts + place, 1);
  }
}

// One pass of libjpeg's accurate inverse DCT (Loeffler, Ligtenberg and Moschytz), with constants of 13 binary
// places. Gives the bitwise or of the results' magnitudes.
int inverse_dct(int *v, int step, int shift) {
  int rotation = (v[2 * step] + v[6 * step]) * 4433, half_unit = 1 << (shift - 1);
  int outer = rotation + v[2 * step] * 6270, inner = rotation - v[6 * step] * 15137;
  int sum = (v[0] + v[4 * step]) * 8192 + half_unit, difference = (v[0] - v[4 * step]) * 8192 + half_unit;
  int v1 = v[step], v3 = v[3 * step], v5 = v[5 * step], v7 = v[7 * step];
  int shared = (v1 + v3 + v5 + v7) * 9633;
  int v17 = (v1 + v7) * -7373, v35 = (v3 + v5) * -20995;
  int v37 = (v3 + v7) * -16069 + shared, v15 = (v1 + v5) * -3196 + shared;
  int even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
  int odd[4] = {v1 * 12299 + v17 + v15, v3 * 25172 + v35 + v37, v5 * 16819 + v35 + v15, v7 * 2446 + v17 + v37};
  int magnitudes = 0;
#pragma unroll
  for (int k = 0; k < 4; k++) {
    v[k * step] = (even[k] + odd[k]) >> shift;
    v[(7 - k) * step] = (even[k] - odd[k]) >> shift;
    magnitudes |= abs(v[k * step]) | abs(v[(7 - k) * step]);
  }
  return magnitudes;
}

// A work-item for each block. The samples of each component form a plane, of whole coding units.
KERNEL(kernel3) {
  int place = row_of_group(table, rows, TRANSFORM);
  Row row = table[place];
  __global const Header *image = (__global const Header *) (input + row.input);
  int block = (get_group_id(0) - row.first_group[TRANSFORM]) * GROUP + get_local_id(0);
  if (block >= image->blocks) return;
  int wide = image->luma_across, luma = wide * image->luma_down, unit_blocks = luma + image->components - 1;
  int unit = block / unit_blocks, within = block % unit_blocks, component = max(within - luma + 1, 0);
  int across = (image->width + 8 * wide - 1) / (8 * wide), x = unit % across, y = unit / across;
  __global uchar *plane = all_samples + (size_t) row.first_block * 64;
  if (component == 0) {
    x = x * wide + within % wide;
    y = y * image->luma_down + within / wide;
    across *= wide;
  } else {
    plane += (size_t) (image->blocks / unit_blocks) * within * 64;
  }

  __global const short8 *coefficients = (__global const short8 *) all_coefficients + (size_t) (row.first_block + block) * 8;
  int v[64], given = 0, between = 0, last = 0;
#pragma unroll
  for (int k = 0; k < 8; k++) {
    vstore8(convert_int8(coefficients[k]) * convert_int8(((__global const ushort8 *) image->quantizers[component])[k]), k, v);
  }
#pragma unroll
  for (int k = 0; k < 64; k++) given |= abs(v[k]);
#pragma unroll
  for (int k = 0; k < 8; k++) between |= inverse_dct(v + k, 8, 11);
#pragma unroll
  for (int k = 0; k < 8; k++) {
    last |= inverse_dct(v + 8 * k, 1, 18);
    ((__global uchar8 *) plane)[(size_t) (8 * y + k) * across + x] = convert_uchar8_sat(vload8(k, v) + 128);
  }
  // No picture has such numbers, and libjpeg's versions overflow on them in different ways.
  if (given >> 12 | between >> 14 | last >> 9) atomic_or(doubts + place, 1);
}

// libjpeg's "fancy" upsampling: three parts of the nearest sample to one of the next, along each halved axis.
int chroma(__global const uchar *plane, int pitch, int x, int y, int width, int height, int wide, int tall) {
  int near_x = x >> (wide - 1), near_y = y >> (tall - 1);
  __global const uchar *near = plane + near_y * pitch;
  if (wide == 1 || width <= 4) return near[near_x];
  int far_x = clamp(near_x + 2 * (x & 1) - 1, 0, (width - 1) >> 1);
  if (tall == 1) return (3 * near[near_x] + near[far_x] + 1 + (x & 1)) >> 2;
  __global const uchar *far = plane + clamp(near_y + 2 * (y & 1) - 1, 0, (height - 1) >> 1) * pitch;
  return (9 * near[near_x] + 3 * (near[far_x] + far[near_x]) + far[far_x] + 8 - (x & 1)) >> 4;
}

// Writes the upright pixels in the wanted mode, or copies those that the host decoded.
KERNEL(kernel4) {
  Row row = table[row_of_group(table, rows, COLOUR)];
  int group = get_group_id(0) - row.first_group[COLOUR];
  __global uchar *pixels = output + row.output;
  if (row.plain_bytes >= 0) {
    int end = min(row.plain_bytes, (group + 1) * GROUP * BYTES_PER_ITEM);
    for (int at = group * GROUP * BYTES_PER_ITEM + get_local_id(0); at < end; at += GROUP) {
      pixels[at] = input[row.input + at];
    }
    return;
  }
  __global const Header *image = (__global const Header *) (input + row.input);
  int width = image->width, height = image->height, wide = image->luma_across, tall = image->luma_down;
  int bands = image->bands, coloured = image->components == 3, turn = image->orientation;
  int pitch = (width + 8 * wide - 1) / (8 * wide) * 8;
  int plane_bytes = image->blocks / (wide * tall + image->components - 1) * 64;
  __global const uchar *lumas = all_samples + (size_t) row.first_block * 64;
  __global const uchar *blues = lumas + plane_bytes * wide * tall;
  uint line = turn >= 5 ? height : width;
  int end = min(width * height, (group + 1) * GROUP * PIXELS_PER_ITEM);
  for (int at = group * GROUP * PIXELS_PER_ITEM + get_local_id(0); at < end; at += GROUP) {
    int down = at / line, across = at - down * line;
    int x = turn >= 5 ? down : across, y = turn >= 5 ? across : down;
    x = turn == 2 || turn == 3 || turn >= 7 ? width - 1 - x : x;
    y = turn == 3 || turn == 4 || turn == 6 || turn == 7 ? height - 1 - y : y;
    int red = lumas[y * pitch * wide + x], green = red, blue = red;
    if (coloured) {
      int cb = chroma(blues, pitch, x, y, width, height, wide, tall) - 128;
      int cr = chroma(blues + plane_bytes, pitch, x, y, width, height, wide, tall) - 128;
      red = clamp(red + ((91881 * cr + 0x8000) >> 16), 0, 255);
      green = clamp(green + ((-22554 * cb - 46802 * cr + 0x8000) >> 16), 0, 255);
      blue = clamp(blue + ((116130 * cb + 0x8000) >> 16), 0, 255);
    }
    __global uchar *pixel = pixels + at * bands;
    pixel[0] = bands == 1 ? (red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16 : red;
    if (bands > 1) {
      pixel[1] = green;
      pixel[2] = blue;
    }
    if (bands == 4) pixel[3] = 255;
  }
}
