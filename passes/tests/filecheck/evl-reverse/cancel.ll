; RUN: %opt -passes='evl-reverse<cancel>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

%vec = type <vscale x 2 x i32>
%mask = type <vscale x 2 x i1>

; REMARK: Name: CancelledPair{{[[:space:]]}}Function: directly{{$}}
; CHECK-LABEL: @directly(
; CHECK-NEXT: ret <vscale x 2 x i32> %a
define %vec @directly(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %ra, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: NotLaneWise{{[[:space:]]}}Function: of_other_length{{$}}
; CHECK-LABEL: @of_other_length(
; CHECK-COUNT-2: vp.reverse
define %vec @of_other_length(%vec %a, %vec %b, i32 %other, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %ra, %mask splat (i1 true), i32 %other)
  ret %vec %r
}

; REMARK: Name: Cancelled{{[[:space:]]}}Function: across_compare_and_select{{$}}
; CHECK-LABEL: @across_compare_and_select(
; CHECK-NEXT: %less = icmp slt <vscale x 2 x i32> %a, %b
; CHECK-NEXT: %sum = add nsw <vscale x 2 x i32> %a,
; CHECK-NEXT: %result = select {{.*}} %less, {{.*}} %sum, {{.*}} %b
; CHECK-NEXT: ret {{.*}} %result
define %vec @across_compare_and_select(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %rb = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %b, %mask splat (i1 true), i32 %evl)
  %less = icmp slt %vec %ra, %rb
  %sum = add nsw %vec %ra, splat (i32 3)
  %result = select %mask %less, %vec %sum, %vec %rb
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: Cancelled{{[[:space:]]}}Function: across_a_gather{{$}}
; CHECK-LABEL: @across_a_gather(
; CHECK-NEXT: getelementptr i32, ptr %table, <vscale x 2 x i32> %a
; CHECK-NEXT: %result = call {{.*}}vp.gather
; CHECK-NEXT: ret {{.*}} %result
define %vec @across_a_gather(%vec %a, %vec %b, ptr %table, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %entries = getelementptr i32, ptr %table, %vec %ra
  %result = call %vec @llvm.vp.gather.nxv2i32.nxv2p0(<vscale x 2 x ptr> %entries, %mask splat (i1 true), i32 %evl)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: NotLaneWise{{[[:space:]]}}Function: across_an_operation_of_other_length{{$}}
; CHECK-LABEL: @across_an_operation_of_other_length(
; CHECK: vp.add{{.*}} %ra,
define %vec @across_an_operation_of_other_length(%vec %a, %vec %b, i32 %other, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %result = call %vec @llvm.vp.add.nxv2i32(%vec %ra, %vec %ra, %mask splat (i1 true), i32 %other)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: NotLaneWise{{[[:space:]]}}Function: across_a_shuffle{{$}}
; CHECK-LABEL: @across_a_shuffle(
; CHECK: shufflevector {{.*}} %ra,
define %vec @across_a_shuffle(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %result = shufflevector %vec %ra, %vec poison, %vec zeroinitializer
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: NotLaneWise{{[[:space:]]}}Function: across_a_bitcast_that_joins_lanes{{$}}
; CHECK-LABEL: @across_a_bitcast_that_joins_lanes(
; CHECK: bitcast {{.*}} %ra to
define %vec @across_a_bitcast_that_joins_lanes(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %joined = bitcast %vec %ra to <vscale x 1 x i64>
  %carried = add <vscale x 1 x i64> %joined, splat (i64 1)
  %result = bitcast <vscale x 1 x i64> %carried to %vec
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: Cancelled{{[[:space:]]}}Function: one_input_in_the_other_order{{$}}
; CHECK-LABEL: @one_input_in_the_other_order(
; CHECK-NEXT: [[B:%.*]] = call {{.*}}vp.reverse{{.*}} %b,
; CHECK-NEXT: %result = sub <vscale x 2 x i32> %a, [[B]]
; CHECK-NEXT: ret {{.*}} %result
define %vec @one_input_in_the_other_order(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %result = sub %vec %ra, %b
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: NothingSaved{{[[:space:]]}}Function: two_inputs_in_the_other_order{{$}}
; CHECK-LABEL: @two_inputs_in_the_other_order(
; CHECK: sub {{.*}} %ra, %b
define %vec @two_inputs_in_the_other_order(%vec %a, %vec %b, %vec %c, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %difference = sub %vec %ra, %b
  %result = mul %vec %difference, %c
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: Cancelled{{[[:space:]]}}Function: guarded_division{{$}}
; CHECK-LABEL: @guarded_division(
; CHECK-NOT: vp.reverse
; CHECK: sdiv <vscale x 2 x i32> %a, %divisor
; CHECK-NEXT: ret
define %vec @guarded_division(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %rb = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %b, %mask splat (i1 true), i32 %evl)
  %positive = icmp sgt %vec %rb, zeroinitializer
  %divisor = call %vec @llvm.vp.merge.nxv2i32(%mask %positive, %vec %rb, %vec splat (i32 1), i32 %evl)
  %result = sdiv %vec %ra, %divisor
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: NotLaneWise{{[[:space:]]}}Function: division_that_may_overflow_in_the_tail{{$}}
; CHECK-LABEL: @division_that_may_overflow_in_the_tail(
; CHECK: sdiv {{.*}} %ra, %divisor
define %vec @division_that_may_overflow_in_the_tail(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %rb = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %b, %mask splat (i1 true), i32 %evl)
  %positive = icmp sgt %vec %rb, zeroinitializer
  %divisor = call %vec @llvm.vp.merge.nxv2i32(%mask %positive, %vec %rb, %vec splat (i32 -1), i32 %evl)
  %result = sdiv %vec %ra, %divisor
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: NotLaneWise{{[[:space:]]}}Function: unguarded_division{{$}}
; CHECK-LABEL: @unguarded_division(
; CHECK: udiv {{.*}} %ra, %b
define %vec @unguarded_division(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %result = udiv %vec %ra, %b
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: Cancelled{{[[:space:]]}}Function: result_read_below_evl{{$}}
; CHECK-LABEL: @result_read_below_evl(
; CHECK-NEXT: %result = add <vscale x 2 x i32> %a, %b
; CHECK-NEXT: [[R:%.*]] = call {{.*}}vp.reverse{{.*}} %result,
; CHECK-NEXT: vp.store{{.*}} [[R]], ptr %p
define %vec @result_read_below_evl(%vec %a, %vec %b, ptr %p, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %rb = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %b, %mask splat (i1 true), i32 %evl)
  %result = add %vec %ra, %rb
  call void @llvm.vp.store.nxv2i32.p0(%vec %result, ptr %p, %mask splat (i1 true), i32 %evl)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: TailObserved{{[[:space:]]}}Function: result_read_beyond_evl{{$}}
; CHECK-LABEL: @result_read_beyond_evl(
; CHECK: vp.merge{{.*}} %ra,
define %vec @result_read_beyond_evl(%vec %a, %vec %b, ptr %p, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %result = call %vec @llvm.vp.merge.nxv2i32(%mask splat (i1 true), %vec %ra, %vec zeroinitializer, i32 %evl)
  store %vec %result, ptr %p
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: TailObserved{{[[:space:]]}}Function: result_is_the_tail_of_a_merge{{$}}
; CHECK-LABEL: @result_is_the_tail_of_a_merge(
; CHECK: freeze {{.*}} %ra
define %vec @result_is_the_tail_of_a_merge(%vec %a, %vec %b, ptr %p, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %result = freeze %vec %ra
  %merged = call %vec @llvm.vp.merge.nxv2i32(%mask splat (i1 true), %vec %b, %vec %result, i32 %evl)
  store %vec %merged, ptr %p
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: BothOrdersCombined{{[[:space:]]}}Function: combined_with_own_reverse{{$}}
; CHECK-LABEL: @combined_with_own_reverse(
; CHECK: add {{.*}} %ra,
define %vec @combined_with_own_reverse(%vec %a, %vec %b, i32 %evl) {
  %ra = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %a, %mask splat (i1 true), i32 %evl)
  %sum = add %vec %ra, splat (i32 1)
  %mirror = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %sum, %mask splat (i1 true), i32 %evl)
  %result = sub %vec %sum, %mirror
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %result, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: NothingSaved{{[[:space:]]}}Function: splat_with_a_poison_lane{{$}}
; CHECK-LABEL: @splat_with_a_poison_lane(
; CHECK: add <4 x i32> %ra, %holed
define <4 x i32> @splat_with_a_poison_lane(<4 x i32> %a, i32 %x, ptr %p, i32 %evl) {
  %first = insertelement <4 x i32> poison, i32 %x, i64 0
  %holed = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> <i32 0, i32 poison, i32 0, i32 0>
  %ra = call <4 x i32> @llvm.experimental.vp.reverse.v4i32(<4 x i32> %a, <4 x i1> splat (i1 true), i32 %evl)
  %sum = add <4 x i32> %ra, %holed
  %r = call <4 x i32> @llvm.experimental.vp.reverse.v4i32(<4 x i32> %sum, <4 x i1> splat (i1 true), i32 %evl)
  store <4 x i32> %ra, ptr %p
  ret <4 x i32> %r
}
