; RUN: %opt -passes='vector-memory<uniform>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

; REMARK: Name: Uniform{{[[:space:]]}}Function: some_lane_is_active{{$}}
; CHECK-LABEL: @some_lane_is_active(
; CHECK-NEXT: [[X:%.*]] = load i32, ptr %p, align 4
; CHECK: select <4 x i1> <i1 false, i1 true, i1 true, i1 false>, <4 x i32> {{.*}}, <4 x i32> %old
define <4 x i32> @some_lane_is_active(ptr %p, <4 x i32> %old) {
  %ps.0 = insertelement <4 x ptr> poison, ptr %p, i64 0
  %ps = shufflevector <4 x ptr> %ps.0, <4 x ptr> poison, <4 x i32> zeroinitializer
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> <i1 false, i1 true, i1 true, i1 false>, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: Uniform{{[[:space:]]}}Function: no_lane_may_be_active{{$}}
; CHECK-LABEL: @no_lane_may_be_active(
; CHECK: [[ANY:%.*]] = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %m)
; CHECK-NEXT: insertelement <1 x i1> poison, i1 [[ANY]]
; CHECK: @llvm.masked.load.v1i32
; CHECK: select <4 x i1> %m, <4 x i32> {{.*}}, <4 x i32> %old
define <4 x i32> @no_lane_may_be_active(ptr %p, i64 %i, <4 x i1> %m, <4 x i32> %old) {
  %is.0 = insertelement <4 x i64> poison, i64 %i, i64 0
  %is = shufflevector <4 x i64> %is.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %ps = getelementptr i32, ptr %p, <4 x i64> %is
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: Uniform{{[[:space:]]}}Function: length_may_be_zero{{$}}
; CHECK-LABEL: @length_may_be_zero(
; CHECK: icmp ne i32 %evl, 0
; CHECK: @llvm.masked.load.v1i32
define <4 x i32> @length_may_be_zero(ptr %p, i32 %evl) {
  %ps.0 = insertelement <4 x ptr> poison, ptr %p, i64 0
  %ps = shufflevector <4 x ptr> %ps.0, <4 x ptr> poison, <4 x i32> zeroinitializer
  %v = call <4 x i32> @llvm.vp.gather.v4i32.v4p0(<4 x ptr> %ps, <4 x i1> splat (i1 true), i32 %evl)
  ret <4 x i32> %v
}

; REMARK: Name: Uniform{{[[:space:]]}}Function: last_active_lane_wins{{$}}
; CHECK-LABEL: @last_active_lane_wins(
; CHECK-NEXT: [[X:%.*]] = extractelement <4 x i32> %v, i32 2
; CHECK-NEXT: store i32 [[X]], ptr %p, align 4
define void @last_active_lane_wins(ptr %p, <4 x i32> %v) {
  %ps.0 = insertelement <4 x ptr> poison, ptr %p, i64 0
  %ps = shufflevector <4 x ptr> %ps.0, <4 x ptr> poison, <4 x i32> zeroinitializer
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> <i1 true, i1 false, i1 true, i1 false>)
  ret void
}

; REMARK: Name: Uniform{{[[:space:]]}}Function: last_active_lane_below_evl{{$}}
; CHECK-LABEL: @last_active_lane_below_evl(
; CHECK: @llvm.vp.reduce.or.nxv2i1(i1 false, <vscale x 2 x i1> %m, {{.*}}, i32 %evl)
; CHECK: [[LAST:%.*]] = call i32 @llvm.vp.reduce.umax{{.*}}, <vscale x 2 x i1> %m, i32 %evl)
; CHECK: extractelement <vscale x 2 x i32> %v, i32 [[LAST]]
; CHECK: @llvm.masked.store.v1i32
define void @last_active_lane_below_evl(ptr %p, <vscale x 2 x i32> %v, <vscale x 2 x i1> %m, i32 %evl) {
  %ps.0 = insertelement <vscale x 2 x ptr> poison, ptr %p, i64 0
  %ps = shufflevector <vscale x 2 x ptr> %ps.0, <vscale x 2 x ptr> poison, <vscale x 2 x i32> zeroinitializer
  call void @llvm.vp.scatter.nxv2i32.nxv2p0(<vscale x 2 x i32> %v, <vscale x 2 x ptr> %ps, <vscale x 2 x i1> %m, i32 %evl)
  ret void
}

; REMARK: Name: NotUniform{{[[:space:]]}}Function: one_address_differs{{$}}
; CHECK-LABEL: @one_address_differs(
; CHECK: @llvm.masked.gather
define <4 x i32> @one_address_differs(ptr %p, <4 x i1> %m) {
  %ps = getelementptr i32, ptr %p, <4 x i64> <i64 1, i64 1, i64 1, i64 2>
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> poison)
  ret <4 x i32> %v
}

; REMARK: Name: PaddedElement{{[[:space:]]}}Function: bits{{$}}
; CHECK-LABEL: @bits(
; CHECK: @llvm.masked.gather
define <4 x i1> @bits(ptr %p, <4 x i1> %m) {
  %ps.0 = insertelement <4 x ptr> poison, ptr %p, i64 0
  %ps = shufflevector <4 x ptr> %ps.0, <4 x ptr> poison, <4 x i32> zeroinitializer
  %v = call <4 x i1> @llvm.masked.gather.v4i1.v4p0(<4 x ptr> %ps, i32 1, <4 x i1> %m, <4 x i1> poison)
  ret <4 x i1> %v
}
