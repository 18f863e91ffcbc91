; RUN: %opt -passes='vector-memory<demanded>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

; REMARK: Name: Demanded{{[[:space:]]}}Function: through_arithmetic_and_a_shuffle{{$}}
; CHECK-LABEL: @through_arithmetic_and_a_shuffle(
; CHECK: [[M:%.*]] = and <4 x i1> %m, <i1 false, i1 true, i1 false, i1 true>
; CHECK-NEXT: call <4 x i32> @llvm.masked.gather{{.*}}, <4 x i1> [[M]],
define <2 x i32> @through_arithmetic_and_a_shuffle(<4 x ptr> %ps, <4 x i1> %m) {
  %v = call noundef <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> zeroinitializer)
  %twice = add <4 x i32> %v, %v
  %odd = shufflevector <4 x i32> %twice, <4 x i32> poison, <2 x i32> <i32 1, i32 3>
  ret <2 x i32> %odd
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: divisor_needs_every_lane{{$}}
; CHECK-LABEL: @divisor_needs_every_lane(
; CHECK-NEXT: @llvm.masked.gather{{.*}}, <4 x i1> %m,
define i32 @divisor_needs_every_lane(<4 x ptr> %ps, <4 x i1> %m) {
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> zeroinitializer)
  %quotient = udiv <4 x i32> splat (i32 100), %v
  %x = extractelement <4 x i32> %quotient, i64 0
  ret i32 %x
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: unknown_lane{{$}}
; CHECK-LABEL: @unknown_lane(
; CHECK-NEXT: @llvm.masked.gather{{.*}}, <4 x i1> %m,
define i32 @unknown_lane(<4 x ptr> %ps, <4 x i1> %m, i64 %lane) {
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> zeroinitializer)
  %x = extractelement <4 x i32> %v, i64 %lane
  ret i32 %x
}

; REMARK: Name: Demanded{{[[:space:]]}}Function: expand_load_drops_only_later_lanes{{$}}
; CHECK-LABEL: @expand_load_drops_only_later_lanes(
; CHECK: expandload.v4i32{{(.p0)?}}(ptr %p, <4 x i1> <i1 true, i1 true, i1 false, i1 false>,
define i32 @expand_load_drops_only_later_lanes(ptr %p) {
  %v = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %p, <4 x i1> <i1 true, i1 true, i1 false, i1 true>, <4 x i32> zeroinitializer)
  %x = extractelement <4 x i32> %v, i64 1
  ret i32 %x
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: expand_load_needs_earlier_lanes{{$}}
; CHECK-LABEL: @expand_load_needs_earlier_lanes(
; CHECK: expandload.v4i32{{(.p0)?}}(ptr %p, <4 x i1> <i1 true, i1 true, i1 false, i1 true>,
define i32 @expand_load_needs_earlier_lanes(ptr %p) {
  %v = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %p, <4 x i1> <i1 true, i1 true, i1 false, i1 true>, <4 x i32> zeroinitializer)
  %x = extractelement <4 x i32> %v, i64 3
  ret i32 %x
}

; REMARK: Name: Demanded{{[[:space:]]}}Function: compress_store_skips_the_lane{{$}}
; CHECK-LABEL: @compress_store_skips_the_lane(
; CHECK: compressstore.v4i32{{(.p0)?}}(<4 x i32> %v,
define void @compress_store_skips_the_lane(ptr %p, <4 x i32> %v, i32 %x) {
  %changed = insertelement <4 x i32> %v, i32 %x, i64 1
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %changed, ptr %p, <4 x i1> <i1 true, i1 false, i1 true, i1 false>)
  ret void
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: compress_store_writes_the_lane{{$}}
; CHECK-LABEL: @compress_store_writes_the_lane(
; CHECK: compressstore.v4i32{{(.p0)?}}(<4 x i32> %changed,
define void @compress_store_writes_the_lane(ptr %p, <4 x i32> %v, i32 %x) {
  %changed = insertelement <4 x i32> %v, i32 %x, i64 2
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %changed, ptr %p, <4 x i1> <i1 true, i1 false, i1 true, i1 false>)
  ret void
}

; REMARK: Name: Demanded{{[[:space:]]}}Function: address_of_an_inactive_lane{{$}}
; CHECK-LABEL: @address_of_an_inactive_lane(
; CHECK-NEXT: getelementptr i32, ptr %p, <4 x i64> %index
define void @address_of_an_inactive_lane(ptr %p, <4 x i64> %index, i64 %i, <4 x i32> %v) {
  %changed = insertelement <4 x i64> %index, i64 %i, i64 3
  %ps = getelementptr i32, ptr %p, <4 x i64> %changed
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> <i1 true, i1 true, i1 true, i1 false>)
  ret void
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: address_that_another_user_wants{{$}}
; CHECK-LABEL: @address_that_another_user_wants(
; CHECK: getelementptr i32, ptr %p, <4 x i64> %changed
define <4 x ptr> @address_that_another_user_wants(ptr %p, <4 x i64> %index, i64 %i, <4 x i32> %v) {
  %changed = insertelement <4 x i64> %index, i64 %i, i64 3
  %ps = getelementptr i32, ptr %p, <4 x i64> %changed
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> <i1 true, i1 true, i1 true, i1 false>)
  ret <4 x ptr> %ps
}

; REMARK: Name: Demanded{{[[:space:]]}}Function: pass_through_of_an_active_lane{{$}}
; CHECK-LABEL: @pass_through_of_an_active_lane(
; CHECK-NEXT: @llvm.masked.gather{{.*}}, <4 x i32> %old)
define <4 x i32> @pass_through_of_an_active_lane(<4 x ptr> %ps, <4 x i32> %old) {
  %changed = insertelement <4 x i32> %old, i32 7, i64 0
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> <i1 true, i1 true, i1 false, i1 false>, <4 x i32> %changed)
  ret <4 x i32> %v
}

; REMARK: Name: AllDemanded{{[[:space:]]}}Function: pass_through_of_a_lane_that_may_be_inactive{{$}}
; CHECK-LABEL: @pass_through_of_a_lane_that_may_be_inactive(
; CHECK: @llvm.masked.gather{{.*}}, <4 x i32> %changed)
define <4 x i32> @pass_through_of_a_lane_that_may_be_inactive(<4 x ptr> %ps, <4 x i1> %m, <4 x i32> %old) {
  %changed = insertelement <4 x i32> %old, i32 7, i64 0
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> %m, <4 x i32> %changed)
  ret <4 x i32> %v
}
