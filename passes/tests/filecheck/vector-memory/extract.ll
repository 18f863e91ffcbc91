; RUN: %opt -passes='vector-memory<extract>' -S %s \
; RUN:   -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t.yaml

; REMARK: Name: Extract{{[[:space:]]}}Function: any_lane{{$}}
; CHECK-LABEL: @any_lane(
; CHECK-NEXT: [[BASE:%.*]] = extractelement <4 x ptr> %bases, i64 %lane
; CHECK-NEXT: [[I:%.*]] = extractelement <4 x i64> %index, i64 %lane
; CHECK-NEXT: getelementptr inbounds { i32, i32 }, ptr [[BASE]], i64 [[I]], i32 1
; CHECK-NEXT: ret
define ptr @any_lane(<4 x ptr> %bases, <4 x i64> %index, i64 %lane) {
  %ps = getelementptr inbounds { i32, i32 }, <4 x ptr> %bases, <4 x i64> %index, <4 x i32> splat (i32 1)
  %p = extractelement <4 x ptr> %ps, i64 %lane
  ret ptr %p
}

; REMARK: Name: Extract{{[[:space:]]}}Function: shared_with_one_vector_operand{{$}}
; CHECK-LABEL: @shared_with_one_vector_operand(
; CHECK: store <4 x ptr> %ps
; CHECK-NEXT: [[I:%.*]] = extractelement <4 x i64> %index, i64 0
; CHECK-NEXT: getelementptr i32, ptr %base, i64 [[I]]
define ptr @shared_with_one_vector_operand(ptr %base, <4 x i64> %index, ptr %out) {
  %ps = getelementptr i32, ptr %base, <4 x i64> %index
  store <4 x ptr> %ps, ptr %out
  %p = extractelement <4 x ptr> %ps, i64 0
  ret ptr %p
}

; REMARK: Name: MoreExtracts{{[[:space:]]}}Function: shared_with_two_vector_operands{{$}}
; CHECK-LABEL: @shared_with_two_vector_operands(
; CHECK: extractelement <4 x ptr> %ps
define ptr @shared_with_two_vector_operands(<4 x ptr> %bases, <4 x i64> %index, ptr %out) {
  %ps = getelementptr i32, <4 x ptr> %bases, <4 x i64> %index
  store <4 x ptr> %ps, ptr %out
  %p = extractelement <4 x ptr> %ps, i64 0
  ret ptr %p
}
