// Sorting of entries: a key in x, and the position that breaks its ties in y.

static bool precedes(long2 a, long2 b) { return a.x < b.x || (a.x == b.x && a.y < b.y); }

static void putEntry(__global uchar *entries, int index, long key, int position) {
  ((__global long2 *) entries)[index] = (long2) (key, position);
}

static long entryPosition(__global uchar *entries, int index) {
  return ((__global long2 *) entries)[index].y;
}

// Puts `entry` in place of the largest of a heap of `count`.
static void sinkEntry(__global long2 *heap, int count, long2 entry) {
  int hole = 0;
  while (hole < count / 2) {
    int child = 2 * hole + 1;
    child += child + 1 < count && precedes(heap[child], heap[child + 1]) ? 1 : 0;
    if (!precedes(entry, heap[child])) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = entry;
}

// Adds an entry to a heap, which the first `count` positions fill. Returns the largest key.
static long offerEntry(__global uchar *entries, int count, long key, int position) {
  __global long2 *heap = (__global long2 *) entries;
  long2 entry = (long2) (key, position);
  if (position >= count) {
    sinkEntry(heap, count, entry);
    return heap[0].x;
  }
  int hole = position;
  for (; hole > 0 && precedes(heap[(hole - 1) / 2], entry); hole = (hole - 1) / 2) {
    heap[hole] = heap[(hole - 1) / 2];
  }
  heap[hole] = entry;
  return heap[0].x;
}

static void sortHeap(__global uchar *entries, int count) {
  __global long2 *heap = (__global long2 *) entries;
  for (int last = count - 1; last > 0; last--) {
    long2 entry = heap[last];
    heap[last] = heap[0];
    sinkEntry(heap, last, entry);
  }
}

// Every work-item of the group calls this, and gets the least of their entries.
static long2 leastTogether(__local long2 *least, long2 entry) {
  int own = get_local_id(0);
  least[own] = entry;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int distance = get_local_size(0) / 2; distance > 0; distance /= 2) {
    if (own < distance && precedes(least[own + distance], least[own])) {
      least[own] = least[own + distance];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  long2 result = least[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

// Every work-item of the group calls this. It is the bitonic network whose comparisons all point
// one way, so that entries past the end can count as the largest and be left out.
static void sortTogether(__global uchar *memory, uint count) {
  __global long2 *entries = (__global long2 *) memory;
  barrier(CLK_GLOBAL_MEM_FENCE);
  for (uint run = 1; run < count; run *= 2) {
    for (uint distance = run; distance > 0; distance /= 2) {
      for (uint pair = get_local_id(0); pair < count; pair += get_local_size(0)) {
        uint low = 2 * pair - (pair & (distance - 1));
        if (low >= count) break;
        uint high = low ^ (distance == run ? 2 * run - 1 : distance);
        if (high < count) {
          long2 a = entries[low];
          long2 b = entries[high];
          if (precedes(b, a)) {
            entries[low] = b;
            entries[high] = a;
          }
        }
      }
      barrier(CLK_GLOBAL_MEM_FENCE);
    }
  }
}
