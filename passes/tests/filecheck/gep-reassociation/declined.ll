; Chains that must stay as they are.
; RUN: %opt -passes='gep-reassociation,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s

declare i8 @next()
declare void @use(ptr)

; CHECK: Name: Hoisted Function: one_use{{$}}
define void @one_use(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr i32, ptr %base, i32 %i
  %p = getelementptr i16, ptr %row, i64 %fixed
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: InnerHasOtherUses Function: two_uses{{$}}
define void @two_uses(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr i32, ptr %base, i32 %i
  %p = getelementptr i16, ptr %row, i64 %fixed
  call void @use(ptr %row)
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: BaseVaries Function: base_varies{{$}}
define void @base_varies(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %moving = load ptr, ptr %base
  %i = zext i8 %byte to i32
  %row = getelementptr i32, ptr %moving, i32 %i
  %p = getelementptr i16, ptr %row, i64 %fixed
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: Name: NoPreheader Function: entered_by_computed_goto{{$}}
define void @entered_by_computed_goto(ptr %base, i64 %fixed) {
entry:
  indirectbr ptr %base, [label %loop, label %exit]
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr i32, ptr %base, i32 %i
  %p = getelementptr i16, ptr %row, i64 %fixed
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-NOT: Function: both_steps_vary
define void @both_steps_vary(ptr %base, i64 %fixed) {
entry:
  br label %loop
loop:
  %byte = call i8 @next()
  %i = zext i8 %byte to i32
  %row = getelementptr i32, ptr %base, i32 %i
  %p = getelementptr i16, ptr %row, i8 %byte
  store i16 0, ptr %p
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
