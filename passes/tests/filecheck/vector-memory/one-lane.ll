; RUN: %opt -passes='vector-memory<one-lane>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

; REMARK: Name: OneLane{{[[:space:]]}}Function: constant_lane{{$}}
; CHECK-LABEL: @constant_lane(
; CHECK-NEXT: [[P:%.*]] = extractelement <4 x ptr> %ps, i64 2
; CHECK-NEXT: [[X:%.*]] = load i32, ptr [[P]], align 4
; CHECK-NEXT: insertelement <4 x i32> %old, i32 [[X]], i64 2
define <4 x i32> @constant_lane(<4 x ptr> %ps, <4 x i32> %old) {
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> <i1 false, i1 false, i1 true, i1 false>, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: SeveralLanes{{[[:space:]]}}Function: two_lanes{{$}}
; CHECK-LABEL: @two_lanes(
; CHECK: @llvm.masked.gather
define <4 x i32> @two_lanes(<4 x ptr> %ps, <4 x i32> %old) {
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> <i1 false, i1 true, i1 true, i1 false>, <4 x i32> %old)
  ret <4 x i32> %v
}

; REMARK: Name: OneLane{{[[:space:]]}}Function: lane_may_be_inactive{{$}}
; CHECK-LABEL: @lane_may_be_inactive(
; CHECK: [[ACTIVE:%.*]] = extractelement <4 x i1> %one, i64 1
; CHECK: insertelement <1 x i1> poison, i1 [[ACTIVE]]
; CHECK: @llvm.masked.store.v1i32
define void @lane_may_be_inactive(<4 x ptr> %ps, <4 x i32> %v, <4 x i1> %m) {
  %one = and <4 x i1> %m, <i1 false, i1 true, i1 false, i1 false>
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> %one)
  ret void
}

; REMARK: Name: OneLane{{[[:space:]]}}Function: lane_may_be_beyond_evl{{$}}
; CHECK-LABEL: @lane_may_be_beyond_evl(
; CHECK: icmp ult i64 2,
; CHECK: @llvm.masked.load.v1i32
define <4 x i32> @lane_may_be_beyond_evl(<4 x ptr> %ps, i32 %evl) {
  %v = call <4 x i32> @llvm.vp.gather.v4i32.v4p0(<4 x ptr> %ps, <4 x i1> <i1 false, i1 false, i1 true, i1 false>, i32 %evl)
  ret <4 x i32> %v
}

; REMARK: Name: OneLane{{[[:space:]]}}Function: length_of_one{{$}}
; CHECK-LABEL: @length_of_one(
; CHECK: extractelement <vscale x 2 x ptr> %ps, i64 0
; CHECK-NOT: vp.gather
define <vscale x 2 x i32> @length_of_one(<vscale x 2 x ptr> %ps, <vscale x 2 x i1> %m) {
  %v = call <vscale x 2 x i32> @llvm.vp.gather.nxv2i32.nxv2p0(<vscale x 2 x ptr> %ps, <vscale x 2 x i1> %m, i32 1)
  ret <vscale x 2 x i32> %v
}

; REMARK: Name: OneLane{{[[:space:]]}}Function: counter_equals_a_scalar{{$}}
; CHECK-LABEL: @counter_equals_a_scalar(
; CHECK: [[LANE:%.*]] = freeze i64 %k
; CHECK: icmp ult i64 [[LANE]], 4
; CHECK: @llvm.masked.store.v1i32
define void @counter_equals_a_scalar(<4 x ptr> %ps, <4 x i32> %v, i64 %k) {
  %ks.0 = insertelement <4 x i64> poison, i64 %k, i64 0
  %ks = shufflevector <4 x i64> %ks.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %m = icmp eq <4 x i64> <i64 0, i64 1, i64 2, i64 3>, %ks
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> %m)
  ret void
}

; REMARK: Name: SeveralLanes{{[[:space:]]}}Function: counter_repeats{{$}}
; CHECK-LABEL: @counter_repeats(
; CHECK: @llvm.masked.scatter
define void @counter_repeats(<4 x ptr> %ps, <4 x i32> %v, i64 %k) {
  %ks.0 = insertelement <4 x i64> poison, i64 %k, i64 0
  %ks = shufflevector <4 x i64> %ks.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %m = icmp eq <4 x i64> <i64 0, i64 1, i64 1, i64 2>, %ks
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> %m)
  ret void
}

; REMARK: Name: SeveralLanes{{[[:space:]]}}Function: counter_is_below_a_scalar{{$}}
; CHECK-LABEL: @counter_is_below_a_scalar(
; CHECK: @llvm.masked.scatter
define void @counter_is_below_a_scalar(<4 x ptr> %ps, <4 x i32> %v, i64 %k) {
  %ks.0 = insertelement <4 x i64> poison, i64 %k, i64 0
  %ks = shufflevector <4 x i64> %ks.0, <4 x i64> poison, <4 x i32> zeroinitializer
  %m = icmp ult <4 x i64> <i64 0, i64 1, i64 2, i64 3>, %ks
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> %m)
  ret void
}

; REMARK: Name: SeveralLanes{{[[:space:]]}}Function: counter_comes_round{{$}}
; CHECK-LABEL: @counter_comes_round(
; CHECK: @llvm.masked.scatter
define void @counter_comes_round(<4 x ptr> %ps, <4 x i32> %v, i1 %k) {
  %ks.0 = insertelement <4 x i1> poison, i1 %k, i64 0
  %ks = shufflevector <4 x i1> %ks.0, <4 x i1> poison, <4 x i32> zeroinitializer
  %m = icmp eq <4 x i1> <i1 false, i1 true, i1 false, i1 true>, %ks
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> %m)
  ret void
}
