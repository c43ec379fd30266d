// Stands in for glibc's allocator, to count and to refuse. It is not thread-safe.
#ifndef ROIRISK_TEST_HEAP_H
#define ROIRISK_TEST_HEAP_H

#include <stddef.h>

extern volatile size_t heap_requests, heap_bytes_held;
// A request for more than this fails.
extern volatile size_t heap_largest_block;

#endif
