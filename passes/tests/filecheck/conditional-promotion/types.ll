; What each lowering can hold.
; RUN: %opt -passes='conditional-promotion<branch>,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s --check-prefix=BRANCH
; RUN: %opt -passes='conditional-promotion<masked>,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s --check-prefix=MASKED
; RUN: %opt -passes='conditional-promotion<select>,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s --check-prefix=SELECT

declare i1 @test(i32) nounwind willreturn memory(none)

; BRANCH: Name: Promoted Function: pointer{{$}}
; MASKED: Name: Promoted Function: pointer{{$}}
; SELECT: Name: Promoted Function: pointer{{$}}
define void @pointer(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store ptr null, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; BRANCH: Name: MixedTypes Function: mixed{{$}}
; MASKED: Name: MixedTypes Function: mixed{{$}}
; SELECT: Name: MixedTypes Function: mixed{{$}}
define void @mixed(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  %x = load float, ptr %p
  store i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; BRANCH: Name: UnsupportedType Function: aggregate{{$}}
; MASKED: Name: UnsupportedType Function: aggregate{{$}}
; SELECT: Name: UnsupportedType Function: aggregate{{$}}
define void @aggregate(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store {i32, i32} zeroinitializer, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; BRANCH: Name: Promoted Function: vector{{$}}
; MASKED: Name: UnsupportedType Function: vector{{$}}
; SELECT: Name: Promoted Function: vector{{$}}
define void @vector(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store <4 x i32> zeroinitializer, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; BRANCH: Name: Promoted Function: padded{{$}}
; MASKED: Name: UnsupportedType Function: padded{{$}}
; SELECT: Name: Promoted Function: padded{{$}}
define void @padded(ptr noalias %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i24 1, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; BRANCH: Name: Promoted Function: other_address_space{{$}}
; MASKED: Name: Promoted Function: other_address_space{{$}}
; SELECT: Name: UnsupportedType Function: other_address_space{{$}}
define void @other_address_space(ptr addrspace(1) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %taken = call i1 @test(i32 %i)
  br i1 %taken, label %then, label %latch
then:
  store i32 %i, ptr addrspace(1) %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
