// C lets a declaration or a macro be repeated only as it was, so this compiles only while nothing has changed.
#include "roirisk.h"
#undef ROIRISK_H
#undef ROIRISK_ABI_VERSION
#include <roirisk.h>

int main(void) { return 0; }
