// Each form must survive the rest of the pipeline and the backend.
// REQUIRES: llvm-22
// RUN: build() { %clang --target=riscv64-linux-gnu -march=rv64gcv -O2 -S -o - %s "$@"; }
// RUN: build | FileCheck %s --check-prefix=STOCK
// RUN: build -mllvm '-payoff-transform=evl-reverse<strided>' -Rpass=evl-reverse 2> %t \
// RUN:   | FileCheck %s --check-prefix=STRIDED --implicit-check-not=vrgather
// RUN: FileCheck %s --check-prefix=REMARK < %t
// RUN: build -mllvm '-payoff-transform=evl-reverse<splice>' \
// RUN:   | FileCheck %s --check-prefix=SPLICE --implicit-check-not=vlse32
// RUN: build -mllvm '-payoff-transform=evl-reverse<cancel>' \
// RUN:   | FileCheck %s --check-prefix=CANCEL --implicit-check-not=vrgather

// STOCK: vlse32.v
// STOCK: vrgather
// STRIDED-COUNT-2: vlse32.v
// STRIDED: vsse32.v {{.*}}, v0.t
// SPLICE: vslideup.vx
// SPLICE: vrgather
// CANCEL-COUNT-2: vle32.v
// CANCEL: vse32.v {{.*}}, v0.t
// REMARK: negative stride (trip count {{.*}}, element type i32,
void copy_marked_backwards(int *restrict out, const int *in, const int *marks, long n) {
  for (long i = n - 1; i >= 0; i--)
    if (marks[i] > 3)
      out[i] = in[i] + 1;
}
