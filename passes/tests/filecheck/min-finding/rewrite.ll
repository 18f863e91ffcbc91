; The reload becomes a phi that follows the index. The comparison stays as it was.
; RUN: %opt -passes='min-finding,verify' -S %s | FileCheck %s --implicit-check-not='= load'

; CHECK-LABEL: @unordered_floats(
; CHECK: [[AT:%.*]] = getelementptr double, ptr %a, i64 0
; CHECK-NEXT: %first = load double, ptr [[AT]]
; CHECK: [[OLD:%.*]] = phi double [ %first, %entry ], [ [[NEXT:%.*]], %loop ]
; CHECK: %new = load double
; CHECK: %better = fcmp uge double %new, [[OLD]]
; CHECK-NEXT: [[NEXT]] = select i1 %better, double %new, double [[OLD]]
define i64 @unordered_floats(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr double, ptr %a, i64 %i
  %new = load double, ptr %at.i
  %at.best = getelementptr double, ptr %a, i64 %best
  %old = load double, ptr %at.best
  %better = fcmp uge double %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK-LABEL: @branches(
; CHECK: [[AT:%.*]] = getelementptr i32, ptr %a, i64 %n
; CHECK-NEXT: %first = load i32, ptr [[AT]]
; CHECK: [[OLD:%.*]] = phi i32 [ %first, %entry ], [ [[NEXT:%.*]], %latch ]
; CHECK: %new = load i32
; CHECK: [[NEXT]] = phi i32 [ [[OLD]], %loop ], [ [[OLD]], %compare ], [ %new, %update ]
define i64 @branches(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %latch ]
  %best = phi i64 [ %n, %entry ], [ %best.next, %latch ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %skip = icmp eq i32 %new, 0
  br i1 %skip, label %latch, label %compare
compare:
  %better = icmp ugt i32 %new, %old
  br i1 %better, label %update, label %latch
update:
  br label %latch
latch:
  %best.next = phi i64 [ %best, %loop ], [ %best, %compare ], [ %i, %update ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK-LABEL: @range_is_dropped(
; CHECK: %first = load i32
; CHECK: %new = load i32, ptr %at.i, align 4{{$}}
define i64 @range_is_dropped(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i, !range !{i32 0, i32 9}
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}
