; RUN: %opt -mtriple=x86_64 -passes='vector-memory<consecutive;demanded>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s --check-prefixes=CHECK,X86
; RUN: grep PartlyConstantMask %t.yaml
; RUN: %opt -mtriple=aarch64 -passes='vector-memory<consecutive;demanded>' -S %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,OTHER

; CHECK-LABEL: @consecutive(
; X86: @llvm.masked.gather
; OTHER: @llvm.masked.load
define <4 x i64> @consecutive(ptr %p, <4 x i1> %m) {
  %low = and <4 x i1> %m, <i1 true, i1 true, i1 false, i1 false>
  %ps = getelementptr i64, ptr %p, <4 x i64> <i64 0, i64 1, i64 2, i64 3>
  %v = call <4 x i64> @llvm.masked.gather.v4i64.v4p0(<4 x ptr> %ps, i32 8, <4 x i1> %low, <4 x i64> poison)
  ret <4 x i64> %v
}

; CHECK-LABEL: @demanded(
; X86-NEXT: @llvm.masked.load{{.*}}, <4 x i1> %m,
; OTHER-NEXT: and <4 x i1> %m, <i1 true, i1 false, i1 false, i1 false>
define i64 @demanded(ptr %p, <4 x i1> %m) {
  %v = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr %p, i32 8, <4 x i1> %m, <4 x i64> poison)
  %x = extractelement <4 x i64> %v, i64 0
  ret i64 %x
}
