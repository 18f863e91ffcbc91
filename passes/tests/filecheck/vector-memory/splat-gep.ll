; RUN: %opt -passes='vector-memory<splat-gep>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

; REMARK: Name: SplatGep{{[[:space:]]}}Function: splat_base{{$}}
; CHECK-LABEL: @splat_base(
; CHECK-NEXT: getelementptr inbounds i32, ptr %p, <4 x i64> %index
define <4 x ptr> @splat_base(ptr %p, <4 x i64> %index) {
  %bases.0 = insertelement <4 x ptr> poison, ptr %p, i64 0
  %bases = shufflevector <4 x ptr> %bases.0, <4 x ptr> poison, <4 x i32> zeroinitializer
  %ps = getelementptr inbounds i32, <4 x ptr> %bases, <4 x i64> %index
  ret <4 x ptr> %ps
}

; REMARK: Name: SplatGep{{[[:space:]]}}Function: nothing_but_splats{{$}}
; CHECK-LABEL: @nothing_but_splats(
; CHECK-NEXT: [[P:%.*]] = getelementptr { i32, i32 }, ptr %p, i64 %i, i32 1
; CHECK-NEXT: insertelement <4 x ptr> poison, ptr [[P]]
; CHECK-NEXT: shufflevector
define <4 x ptr> @nothing_but_splats(ptr %p, i64 %i) {
  %index.0 = insertelement <4 x i64> poison, i64 %i, i64 0
  %index = shufflevector <4 x i64> %index.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %ps = getelementptr { i32, i32 }, ptr %p, <4 x i64> %index, <4 x i32> splat (i32 1)
  ret <4 x ptr> %ps
}

; REMARK: Name: NoSplatOperand{{[[:space:]]}}Function: one_lane_differs{{$}}
; CHECK-LABEL: @one_lane_differs(
; CHECK: getelementptr i32, ptr %p, <4 x i64> %index
define <4 x ptr> @one_lane_differs(ptr %p, i64 %i) {
  %index = insertelement <4 x i64> zeroinitializer, i64 %i, i64 1
  %ps = getelementptr i32, ptr %p, <4 x i64> %index
  ret <4 x ptr> %ps
}
