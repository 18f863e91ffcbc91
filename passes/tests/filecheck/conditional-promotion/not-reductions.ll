; These updates are promoted, but in their original order.
; RUN: %opt -passes='conditional-promotion,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s

declare i1 @test(i32) nounwind willreturn memory(none)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.umax.i32(i32, i32)

; CHECK: Name: Promoted Function: strict_float{{$}}
define void @strict_float(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load float, ptr %p
  %new = fadd nnan nsz float %old, 1.0
  store float %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: subtracted_from{{$}}
define void @subtracted_from(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = sub i32 %i, %old
  store i32 %new, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: old_value_seen{{$}}
define void @old_value_seen(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %seen = call i1 @test(i32 %old)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: new_value_seen{{$}}
define void @new_value_seen(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %seen = call i1 @test(i32 %new)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: PromotedReduction Function: add_then_subtract{{$}}
define void @add_then_subtract(ptr noalias %p, i32 %n) {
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
  %again = load i32, ptr %p
  %less = sub i32 %again, %n
  store i32 %less, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: add_then_multiply{{$}}
define void @add_then_multiply(ptr noalias %p, i32 %n) {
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
  %again = load i32, ptr %p
  %scaled = mul i32 %again, %n
  store i32 %scaled, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: two_maxima{{$}}
define void @two_maxima(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %old = load i32, ptr %p
  %new = call i32 @llvm.smax.i32(i32 %old, i32 %i)
  store i32 %new, ptr %p
  %again = load i32, ptr %p
  %other = call i32 @llvm.umax.i32(i32 %again, i32 %n)
  store i32 %other, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: Promoted Function: add_then_reset{{$}}
define void @add_then_reset(ptr noalias %p, i32 %n) {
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
  store i32 0, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
