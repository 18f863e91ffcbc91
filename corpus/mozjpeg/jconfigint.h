// In place of the header that CMake would write.
#define INLINE inline __attribute__((always_inline))
#define FALLTHROUGH __attribute__((fallthrough));
#define HIDDEN
#define THREAD_LOCAL
#define HAVE_BUILTIN_CTZL
#define SIZEOF_SIZE_T __SIZEOF_SIZE_T__
#define PACKAGE_NAME "mozjpeg"
#define VERSION "4"
#define BUILD ""
