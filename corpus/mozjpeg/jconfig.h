// In place of the header that CMake would write. It leaves out `WITH_SIMD`.
#define JPEG_LIB_VERSION 62
#define BITS_IN_JSAMPLE 8
#define MEM_SRCDST_SUPPORTED
#define NO_GETENV
#define NO_PUTENV
