; passes: nvidia hoist-reciprocals

; The remainder is behind a branch. The quotient is left to `ptxas`.
define void @guarded(ptr %x, i32 %d, i32 %e, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %element = getelementptr i32, ptr %x, i32 %i
  %value = load i32, ptr %element
  %quotient = udiv i32 %value, %e
  %wraps = icmp ugt i32 %quotient, 9
  br i1 %wraps, label %wrap, label %latch
wrap:
  %rest = srem i32 %value, %d
  store i32 %rest, ptr %element
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- after ----

define void @guarded(ptr %x, i32 %d, i32 %e, i32 %n) {
entry:
  %0 = freeze i32 %d
  %1 = call i32 @llvm.abs.i32(i32 %0, i1 false)
  %2 = call i32 @llvm.umax.i32(i32 %1, i32 1)
  %3 = udiv i32 -1, %2
  %4 = zext i32 %3 to i64
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %5 = sext i32 %i to i64
  %element = getelementptr i32, ptr %x, i64 %5
  %value = load i32, ptr %element, align 4
  %6 = freeze i32 %value
  %quotient = udiv i32 %6, %e
  %wraps = icmp ugt i32 %quotient, 9
  br i1 %wraps, label %wrap, label %latch

wrap:
  %7 = call i32 @llvm.abs.i32(i32 %6, i1 false)
  %8 = zext i32 %7 to i64
  %9 = mul nuw i64 %8, %4
  %10 = lshr i64 %9, 32
  %11 = trunc nuw i64 %10 to i32
  %12 = mul i32 %1, %11
  %13 = sub i32 %7, %12
  %.not = icmp ult i32 %13, %1
  %14 = select i1 %.not, i32 0, i32 %1
  %15 = sub i32 %13, %14
  %16 = icmp slt i32 %6, 0
  %17 = sub i32 0, %15
  %18 = select i1 %16, i32 %17, i32 %15
  store i32 %18, ptr %element, align 4
  br label %latch

latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}
