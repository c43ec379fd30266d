// A viewer's plugin that links roirisk statically. It should export this function alone.
#include <roirisk.h>

uint32_t plugin_abi_version(void) { return roirisk_abi_version(); }
