#include "libraries.h"

__device__ unsigned mix(unsigned A, unsigned B) { return (A * 31) + B; }
