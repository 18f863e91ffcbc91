; Where the first iteration may not read the best element, nothing is loaded before the loop.
; RUN: %opt -passes='min-finding,verify' -S %s -pass-remarks-output=%t.yaml | FileCheck %s
; RUN: grep -E '^(Name|Function):' %t.yaml | paste - - | FileCheck %s --check-prefix=REMARK
; A second run, as under full LTO, leaves the reloads that remain.
; RUN: %opt -passes='min-finding' -S %s -o %t.once
; RUN: %opt -passes='min-finding,min-finding' -S %s | diff - %t.once

; REMARK: Name: Carried Function: start_is_ruled_out{{$}}
; CHECK-LABEL: @start_is_ruled_out(
; CHECK-NOT: load
; CHECK: [[OLD:%.*]] = phi i32 [ poison, %entry ], [ [[NEXT:%.*]], %latch ]
; CHECK: %new = load
; CHECK-NOT: load
; CHECK: %better = icmp slt i32 %new, [[OLD]]
; CHECK-NEXT: [[PICKED:%.*]] = select i1 %better, i32 %new, i32 [[OLD]]
; CHECK: [[NEXT]] = phi i32 [ %new, %loop ], [ [[PICKED]], %compare ]
define i64 @start_is_ruled_out(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i64 [ -1, %entry ], [ %best.next, %latch ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %none = icmp slt i64 %best, 0
  br i1 %none, label %latch, label %compare
compare:
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %picked = select i1 %better, i64 %i, i64 %best
  br label %latch
latch:
  %best.next = phi i64 [ %i, %loop ], [ %picked, %compare ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; REMARK: Name: CarriedLazily Function: start_is_not_ruled_out{{$}}
; CHECK-LABEL: @start_is_not_ruled_out(
; CHECK-NOT: load
; CHECK: [[KNOWN:%.*]] = phi i1 [ false, %entry ]
; CHECK: br i1 [[KNOWN]], label
; CHECK: %old = load
define i64 @start_is_not_ruled_out(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i64 [ -2, %entry ], [ %best.next, %latch ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %none = icmp eq i64 %best, -1
  br i1 %none, label %latch, label %compare
compare:
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %picked = select i1 %better, i64 %i, i64 %best
  br label %latch
latch:
  %best.next = phi i64 [ %i, %loop ], [ %picked, %compare ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; REMARK: Name: CarriedLazily Function: first_pick_is_unseen{{$}}
; CHECK-LABEL: @first_pick_is_unseen(
; CHECK-NOT: load
; CHECK: [[HELD:%.*]] = phi i32 [ poison, %entry ]
; CHECK-NEXT: [[KNOWN:%.*]] = phi i1 [ false, %entry ], [ [[STILL:%.*]], %latch ]
; CHECK: br i1 [[KNOWN]], label %[[JOIN:.*]], label %[[RELOAD:.*]], !prof
; CHECK: {{^}}[[RELOAD]]:
; CHECK-NEXT: %old = load
; CHECK: %best.element = phi i32 [ [[HELD]], %compare ], [ %old, %[[RELOAD]] ]
; CHECK: select i1 %better, i32 %new, i32 %best.element
; CHECK: [[STILL]] = phi i1 [ false, %loop ]
define i64 @first_pick_is_unseen(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i64 [ -1, %entry ], [ %best.next, %latch ]
  %none = icmp slt i64 %best, 0
  br i1 %none, label %latch, label %compare
compare:
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %picked = select i1 %better, i64 %i, i64 %best
  br label %latch
latch:
  %best.next = phi i64 [ %i, %loop ], [ %picked, %compare ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; REMARK: Name: ElementNotLoaded Function: never_loads_its_pick{{$}}
define i64 @never_loads_its_pick(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i64 [ -1, %entry ], [ %best.next, %latch ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %none = icmp slt i64 %best, 0
  br i1 %none, label %latch, label %compare
compare:
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %picked = select i1 %better, i64 %n, i64 %best
  br label %latch
latch:
  %best.next = phi i64 [ %n, %loop ], [ %picked, %compare ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; REMARK: Name: Cursor Function: steps_on{{$}}
define i64 @steps_on(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %latch ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %none = icmp eq i32 %new, 0
  br i1 %none, label %latch, label %compare
compare:
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %stepped = add i64 %best, 1
  %picked = select i1 %better, i64 %stepped, i64 %best
  br label %latch
latch:
  %best.next = phi i64 [ %i, %loop ], [ %picked, %compare ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; REMARK: Name: MayBeWritten Function: writes_the_array{{$}}
define i64 @writes_the_array(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i64 [ -1, %entry ], [ %best.next, %latch ]
  %none = icmp slt i64 %best, 0
  br i1 %none, label %latch, label %compare
compare:
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  store i32 0, ptr %at.i
  %picked = select i1 %better, i64 %i, i64 %best
  br label %latch
latch:
  %best.next = phi i64 [ %i, %loop ], [ %picked, %compare ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; REMARK: Name: IrregularControl Function: cycle_with_two_entries{{$}}
define i64 @cycle_with_two_entries(ptr %a, i64 %n, i1 %enter, i1 %again) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %best = phi i64 [ %n, %entry ], [ %picked, %latch ]
  br i1 %enter, label %left, label %right
left:
  br label %right
right:
  br i1 %again, label %left, label %compare
compare:
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %skip = icmp eq i32 %new, 0
  br i1 %skip, label %latch, label %reload
reload:
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %either = select i1 %better, i64 %i, i64 %best
  br label %latch
latch:
  %picked = phi i64 [ %best, %compare ], [ %either, %reload ]
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %picked
}
