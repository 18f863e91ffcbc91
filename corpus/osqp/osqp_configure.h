// In place of the header that CMake would write. With `PROFILING`, the clock would steer the
// solver.
#define IS_LINUX
