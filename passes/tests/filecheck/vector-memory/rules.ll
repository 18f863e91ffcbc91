; RUN: %opt -passes=vector-memory -S %s | FileCheck %s --check-prefix=TOGETHER
; RUN: %opt -passes='vector-memory<extract;one-lane;demanded>' -S %s \
; RUN:   | FileCheck %s --check-prefix=TOGETHER
; RUN: %opt -passes='vector-memory<one-lane;extract>' -S %s | FileCheck %s --check-prefix=WITHOUT
; RUN: not %opt -passes='vector-memory<uniform;fast>' -S %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN

; TOGETHER: [[I:%.*]] = extractelement <4 x i64> %index, i64 2
; TOGETHER-NEXT: [[P:%.*]] = getelementptr i32, ptr %p, i64 [[I]]
; TOGETHER-NEXT: load i32, ptr [[P]]
; WITHOUT: call {{.*}} @llvm.masked.gather
; UNKNOWN: invalid parameter in 'vector-memory<uniform;fast>'
define i32 @one_lane_of_a_full_gather(ptr %p, <4 x i64> %index) {
  %ps = getelementptr i32, ptr %p, <4 x i64> %index
  %v = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 4, <4 x i1> splat (i1 true), <4 x i32> poison)
  %x = extractelement <4 x i32> %v, i64 2
  ret i32 %x
}
