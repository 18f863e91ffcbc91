; RUN: %opt -passes='vector-memory<consecutive>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

; LLVM 20 and 21 know this older name only if it is declared.
declare <vscale x 2 x i64> @llvm.experimental.stepvector.nxv2i64()
declare <vscale x 16 x i8> @llvm.experimental.stepvector.nxv16i8()

; REMARK: Name: Consecutive{{[[:space:]]}}Function: start_drops_inbounds{{$}}
; CHECK-LABEL: @start_drops_inbounds(
; CHECK-NEXT: [[BYTES:%.*]] = mul i64 %i, 4
; CHECK-NEXT: getelementptr i8, ptr %p, i64 [[BYTES]]
; CHECK: @llvm.masked.load.v4i32
define <4 x i32> @start_drops_inbounds(ptr %p, i64 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i64> poison, i64 %i, i64 0
  %is = shufflevector <4 x i64> %is.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %index = add <4 x i64> %is, <i64 0, i64 1, i64 2, i64 3>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i64> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: Consecutive{{[[:space:]]}}Function: narrow_index_cannot_wrap{{$}}
; CHECK-LABEL: @narrow_index_cannot_wrap(
; CHECK-NEXT: sext i32 %i to i64
; CHECK: @llvm.masked.load.v4i32
define <4 x i32> @narrow_index_cannot_wrap(ptr %p, i32 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i32> poison, i32 %i, i64 0
  %is = shufflevector <4 x i32> %is.0, <4 x i32> poison, <4 x i32> zeroinitializer
  %index = add nsw <4 x i32> %is, <i32 0, i32 1, i32 2, i32 3>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i32> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: narrow_index_may_wrap{{$}}
; CHECK-LABEL: @narrow_index_may_wrap(
; CHECK: @llvm.masked.gather
define <4 x i32> @narrow_index_may_wrap(ptr %p, i32 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i32> poison, i32 %i, i64 0
  %is = shufflevector <4 x i32> %is.0, <4 x i32> poison, <4 x i32> zeroinitializer
  %index = add nuw <4 x i32> %is, <i32 0, i32 1, i32 2, i32 3>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i32> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: Consecutive{{[[:space:]]}}Function: unsigned_index_cannot_wrap{{$}}
; CHECK-LABEL: @unsigned_index_cannot_wrap(
; CHECK-NEXT: zext i32 %i to i64
; CHECK: @llvm.masked.load.v4i32
define <4 x i32> @unsigned_index_cannot_wrap(ptr %p, i32 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i32> poison, i32 %i, i64 0
  %is = shufflevector <4 x i32> %is.0, <4 x i32> poison, <4 x i32> zeroinitializer
  %index = add nuw <4 x i32> %is, <i32 0, i32 1, i32 2, i32 3>
  %wide = zext <4 x i32> %index to <4 x i64>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i64> %wide
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: unsigned_index_may_wrap{{$}}
; CHECK-LABEL: @unsigned_index_may_wrap(
; CHECK: @llvm.masked.gather
define <4 x i32> @unsigned_index_may_wrap(ptr %p, i32 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i32> poison, i32 %i, i64 0
  %is = shufflevector <4 x i32> %is.0, <4 x i32> poison, <4 x i32> zeroinitializer
  %index = add nsw <4 x i32> %is, <i32 0, i32 1, i32 2, i32 3>
  %wide = zext <4 x i32> %index to <4 x i64>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i64> %wide
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: signed_then_unsigned{{$}}
; CHECK-LABEL: @signed_then_unsigned(
; CHECK: @llvm.masked.gather
define <4 x i32> @signed_then_unsigned(ptr %p, i8 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i8> poison, i8 %i, i64 0
  %is = shufflevector <4 x i8> %is.0, <4 x i8> poison, <4 x i32> zeroinitializer
  %index = add nsw nuw <4 x i8> %is, <i8 0, i8 1, i8 2, i8 3>
  %half = sext <4 x i8> %index to <4 x i32>
  %wide = zext <4 x i32> %half to <4 x i64>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i64> %wide
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: Consecutive{{[[:space:]]}}Function: truncation_keeps_the_value{{$}}
; CHECK-LABEL: @truncation_keeps_the_value(
; CHECK: @llvm.masked.load.v4i32
define <4 x i32> @truncation_keeps_the_value(ptr %p, i64 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i64> poison, i64 %i, i64 0
  %is = shufflevector <4 x i64> %is.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %sum = add nsw <4 x i64> %is, <i64 0, i64 1, i64 2, i64 3>
  %index = trunc nsw <4 x i64> %sum to <4 x i32>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i32> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: truncation_may_wrap{{$}}
; CHECK-LABEL: @truncation_may_wrap(
; CHECK: @llvm.masked.gather
define <4 x i32> @truncation_may_wrap(ptr %p, i64 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i64> poison, i64 %i, i64 0
  %is = shufflevector <4 x i64> %is.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %sum = add nsw <4 x i64> %is, <i64 0, i64 1, i64 2, i64 3>
  %index = trunc <4 x i64> %sum to <4 x i32>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i32> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: Consecutive{{[[:space:]]}}Function: disjoint_or{{$}}
; CHECK-LABEL: @disjoint_or(
; CHECK: @llvm.masked.load.v4i32
define <4 x i32> @disjoint_or(ptr %p, i32 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i32> poison, i32 %i, i64 0
  %is = shufflevector <4 x i32> %is.0, <4 x i32> poison, <4 x i32> zeroinitializer
  %index = or disjoint <4 x i32> %is, <i32 0, i32 1, i32 2, i32 3>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i32> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: overlapping_or{{$}}
; CHECK-LABEL: @overlapping_or(
; CHECK: @llvm.masked.gather
define <4 x i32> @overlapping_or(ptr %p, i32 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i32> poison, i32 %i, i64 0
  %is = shufflevector <4 x i32> %is.0, <4 x i32> poison, <4 x i32> zeroinitializer
  %index = or <4 x i32> %is, <i32 0, i32 1, i32 2, i32 3>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i32> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: Consecutive{{[[:space:]]}}Function: scaled_to_bytes{{$}}
; CHECK-LABEL: @scaled_to_bytes(
; CHECK: @llvm.masked.load.v4i32
define <4 x i32> @scaled_to_bytes(ptr %p, i64 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i64> poison, i64 %i, i64 0
  %is = shufflevector <4 x i64> %is.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %sum = add <4 x i64> %is, <i64 0, i64 1, i64 2, i64 3>
  %index = shl <4 x i64> %sum, splat (i64 2)
  %ps = getelementptr inbounds i8, ptr %p, <4 x i64> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: every_other_element{{$}}
; CHECK-LABEL: @every_other_element(
; CHECK: @llvm.masked.gather
define <4 x i32> @every_other_element(ptr %p, i64 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i64> poison, i64 %i, i64 0
  %is = shufflevector <4 x i64> %is.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %index = add <4 x i64> %is, <i64 0, i64 1, i64 2, i64 3>
  %ps = getelementptr inbounds { i32, i32 }, ptr %p, <4 x i64> %index, i32 1
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: descending{{$}}
; CHECK-LABEL: @descending(
; CHECK: @llvm.masked.gather
define <4 x i32> @descending(ptr %p, i64 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i64> poison, i64 %i, i64 0
  %is = shufflevector <4 x i64> %is.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %index = sub <4 x i64> %is, <i64 0, i64 1, i64 2, i64 3>
  %ps = getelementptr inbounds i32, ptr %p, <4 x i64> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: Consecutive{{[[:space:]]}}Function: induction{{$}}
; CHECK-LABEL: @induction(
; CHECK-NOT: phi <4 x i64>
; CHECK: %start = phi i64 [ 0, %entry ]
; CHECK: @llvm.masked.store.v4i32
define void @induction(ptr %p, <4 x i32> %v, <4 x i1> %m, i1 %again) {
entry:
  br label %loop
loop:
  %index = phi <4 x i64> [ <i64 0, i64 1, i64 2, i64 3>, %entry ], [ %next, %loop ]
  %ps = getelementptr i32, ptr %p, <4 x i64> %index
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> %m)
  %next = add <4 x i64> %index, splat (i64 4)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: induction_spreads_out{{$}}
; CHECK-LABEL: @induction_spreads_out(
; CHECK: @llvm.masked.scatter
define void @induction_spreads_out(ptr %p, <4 x i32> %v, <4 x i1> %m, i1 %again) {
entry:
  br label %loop
loop:
  %index = phi <4 x i64> [ <i64 0, i64 1, i64 2, i64 3>, %entry ], [ %next, %loop ]
  %ps = getelementptr i32, ptr %p, <4 x i64> %index
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> %m)
  %next = add <4 x i64> %index, <i64 0, i64 1, i64 2, i64 3>
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; REMARK: Name: Consecutive{{[[:space:]]}}Function: every_lane{{$}}
; CHECK-LABEL: @every_lane(
; CHECK-NEXT: load <4 x i32>, ptr %p, align 4
define <4 x i32> @every_lane(ptr %p) {
  %ps = getelementptr i32, ptr %p, <4 x i64> <i64 0, i64 1, i64 2, i64 3>
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> splat (i1 true), <4 x i32> poison)
  ret <4 x i32> %v
}

; REMARK: Name: Consecutive{{[[:space:]]}}Function: alignment_of_an_inactive_first_lane{{$}}
; CHECK-LABEL: @alignment_of_an_inactive_first_lane(
; CHECK-NEXT: @llvm.vp.load.nxv2i32.p0(ptr align 4 %p, <vscale x 2 x i1> %m, i32 %evl)
define <vscale x 2 x i32> @alignment_of_an_inactive_first_lane(ptr %p, <vscale x 2 x i1> %m, i32 %evl) {
  %index = call <vscale x 2 x i64> @llvm.experimental.stepvector.nxv2i64()
  %ps = getelementptr i32, ptr %p, <vscale x 2 x i64> %index
  %v = call <vscale x 2 x i32> @llvm.vp.gather.nxv2i32.nxv2p0(<vscale x 2 x ptr> align 16 %ps, <vscale x 2 x i1> %m, i32 %evl)
  ret <vscale x 2 x i32> %v
}

; REMARK: Name: NotConsecutive{{[[:space:]]}}Function: more_lanes_than_numbers{{$}}
; CHECK-LABEL: @more_lanes_than_numbers(
; CHECK: @llvm.vp.gather
define <vscale x 16 x i8> @more_lanes_than_numbers(ptr %p, <vscale x 16 x i1> %m, i32 %evl) {
  %index = call <vscale x 16 x i8> @llvm.experimental.stepvector.nxv16i8()
  %ps = getelementptr i8, ptr %p, <vscale x 16 x i8> %index
  %v = call <vscale x 16 x i8> @llvm.vp.gather.nxv16i8.nxv16p0(<vscale x 16 x ptr> %ps, <vscale x 16 x i1> %m, i32 %evl)
  ret <vscale x 16 x i8> %v
}

; REMARK: Name: PaddedElement{{[[:space:]]}}Function: padded_elements{{$}}
; CHECK-LABEL: @padded_elements(
; CHECK: @llvm.masked.gather
define <4 x i24> @padded_elements(ptr %p, <4 x i1> %m) {
  %ps = getelementptr i24, ptr %p, <4 x i64> <i64 0, i64 1, i64 2, i64 3>
  %v = call <4 x i24> @llvm.masked.gather.v4i24.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i24> poison)
  ret <4 x i24> %v
}
