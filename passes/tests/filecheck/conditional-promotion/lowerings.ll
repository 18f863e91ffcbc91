; Each lowering touches the address only where the loop would have, at the least alignment.
; RUN: %opt -passes='conditional-promotion,verify' -S %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,BRANCH --implicit-check-not='%p,'
; RUN: %opt -passes='conditional-promotion<branch>,verify' -S %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,BRANCH --implicit-check-not='%p,'
; RUN: %opt -passes='conditional-promotion<masked>,verify' -S %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,MASKED --implicit-check-not='%p,'
; RUN: %opt -passes='conditional-promotion<select>,verify' -S %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,SELECT --implicit-check-not='%p,'

declare i1 @test(i32) nounwind willreturn memory(none)

; CHECK-LABEL: @recurrence(ptr noalias %p,
; CHECK: loop:
; CHECK: [[DIRTY:%.*]] = phi i1 [ false, %entry ], [ [[DIRTY_NOW:%.*]], %latch ]
; CHECK: [[FIRST:%.*]] = xor i1 [[DIRTY]], true

; BRANCH-NEXT: br i1 [[FIRST]], label %[[LOAD:.*]], label
; BRANCH: [[LOAD]]:
; BRANCH-NEXT: load i32, ptr %p, align 2
; BRANCH: exit:
; BRANCH-NEXT: br i1 [[DIRTY_NOW]], label %[[STORE:.*]], label
; BRANCH: [[STORE]]:
; BRANCH-NEXT: store i32 {{.*}}, ptr %p, align 2

; MASKED-NEXT: [[NEEDED:%.*]] = and i1 [[FIRST]], %taken
; MASKED-NEXT: [[MASK:%.*]] = insertelement <1 x i1> zeroinitializer, i1 [[NEEDED]], i64 0
; MASKED-NEXT: @llvm.masked.load.v1i32.p0(ptr {{align 2 %p|%p, i32 2}}, <1 x i1> [[MASK]],
; MASKED: exit:
; MASKED-NEXT: [[MASK:%.*]] = insertelement <1 x i1> zeroinitializer, i1 [[DIRTY_NOW]], i64 0
; MASKED: @llvm.masked.store.v1i32.p0({{.*}}, ptr {{align 2 %p|%p, i32 2}}, <1 x i1> [[MASK]])

; SELECT-NEXT: [[NEEDED:%.*]] = and i1 [[FIRST]], %taken
; SELECT-NEXT: [[FROM:%.*]] = select i1 [[NEEDED]], ptr %p, ptr %dummy
; SELECT-NEXT: load i32, ptr [[FROM]], align 2
; SELECT: exit:
; SELECT-NEXT: [[TO:%.*]] = select i1 [[DIRTY_NOW]], ptr %p, ptr %dummy
; SELECT-NEXT: store i32 {{.*}}, ptr [[TO]], align 2
define void @recurrence(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p, align 4
  %new = sub i32 %i, %old
  store i32 %new, ptr %p, align 2
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
