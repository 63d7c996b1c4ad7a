; passes: nvidia bypass-cleanups

; A `break` out of two scopes.
define i32 @leaves(ptr %x, i32 %n) {
entry:
  %local = alloca i32
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %kept, %latch ]
  call void @llvm.lifetime.start.p0(ptr %local)
  %is_far = icmp sgt i32 %count, %n
  br i1 %is_far, label %inner.end, label %step
step:
  %next = add i32 %count, 1
  br label %inner.end
inner.end:
  %inner.to = phi i32 [ 2, %loop ], [ 0, %step ]
  %kept = phi i32 [ %count, %loop ], [ %next, %step ]
  call void @llvm.lifetime.end.p0(ptr %local)
  switch i32 %inner.to, label %outer.end [ i32 0, label %rest ]
rest:
  store i32 %kept, ptr %x
  br label %outer.end
outer.end:
  %outer.to = phi i32 [ %inner.to, %inner.end ], [ 0, %rest ]
  switch i32 %outer.to, label %done [ i32 0, label %latch ]
latch:
  br label %loop
done:
  ret i32 %kept
}

; A state machine's switch is the only way into its loop.
define void @header(ptr %x) {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ 1, %first ]
  switch i32 %state, label %done [ i32 0, label %first ]
first:
  store i32 1, ptr %x
  br label %loop
done:
  ret void
}

define void @does_more(ptr %x, i1 %c) {
entry:
  br i1 %c, label %end, label %other
other:
  br label %end
end:
  %to = phi i32 [ 2, %entry ], [ 0, %other ]
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  switch i32 %to, label %done [ i32 0, label %rest ]
rest:
  store i32 1, ptr %x
  br label %done
done:
  ret void
}

; ---- after ----
; unchanged: @header @does_more

define i32 @leaves(ptr %x, i32 %n) {
entry:
  br label %loop

loop:
  %count = phi i32 [ 0, %entry ], [ %.0, %latch ]
  %is_far = icmp sgt i32 %count, %n
  br i1 %is_far, label %0, label %step

0:
  br label %outer.end

step:
  %next = add i32 %count, 1
  br label %1

1:
  br label %rest

inner.end:                                        ; No predecessors!
  %2 = load i32, ptr poison, align 4
  %3 = load i32, ptr poison, align 4
  store i32 %2, ptr poison, align 4
  switch i32 %3, label %outer.end [
    i32 0, label %rest
  ]

rest:
  store i32 %next, ptr %x, align 4
  br label %4

4:
  br label %latch

outer.end:
  switch i32 2, label %done [
    i32 0, label %latch
  ]

latch:
  %.0 = phi i32 [ %count, %outer.end ], [ %next, %4 ]
  br label %loop

done:
  ret i32 %count
}
