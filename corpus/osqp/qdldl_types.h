// In place of the header that CMake would write.
#pragma once

#define QDLDL_INT_MAX __INT_MAX__

typedef unsigned char QDLDL_bool;
typedef int QDLDL_int;
typedef double QDLDL_float;
