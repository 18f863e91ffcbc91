; The write-back must be reached, and nobody may be waiting for the store.
; RUN: %opt -passes='conditional-promotion,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s

declare i1 @test(i32) nounwind willreturn memory(none)
declare void @returns() nounwind willreturn memory(none)
declare void @may_unwind() willreturn memory(none)
declare void @may_exit() nounwind memory(none)

; CHECK: Name: PromotedReduction Function: call_returns{{$}}
define void @call_returns(ptr noalias %p, i32 %n) {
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
  call void @returns()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: HiddenExit Function: call_may_unwind{{$}}
define void @call_may_unwind(ptr noalias %p, i32 %n) {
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
  call void @may_unwind()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: HiddenExit Function: call_may_exit{{$}}
define void @call_may_exit(ptr noalias %p, i32 %n) {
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
  call void @may_exit()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: HiddenExit Function: endless{{$}}
define void @endless(ptr noalias %p, i32 %n) {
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
  br label %loop
}

; CHECK: Name: Promoted Function: plain_store{{$}}
define void @plain_store(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: VolatileOrAtomic Function: volatile_store{{$}}
define void @volatile_store(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store volatile i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: VolatileOrAtomic Function: atomic_store{{$}}
define void @atomic_store(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store atomic i32 %i, ptr %p unordered, align 4
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: VolatileOrAtomic Function: fence{{$}}
define void @fence(ptr noalias %p, i32 %n) {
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
  fence release
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Unconditional Function: every_iteration{{$}}
define void @every_iteration(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  br label %latch
latch:
  %old = load i32, ptr %p
  %new = add nsw i32 %old, %i
  store i32 %new, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: load_every_iteration_store_some{{$}}
define void @load_every_iteration_store_some(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %old = load i32, ptr %p
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: PromotedReduction Function: entered_by_branch{{$}}
define void @entered_by_branch(ptr noalias %p, i1 %go, i32 %n) {
entry:
  br i1 %go, label %loop, label %exit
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

; CHECK: Name: NoPreheader Function: entered_by_computed_goto{{$}}
define void @entered_by_computed_goto(ptr noalias %p, ptr %to, i32 %n) {
entry:
  indirectbr ptr %to, [label %loop, label %exit]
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
