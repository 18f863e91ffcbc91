; RUN: %opt -mtriple=riscv64 -mattr=+v -passes='evl-reverse<splice>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

%vec = type <vscale x 2 x i32>
%mask = type <vscale x 2 x i1>

; REMARK: Name: Spliced{{[[:space:]]}}Function: any_length{{$}}
; CHECK-LABEL: @any_length(
; CHECK: [[FREE:%.*]] = sub i32 [[LENGTH:%.*]], %evl
; CHECK-NEXT: [[GAP:%.*]] = call i32 @llvm.umax.i32(i32 [[FREE]], i32 1)
; CHECK-NEXT: [[SLID:%.*]] = call {{.*}}vp.splice{{.*}} %v, i32 0, {{.*}}, i32 [[GAP]], i32 [[LENGTH]])
; CHECK-NEXT: [[FULL:%.*]] = icmp eq i32 %evl, [[LENGTH]]
; CHECK-NEXT: [[TAKEN:%.*]] = select i1 [[FULL]], i32 0, i32 [[LENGTH]]
; CHECK-NEXT: [[END:%.*]] = call {{.*}}vp.merge{{.*}} [[SLID]], <vscale x 2 x i32> %v, i32 [[TAKEN]])
; CHECK-NEXT: @llvm.vector.reverse.nxv2i32(<vscale x 2 x i32> [[END]])
define %vec @any_length(%vec %v, i32 %evl) {
  %r = call %vec @llvm.experimental.vp.reverse.nxv2i32(%vec %v, %mask splat (i1 true), i32 %evl)
  ret %vec %r
}

; REMARK: Name: Spliced{{[[:space:]]}}Function: of_a_mask{{$}}
; CHECK-LABEL: @of_a_mask(
; CHECK: vp.splice.nxv2i1
; CHECK: @llvm.vector.reverse.nxv2i1
define %mask @of_a_mask(%mask %m, i32 %evl) {
  %r = call %mask @llvm.experimental.vp.reverse.nxv2i1(%mask %m, %mask splat (i1 true), i32 %evl)
  ret %mask %r
}

; REMARK: Name: Spliced{{[[:space:]]}}Function: known_to_be_full{{$}}
; CHECK-LABEL: @known_to_be_full(
; CHECK-NEXT: shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
; CHECK-NEXT: ret
define <4 x i32> @known_to_be_full(<4 x i32> %v) {
  %r = call <4 x i32> @llvm.experimental.vp.reverse.v4i32(<4 x i32> %v, <4 x i1> splat (i1 true), i32 4)
  ret <4 x i32> %r
}

; REMARK: Name: IllegalType{{[[:space:]]}}Function: wider_than_a_register_group{{$}}
; CHECK-LABEL: @wider_than_a_register_group(
; CHECK-NEXT: vp.reverse
define <vscale x 16 x i64> @wider_than_a_register_group(<vscale x 16 x i64> %v, i32 %evl) {
  %r = call <vscale x 16 x i64> @llvm.experimental.vp.reverse.nxv16i64(<vscale x 16 x i64> %v, <vscale x 16 x i1> splat (i1 true), i32 %evl)
  ret <vscale x 16 x i64> %r
}
