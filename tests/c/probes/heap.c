#include "heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

volatile size_t heap_requests, heap_bytes_held, heap_largest_block = SIZE_MAX;

static void *counted(void *block) {
  heap_requests++;
  heap_bytes_held += malloc_usable_size(block);
  return block;
}

void *malloc(size_t size) { return size > heap_largest_block ? NULL : counted(__libc_malloc(size)); }

void *calloc(size_t count, size_t size) {
  return count * size > heap_largest_block ? NULL : counted(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size) {
  if (size > heap_largest_block) return NULL;
  heap_bytes_held -= malloc_usable_size(block);
  return counted(__libc_realloc(block, size));
}

int posix_memalign(void **block, size_t alignment, size_t size) {
  *block = size > heap_largest_block ? NULL : counted(__libc_memalign(alignment, size));
  return *block ? 0 : ENOMEM;
}

void free(void *block) {
  heap_bytes_held -= malloc_usable_size(block);
  __libc_free(block);
}
