; Nothing else in the loop may see or change the address while it is in a register.
; RUN: %opt -passes='conditional-promotion,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s

declare i1 @test(i32) nounwind willreturn memory(none)
declare void @reads_anything() nounwind willreturn memory(read)
declare void @writes_anything() nounwind willreturn memory(write)
declare void @llvm.experimental.noalias.scope.decl(metadata)

; CHECK: Name: PromotedReduction Function: store_elsewhere{{$}}
define void @store_elsewhere(ptr noalias %p, ptr %q, i32 %n) {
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
  %to = getelementptr i32, ptr %q, i32 %i
  store i32 0, ptr %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: MayAlias Function: store_may_alias{{$}}
define void @store_may_alias(ptr %p, ptr %q, i32 %n) {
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
  %to = getelementptr i32, ptr %q, i32 %i
  store i32 0, ptr %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: MayAlias Function: load_may_alias{{$}}
define void @load_may_alias(ptr %p, ptr %q, i32 %n) {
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
  %from = getelementptr i32, ptr %q, i32 %i
  %x = load i32, ptr %from
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: PromotedReduction Function: call_cannot_reach{{$}}
define void @call_cannot_reach(ptr noalias %p, i32 %n) {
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
  call void @reads_anything()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: MayAlias Function: call_may_read{{$}}
define void @call_may_read(ptr %p, i32 %n) {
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
  call void @reads_anything()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Without a store, memory is never stale.
; CHECK: Name: Promoted Function: only_readers{{$}}
define void @only_readers(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %x = load i32, ptr %p
  br label %latch
latch:
  call void @reads_anything()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: MayAlias Function: call_may_write{{$}}
define void @call_may_write(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %x = load i32, ptr %p
  br label %latch
latch:
  call void @writes_anything()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: two_disjoint{{$}}
; CHECK: Name: Promoted Function: two_disjoint{{$}}
define void @two_disjoint(ptr %p, i32 %n) {
entry:
  %q = getelementptr i8, ptr %p, i64 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr %p
  store i32 %n, ptr %q
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: MayAlias Function: two_overlapping{{$}}
; CHECK: Name: MayAlias Function: two_overlapping{{$}}
define void @two_overlapping(ptr %p, i32 %n) {
entry:
  %q = getelementptr i8, ptr %p, i64 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr %p
  store i32 %n, ptr %q
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: scope_around_loop{{$}}
define void @scope_around_loop(ptr %p, ptr %q, i32 %n) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr %p, !alias.scope !0
  br label %latch
latch:
  %from = getelementptr i32, ptr %q, i32 %i
  %x = load i32, ptr %from, !noalias !0
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A scope that begins in the loop lasts for one iteration.
; CHECK: Name: MayAlias Function: scope_in_loop{{$}}
define void @scope_in_loop(ptr %p, ptr %q, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr %p, !alias.scope !0
  br label %latch
latch:
  %from = getelementptr i32, ptr %q, i32 %i
  %x = load i32, ptr %from, !noalias !0
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
