; The early load must be safe, and the carried element must stay what memory holds.
; RUN: %opt -passes='min-finding,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s

declare void @reads() nounwind willreturn memory(read)
declare void @writes() nounwind willreturn
declare void @may_exit() nounwind memory(none)

; CHECK: Name: Carried Function: store_elsewhere{{$}}
define i64 @store_elsewhere(ptr %a, ptr noalias %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %to = getelementptr i32, ptr %out, i64 %i
  store i32 0, ptr %to
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: MayBeWritten Function: store_may_alias{{$}}
define i64 @store_may_alias(ptr %a, ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %to = getelementptr i32, ptr %out, i64 %i
  store i32 0, ptr %to
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; Not the best element of this iteration, but perhaps that of the next.
; CHECK: Name: MayBeWritten Function: store_beside_best{{$}}
define i64 @store_beside_best(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %to = getelementptr i32, ptr %at.best, i64 1
  store i32 0, ptr %to
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: Carried Function: call_reads{{$}}
define i64 @call_reads(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  call void @reads()
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: MayBeWritten Function: call_writes{{$}}
define i64 @call_writes(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  call void @writes()
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: VolatileOrAtomic Function: fence{{$}}
define i64 @fence(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  fence acquire
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: VolatileOrAtomic Function: volatile_reload{{$}}
define i64 @volatile_reload(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load volatile i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: VolatileOrAtomic Function: atomic_reload{{$}}
define i64 @atomic_reload(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load atomic i32, ptr %at.best monotonic, align 4
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: ElementNotLoaded Function: volatile_element{{$}}
define i64 @volatile_element(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load volatile i32, ptr %at.i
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

; CHECK: Name: Carried Function: may_exit_after_reload{{$}}
define i64 @may_exit_after_reload(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  call void @may_exit()
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: CarriedLazily Function: may_exit_before_reload{{$}}
define i64 @may_exit_before_reload(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  call void @may_exit()
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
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

; CHECK: Name: Carried Function: reload_before_branch{{$}}
define i64 @reload_before_branch(ptr %a, i64 %n) {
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

; CHECK: Name: CarriedLazily Function: reload_after_branch{{$}}
define i64 @reload_after_branch(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %latch ]
  %best = phi i64 [ %n, %entry ], [ %best.next, %latch ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %skip = icmp eq i32 %new, 0
  br i1 %skip, label %latch, label %compare
compare:
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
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

; CHECK: Name: NoPreheader Function: entered_by_computed_goto{{$}}
define i64 @entered_by_computed_goto(ptr %a, ptr %to, i64 %n) {
entry:
  indirectbr ptr %to, [label %loop, label %exit]
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}
