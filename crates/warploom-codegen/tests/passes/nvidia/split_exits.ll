; passes: nvidia split-exits

define i32 @find(ptr %x, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %place = getelementptr i1, ptr %x, i32 %i
  %hit = load i1, ptr %place
  br i1 %hit, label %done, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %found = phi i32 [ %i, %loop ], [ -1, %latch ]
  ret i32 %found
}

define i32 @one_exit(i32 %n, i1 %skips) {
entry:
  br i1 %skips, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %last = phi i32 [ %next, %loop ], [ 0, %entry ]
  ret i32 %last
}

; ---- after ----
; unchanged: @one_exit

define i32 @find(ptr %x, i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %place = getelementptr i1, ptr %x, i32 %i
  %hit = load i1, ptr %place, align 1
  br i1 %hit, label %0, label %latch

0:
  call void (...) @llvm.fake.use(i32 %i)
  br label %done

latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  %1 = phi i32 [ %i, %0 ], [ -1, %latch ]
  ret i32 %1
}
