; The element that is loaded must be the one that the new index would reload.
; RUN: %opt -passes='min-finding,verify' -disable-output -pass-remarks-output=- %s \
; RUN:   | grep -E '^(Name|Function):' | paste - - | FileCheck %s

; CHECK: Name: Carried Function: same_element{{$}}
define i64 @same_element(ptr %a, i64 %n) {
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
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: ElementNotLoaded Function: picks_neighbour{{$}}
define i64 @picks_neighbour(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %neighbour = add i64 %i, 1
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %neighbour, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: Carried Function: same_offset{{$}}
define i64 @same_offset(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %j = add i64 %i, 2
  %at.i = getelementptr i32, ptr %a, i64 %j
  %new = load i32, ptr %at.i
  %entry.best = getelementptr i32, ptr %a, i64 %best
  %at.best = getelementptr i8, ptr %entry.best, i64 8
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: ElementNotLoaded Function: other_offset{{$}}
define i64 @other_offset(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %entry.best = getelementptr i32, ptr %a, i64 %best
  %at.best = getelementptr i8, ptr %entry.best, i64 8
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: ElementNotLoaded Function: other_array{{$}}
define i64 @other_array(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %at.best = getelementptr i32, ptr %b, i64 %best
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}

; CHECK: Name: Carried Function: narrow_index_fits{{$}}
define i32 @narrow_index_fits(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i32 [ 0, %entry ], [ %best.next, %loop ]
  %narrow = trunc nsw i64 %i to i32
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %wide = sext i32 %best to i64
  %at.best = getelementptr i32, ptr %a, i64 %wide
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i32 %narrow, i32 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %best.next
}

; CHECK: Name: ElementNotLoaded Function: narrow_index_may_wrap{{$}}
define i32 @narrow_index_may_wrap(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i32 [ 0, %entry ], [ %best.next, %loop ]
  %narrow = trunc i64 %i to i32
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %wide = sext i32 %best to i64
  %at.best = getelementptr i32, ptr %a, i64 %wide
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i32 %narrow, i32 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %best.next
}

; CHECK: Name: ElementNotLoaded Function: narrow_index_may_turn_negative{{$}}
define i32 @narrow_index_may_turn_negative(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i32 [ 0, %entry ], [ %best.next, %loop ]
  %narrow = trunc nuw i64 %i to i32
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %wide = sext i32 %best to i64
  %at.best = getelementptr i32, ptr %a, i64 %wide
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i32 %narrow, i32 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %best.next
}

; CHECK: Name: Carried Function: narrow_unsigned_index_fits{{$}}
define i32 @narrow_unsigned_index_fits(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i32 [ 0, %entry ], [ %best.next, %loop ]
  %narrow = trunc nuw i64 %i to i32
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load i32, ptr %at.i
  %wide = zext i32 %best to i64
  %at.best = getelementptr i32, ptr %a, i64 %wide
  %old = load i32, ptr %at.best
  %better = icmp slt i32 %new, %old
  %best.next = select i1 %better, i32 %narrow, i32 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %best.next
}

; CHECK: Name: ElementNotLoaded Function: other_type{{$}}
define i64 @other_type(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %best = phi i64 [ 0, %entry ], [ %best.next, %loop ]
  %at.i = getelementptr i32, ptr %a, i64 %i
  %new = load float, ptr %at.i
  %at.best = getelementptr i32, ptr %a, i64 %best
  %old = load i32, ptr %at.best
  %bits = bitcast float %new to i32
  %better = icmp slt i32 %bits, %old
  %best.next = select i1 %better, i64 %i, i64 %best
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %best.next
}
