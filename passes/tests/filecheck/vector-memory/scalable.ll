; A scalable vector's first lanes are followed one by one, and all later lanes as one.
; RUN: %opt -passes='vector-memory<demanded;uniform>,verify' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

; REMARK: Name: Demanded{{[[:space:]]}}Function: one_lane_through_a_merge{{$}}
; CHECK-LABEL: @one_lane_through_a_merge(
; CHECK-NEXT: [[LANE:%.*]] = insertelement <vscale x 2 x i1> zeroinitializer, i1 true, i64 1
; CHECK-NEXT: [[M:%.*]] = and <vscale x 2 x i1> %m, [[LANE]]
; CHECK-NEXT: @llvm.vp.load{{.*}}, <vscale x 2 x i1> [[M]],
define i32 @one_lane_through_a_merge(ptr %p, <vscale x 2 x i1> %m, i32 %evl) {
  %v = call <vscale x 2 x i32> @llvm.vp.load.nxv2i32.p0(ptr %p, <vscale x 2 x i1> %m, i32 %evl)
  %merged = call <vscale x 2 x i32> @llvm.vp.merge.nxv2i32(<vscale x 2 x i1> %m, <vscale x 2 x i32> %v, <vscale x 2 x i32> zeroinitializer, i32 %evl)
  %x = extractelement <vscale x 2 x i32> %merged, i64 1
  ret i32 %x
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: lane_that_only_longer_vectors_have{{$}}
; CHECK-LABEL: @lane_that_only_longer_vectors_have(
; CHECK-NEXT: @llvm.vp.load{{.*}}, <vscale x 2 x i1> %m,
define i32 @lane_that_only_longer_vectors_have(ptr %p, <vscale x 2 x i1> %m, i32 %evl) {
  %v = call <vscale x 2 x i32> @llvm.vp.load.nxv2i32.p0(ptr %p, <vscale x 2 x i1> %m, i32 %evl)
  %x = extractelement <vscale x 2 x i32> %v, i64 2
  ret i32 %x
}

; REMARK: Name: Demanded{{[[:space:]]}}Function: splat_reads_the_first_lane{{$}}
; CHECK-LABEL: @splat_reads_the_first_lane(
; CHECK-NEXT: [[LANE:%.*]] = insertelement <vscale x 2 x i1> zeroinitializer, i1 true, i64 0
; CHECK-NEXT: [[M:%.*]] = and <vscale x 2 x i1> %m, [[LANE]]
; CHECK-NEXT: @llvm.vp.load{{.*}}, <vscale x 2 x i1> [[M]],
define <vscale x 2 x i32> @splat_reads_the_first_lane(ptr %p, <vscale x 2 x i1> %m, i32 %evl) {
  %v = call <vscale x 2 x i32> @llvm.vp.load.nxv2i32.p0(ptr %p, <vscale x 2 x i1> %m, i32 %evl)
  %x = shufflevector <vscale x 2 x i32> %v, <vscale x 2 x i32> poison, <vscale x 2 x i32> zeroinitializer
  ret <vscale x 2 x i32> %x
}

; REMARK: Name: Demanded{{[[:space:]]}}Function: fixed_part{{$}}
; CHECK-LABEL: @fixed_part(
; CHECK-NEXT: [[LANE:%.*]] = insertelement <vscale x 2 x i1> zeroinitializer, i1 true, i64 0
; CHECK-NEXT: [[M:%.*]] = and <vscale x 2 x i1> %m, [[LANE]]
; CHECK-NEXT: @llvm.vp.load{{.*}}, <vscale x 2 x i1> [[M]],
define <1 x i32> @fixed_part(ptr %p, <vscale x 2 x i1> %m, i32 %evl) {
  %v = call <vscale x 2 x i32> @llvm.vp.load.nxv2i32.p0(ptr %p, <vscale x 2 x i1> %m, i32 %evl)
  %x = call <1 x i32> @llvm.vector.extract.v1i32.nxv2i32(<vscale x 2 x i32> %v, i64 0)
  ret <1 x i32> %x
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: fixed_part_reaches_later_lanes{{$}}
; CHECK-LABEL: @fixed_part_reaches_later_lanes(
; CHECK-NEXT: @llvm.vp.load{{.*}}, <vscale x 2 x i1> %m,
define <4 x i32> @fixed_part_reaches_later_lanes(ptr %p, <vscale x 2 x i1> %m, i32 %evl) {
  %v = call <vscale x 2 x i32> @llvm.vp.load.nxv2i32.p0(ptr %p, <vscale x 2 x i1> %m, i32 %evl)
  %x = call <4 x i32> @llvm.vector.extract.v4i32.nxv2i32(<vscale x 2 x i32> %v, i64 0)
  ret <4 x i32> %x
}

; REMARK: Name: Demanded{{[[:space:]]}}Function: later_lanes_stay{{$}}
; CHECK-LABEL: @later_lanes_stay(
; CHECK-NEXT: [[LANES:%.*]] = insertelement <vscale x 2 x i1> {{.*}}true{{.*}}, i1 false, i64 0
; CHECK-NEXT: and <vscale x 2 x i1> %m, [[LANES]]
define <vscale x 2 x i32> @later_lanes_stay(ptr %p, <vscale x 2 x i1> %m, i32 %evl) {
  %v = call <vscale x 2 x i32> @llvm.vp.load.nxv2i32.p0(ptr %p, <vscale x 2 x i1> %m, i32 %evl)
  %x = insertelement <vscale x 2 x i32> %v, i32 7, i64 0
  ret <vscale x 2 x i32> %x
}

; REMARK: Name: Demanded{{[[:space:]]}}Function: length_leaves_the_lane_out{{$}}
; CHECK-LABEL: @length_leaves_the_lane_out(
; CHECK-NEXT: @llvm.vp.store.nxv2i32.p0(<vscale x 2 x i32> %v,
define void @length_leaves_the_lane_out(ptr %p, <vscale x 2 x i1> %m, <vscale x 2 x i32> %v) {
  %changed = insertelement <vscale x 2 x i32> %v, i32 7, i64 1
  call void @llvm.vp.store.nxv2i32.p0(<vscale x 2 x i32> %changed, ptr %p, <vscale x 2 x i1> %m, i32 1)
  ret void
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: length_reaches_later_lanes{{$}}
; CHECK-LABEL: @length_reaches_later_lanes(
; CHECK-NEXT: @llvm.vp.load{{.*}}, <vscale x 2 x i1> %m,
define void @length_reaches_later_lanes(ptr %p, <vscale x 2 x i1> %m, i32 %evl, ptr %q) {
  %v = call <vscale x 2 x i32> @llvm.vp.load.nxv2i32.p0(ptr %p, <vscale x 2 x i1> %m, i32 %evl)
  call void @llvm.vp.store.nxv2i32.p0(<vscale x 2 x i32> %v, ptr %q, <vscale x 2 x i1> splat (i1 true), i32 3)
  ret void
}

; REMARK: Name: Uniform{{[[:space:]]}}Function: a_first_lane_is_active{{$}}
; CHECK-LABEL: @a_first_lane_is_active(
; CHECK: load i32, ptr %p
define <vscale x 2 x i32> @a_first_lane_is_active(ptr %p) {
  %ps.0 = insertelement <vscale x 2 x ptr> poison, ptr %p, i64 0
  %ps = shufflevector <vscale x 2 x ptr> %ps.0, <vscale x 2 x ptr> poison, <vscale x 2 x i32> zeroinitializer
  %m.0 = insertelement <vscale x 2 x i1> splat (i1 true), i1 false, i64 0
  %m = insertelement <vscale x 2 x i1> %m.0, i1 true, i64 1
  %v = call <vscale x 2 x i32> @llvm.masked.gather.nxv2i32.nxv2p0(<vscale x 2 x ptr> %ps, i32 4, <vscale x 2 x i1> %m, <vscale x 2 x i32> zeroinitializer)
  ret <vscale x 2 x i32> %v
}

; At the least vector length no lane is active, and the pointer may be null.
; REMARK: Name: Uniform{{[[:space:]]}}Function: only_later_lanes_are_active{{$}}
; CHECK-LABEL: @only_later_lanes_are_active(
; CHECK: @llvm.vector.reduce.or
; CHECK: @llvm.masked.load.v1i32
define <vscale x 2 x i32> @only_later_lanes_are_active(ptr %p) {
  %ps.0 = insertelement <vscale x 2 x ptr> poison, ptr %p, i64 0
  %ps = shufflevector <vscale x 2 x ptr> %ps.0, <vscale x 2 x ptr> poison, <vscale x 2 x i32> zeroinitializer
  %m.0 = insertelement <vscale x 2 x i1> splat (i1 true), i1 false, i64 0
  %m = insertelement <vscale x 2 x i1> %m.0, i1 false, i64 1
  %v = call <vscale x 2 x i32> @llvm.masked.gather.nxv2i32.nxv2p0(<vscale x 2 x ptr> %ps, i32 4, <vscale x 2 x i1> %m, <vscale x 2 x i32> zeroinitializer)
  ret <vscale x 2 x i32> %v
}
