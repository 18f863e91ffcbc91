#include <stdio.h>
#include <stdlib.h>

long kernel(long n);

int main(int argc, char **argv) { printf("%ld\n", kernel(atol(argv[1]))); }
