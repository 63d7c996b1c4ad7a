; passes: nvidia choose-values

; Both variables become registers.
define i64 @nested(i1 %c, i1 %d, i64 %x, i64 %y, ptr %far) {
entry:
  %a = alloca [2 x i64]
  %b = alloca [2 x i64]
  %a.key = getelementptr i8, ptr %a, i64 8
  %b.key = getelementptr i8, ptr %b, i64 8
  store i64 %x, ptr %a.key
  store i64 %y, ptr %b.key
  br i1 %c, label %join, label %tie
tie:
  store volatile i64 0, ptr %far
  %either = select i1 %d, ptr %a, ptr %b
  br label %join
join:
  %chosen = phi ptr [ %b, %entry ], [ %either, %tie ]
  %key = getelementptr i8, ptr %chosen, i64 8
  %value = load i64, ptr %key
  ret i64 %value
}

; The value changes after the choice.
define i64 @written(i1 %c, i1 %d, i64 %x, i64 %y, ptr %far) {
entry:
  %a = alloca [2 x i64]
  %b = alloca [2 x i64]
  %a.key = getelementptr i8, ptr %a, i64 8
  %b.key = getelementptr i8, ptr %b, i64 8
  store i64 %x, ptr %a.key
  store i64 %y, ptr %b.key
  br i1 %c, label %join, label %tie
tie:
  store volatile i64 0, ptr %far
  %either = select i1 %d, ptr %a, ptr %b
  br label %join
join:
  %chosen = phi ptr [ %b, %entry ], [ %either, %tie ]
  store i64 0, ptr %a.key
  %key = getelementptr i8, ptr %chosen, i64 8
  %value = load i64, ptr %key
  ret i64 %value
}

; Other memory may only be read if it is chosen.
define i64 @elsewhere(i1 %c, i1 %d, i64 %x, i64 %y, ptr %far) {
entry:
  %a = alloca [2 x i64]
  %b = alloca [2 x i64]
  %a.key = getelementptr i8, ptr %a, i64 8
  %b.key = getelementptr i8, ptr %b, i64 8
  store i64 %x, ptr %a.key
  store i64 %y, ptr %b.key
  br i1 %c, label %join, label %tie
tie:
  store volatile i64 0, ptr %far
  %either = select i1 %d, ptr %a, ptr %far
  br label %join
join:
  %chosen = phi ptr [ %b, %entry ], [ %either, %tie ]
  %key = getelementptr i8, ptr %chosen, i64 8
  %value = load i64, ptr %key
  ret i64 %value
}

; ---- after ----
; unchanged: @written @elsewhere

define i64 @nested(i1 %c, i1 %d, i64 %x, i64 %y, ptr %far) {
entry:
  br i1 %c, label %join, label %tie

tie:
  store volatile i64 0, ptr %far, align 4
  %0 = select i1 %d, i64 %x, i64 %y
  br label %join

join:
  %1 = phi i64 [ %y, %entry ], [ %0, %tie ]
  ret i64 %1
}
