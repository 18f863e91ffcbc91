; A remark carries the loop's features, and does not guess at those it lacks.
; RUN: %opt -passes=conditional-promotion -disable-output -pass-remarks-output=- %s | FileCheck %s

declare i1 @test(i32) nounwind willreturn memory(none)

; CHECK: --- !Passed
; CHECK-NEXT: Pass: conditional-promotion
; CHECK: Function: nothing_known
; CHECK: TripCount: unknown
; CHECK: BranchProbability: unknown
; CHECK: ElementType: i32
; CHECK: LoopSize: '10'
define void @nothing_known(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = add nsw i32 %old, %i
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: --- !Missed
; CHECK-NEXT: Pass: conditional-promotion
; CHECK: Function: hinted
; CHECK: TripCount: '12'
; CHECK: BranchProbability: '0.2500'
; CHECK: ElementType: i32
; CHECK: LoopSize: '11'
define void @hinted(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %latch, label %then, !prof !0
then:
  %old = load i32, ptr %p
  %new = add nsw i32 %old, %i
  store i32 %new, ptr %p
  br label %latch
latch:
  fence release
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 12
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: --- !Passed
; CHECK-NEXT: Pass: conditional-promotion
; CHECK: Function: profiled
; CHECK: TripCount: '4'
; CHECK: BranchProbability: '0.7500'
; CHECK: ElementType: i32
; CHECK: LoopSize: '10'
define void @profiled(ptr noalias %p, i32 %n) !prof !1 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch, !prof !0
then:
  %old = load i32, ptr %p
  %new = add nsw i32 %old, %i
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit, !prof !0
exit:
  ret void
}

!0 = !{!"branch_weights", i32 30, i32 10}
!1 = !{!"function_entry_count", i64 10}
