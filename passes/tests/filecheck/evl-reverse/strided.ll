; RUN: %opt -mtriple=riscv64 -mattr=+v -passes='evl-reverse<strided>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

%vec = type <vscale x 2 x i32>
%mask = type <vscale x 2 x i1>

; REMARK: Name: Strided{{[[:space:]]}}Function: load{{$}}
; CHECK-LABEL: @load(
; CHECK: [[LENGTH:%.*]] = zext i32 %evl to i64
; CHECK: [[LAST:%.*]] = sub i64 [[LENGTH]], 1
; CHECK: [[HIGHEST:%.*]] = getelementptr i32, ptr %p, i64 [[LAST]]
; CHECK: [[V:%.*]] = call {{.*}}strided.load{{.*}}(ptr align 4 [[HIGHEST]], i64 -4, {{.*}}, i32 %evl)
; CHECK-NEXT: ret {{.*}} [[V]]
define %vec @load(ptr %p, i32 %evl) {
  %v = call %vec @llvm.vp.load.nxv2i32.p0(ptr align 16 %p, %mask splat (i1 true), i32 %evl)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %v, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: Strided{{[[:space:]]}}Function: store_reverses_its_mask{{$}}
; CHECK-LABEL: @store_reverses_its_mask(
; CHECK: [[M:%.*]] = call {{.*}}vp.reverse.nxv2i1(<vscale x 2 x i1> %m, {{.*}}, i32 %evl)
; CHECK-NEXT: strided.store{{.*}} %v, ptr align 4 {{.*}}, i64 -4, <vscale x 2 x i1> [[M]], i32 %evl)
define void @store_reverses_its_mask(ptr %p, %vec %v, %mask %m, i32 %evl) {
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %v, %mask splat (i1 true), i32 %evl)
  call void @llvm.vp.store.nxv2i32.p0(%vec %r, ptr align 4 %p, %mask %m, i32 %evl)
  ret void
}

; REMARK: Name: Strided{{[[:space:]]}}Function: load_stays_before_a_store{{$}}
; CHECK-LABEL: @load_stays_before_a_store(
; CHECK-NOT: vp.reverse
; CHECK: strided.load{{.*}}, <vscale x 2 x i1> %m, i32 %evl)
; CHECK-NEXT: store i32 0, ptr %p
; CHECK-NEXT: ret
define %vec @load_stays_before_a_store(ptr %p, %mask %m, i32 %evl) {
  %backwards = call %mask @llvm.experimental.vp.reverse.nxv2i1(%mask %m, %mask splat (i1 true), i32 %evl)
  %v = call %vec @llvm.vp.load.nxv2i32.p0(ptr align 4 %p, %mask %backwards, i32 %evl)
  store i32 0, ptr %p
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %v, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: Strided{{[[:space:]]}}Function: descent_whose_reverses_are_gone{{$}}
; CHECK-LABEL: @descent_whose_reverses_are_gone(
; CHECK-NEXT: [[V:%.*]] = call {{.*}}strided.load{{.*}}(ptr align 4 %in, i64 -4,
; CHECK-NEXT: %sum = add {{.*}} [[V]],
; CHECK-NEXT: strided.store{{.*}} %sum, ptr align 4 %out, i64 -4,
; CHECK-NEXT: ret
define void @descent_whose_reverses_are_gone(ptr %in, ptr %out, i32 %evl) {
  %length = zext i32 %evl to i64
  %back = sub i64 1, %length
  %from = getelementptr i32, ptr %in, i64 %back
  %to = getelementptr i32, ptr %out, i64 %back
  %v = call %vec @llvm.vp.load.nxv2i32.p0(ptr align 4 %from, %mask splat (i1 true), i32 %evl)
  %sum = add %vec %v, splat (i32 1)
  call void @llvm.vp.store.nxv2i32.p0(%vec %sum, ptr align 4 %to, %mask splat (i1 true), i32 %evl)
  ret void
}

; CHECK-LABEL: @descent_in_other_units(
; CHECK: @llvm.vp.load
define %vec @descent_in_other_units(ptr %in, i32 %evl) {
  %length = zext i32 %evl to i64
  %back = sub i64 1, %length
  %from = getelementptr i64, ptr %in, i64 %back
  %v = call %vec @llvm.vp.load.nxv2i32.p0(ptr align 4 %from, %mask splat (i1 true), i32 %evl)
  ret %vec %v
}

; REMARK: Name: DifferentLengths{{[[:space:]]}}Function: load_of_other_length{{$}}
; CHECK-LABEL: @load_of_other_length(
; CHECK: @llvm.vp.load
define %vec @load_of_other_length(ptr %p, i32 %evl, i32 %other) {
  %v = call %vec @llvm.vp.load.nxv2i32.p0(ptr align 4 %p, %mask splat (i1 true), i32 %evl)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %v, %mask splat (i1 true), i32 %other)
  ret %vec %r
}

; REMARK: Name: DifferentLengths{{[[:space:]]}}Function: store_of_other_length{{$}}
; CHECK-LABEL: @store_of_other_length(
; CHECK: @llvm.vp.store
define void @store_of_other_length(ptr %p, %vec %v, i32 %evl, i32 %other) {
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %v, %mask splat (i1 true), i32 %other)
  call void @llvm.vp.store.nxv2i32.p0(%vec %r, ptr align 4 %p, %mask splat (i1 true), i32 %evl)
  ret void
}

; REMARK: Name: BothOrdersUsed{{[[:space:]]}}Function: both_orders{{$}}
; CHECK-LABEL: @both_orders(
; CHECK: @llvm.vp.load
define %vec @both_orders(ptr %p, i32 %evl) {
  %v = call %vec @llvm.vp.load.nxv2i32.p0(ptr align 4 %p, %mask splat (i1 true), i32 %evl)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %v, %mask splat (i1 true), i32 %evl)
  %sum = add %vec %v, %r
  ret %vec %sum
}

; REMARK: Name: NoStridedAccess{{[[:space:]]}}Function: misaligned{{$}}
; CHECK-LABEL: @misaligned(
; CHECK: @llvm.vp.load
define %vec @misaligned(ptr %p, i32 %evl) {
  %v = call %vec @llvm.vp.load.nxv2i32.p0(ptr align 1 %p, %mask splat (i1 true), i32 %evl)
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %v, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: PaddedElement{{[[:space:]]}}Function: bits{{$}}
; CHECK-LABEL: @bits(
; CHECK: @llvm.vp.load
define %mask @bits(ptr %p, i32 %evl) {
  %v = call %mask @llvm.vp.load.nxv2i1.p0(ptr %p, %mask splat (i1 true), i32 %evl)
  %r = call %mask @llvm.experimental.vp.reverse.nxv2i1(%mask %v, %mask splat (i1 true), i32 %evl)
  ret %mask %r
}
