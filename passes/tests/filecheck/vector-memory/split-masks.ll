; On AVX2, memory is read only by masked moves, even where the back end could find that one
; register's part of a mask is constant.
; RUN: rewrite() { %opt -passes='vector-memory<consecutive;demanded>' -S %s "$@"; }
; RUN: rewrite -mtriple=x86_64 -mcpu=x86-64-v3 | llc -mcpu=x86-64-v3 \
; RUN:   | FileCheck %s --implicit-check-not='(%rdi)'

; Other targets get the mask as it is.
; RUN: rewrite -mtriple=x86_64 -mcpu=x86-64-v4 | not grep arithmetic.fence
; RUN: rewrite -mtriple=aarch64 | not grep arithmetic.fence

; CHECK-LABEL: upper_half_off:
; CHECK-COUNT-2: maskmov{{.*}}(%rdi)
define void @upper_half_off(ptr %p, ptr %out, <8 x i16> %keys) {
  %old = load <8 x i64>, ptr %out
  %odd = icmp slt <8 x i16> %keys, zeroinitializer
  %m = select <8 x i1> %odd, <8 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>, <8 x i1> <i1 0, i1 1, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0>
  %ps = getelementptr i64, ptr %p, <8 x i64> <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v = call <8 x i64> @llvm.masked.gather.v8i64.v8p0(<8 x ptr> %ps, i32 8, <8 x i1> %m, <8 x i64> %old)
  store <8 x i64> %v, ptr %out
  ret void
}

; The load fits in a register here, and only its mask comes from a wider vector.
; CHECK-LABEL: half_of_a_wider_mask:
; CHECK: maskmov{{.*}}(%rdi)
define <4 x i64> @half_of_a_wider_mask(ptr %p, ptr %q, <8 x i16> %keys, <4 x i64> %old) {
  %odd = icmp slt <8 x i16> %keys, zeroinitializer
  %m = select <8 x i1> %odd, <8 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0>, <8 x i1> <i1 0, i1 1, i1 1, i1 1, i1 0, i1 0, i1 0, i1 0>
  %low = shufflevector <8 x i1> %m, <8 x i1> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <8 x i1> %m, <8 x i1> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %first = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %q, i32 8, <4 x i1> %low, <4 x i64> %old)
  %ps = getelementptr i64, ptr %p, <4 x i64> <i64 0, i64 1, i64 2, i64 3>
  %v = call <4 x i64> @llvm.masked.gather.v4i64.v4p0(<4 x ptr> %ps, i32 8, <4 x i1> %high, <4 x i64> %first)
  ret <4 x i64> %v
}

; CHECK-LABEL: constant_length:
; CHECK-COUNT-2: maskmov{{.*}}(%rdi)
define <8 x i64> @constant_length(ptr %p, <8 x i1> %m) {
  %ps = getelementptr i64, ptr %p, <8 x i64> <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v = call <8 x i64> @llvm.vp.gather.v8i64.v8p0(<8 x ptr> %ps, <8 x i1> %m, i32 3)
  ret <8 x i64> %v
}

; CHECK-LABEL: upper_half_unread:
; CHECK: maskmov{{.*}}(%rdi)
define <2 x i64> @upper_half_unread(ptr %p, <8 x i1> %m) {
  %v = call <8 x i64> @llvm.masked.load.v8i64.p0(ptr %p, i32 8, <8 x i1> %m, <8 x i64> zeroinitializer)
  %pair = shufflevector <8 x i64> %v, <8 x i64> poison, <2 x i32> <i32 0, i32 2>
  ret <2 x i64> %pair
}
