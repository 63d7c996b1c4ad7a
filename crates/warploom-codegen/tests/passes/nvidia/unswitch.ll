; passes: nvidia unswitch

; One loop stores, and the other only adds.
define ptx_kernel void @by_argument(ptr %x, i32 %mode, i32 %n) {
entry:
  %stores = icmp eq i32 %mode, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %new, %latch ]
  %element = getelementptr i32, ptr %x, i32 %i
  %value = load i32, ptr %element
  %new = add i32 %sum, %value
  br i1 %stores, label %store, label %latch
store:
  store i32 %new, ptr %element
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %new, ptr %x
  ret void
}

; A warp would have to run both loops.
define ptx_kernel void @by_thread(ptr %x, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %stores = icmp eq i32 %thread, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %stores, label %store, label %latch
store:
  store volatile i32 %i, ptr %x
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; What is left of an unrolled loop.
define ptx_kernel void @repeated(ptr %x, float %v0, i1 %divides) {
  %q0 = fdiv float 3.0, %v0
  %v1 = select i1 %divides, float %q0, float %v0
  %q1 = fdiv float 3.0, %v1
  %v2 = select i1 %divides, float %q1, float %v1
  %q2 = fdiv float 3.0, %v2
  %v3 = select i1 %divides, float %q2, float %v2
  %q3 = fdiv float 3.0, %v3
  %v4 = select i1 %divides, float %q3, float %v3
  %q4 = fdiv float 3.0, %v4
  %v5 = select i1 %divides, float %q4, float %v4
  %q5 = fdiv float 3.0, %v5
  %v6 = select i1 %divides, float %q5, float %v5
  %q6 = fdiv float 3.0, %v6
  %v7 = select i1 %divides, float %q6, float %v6
  %q7 = fdiv float 3.0, %v7
  %v8 = select i1 %divides, float %q7, float %v7
  store float %v8, ptr %x
  ret void
}

; The test of whether the inner loop runs is made once.
define ptx_kernel void @nest(ptr %x, i32 %rows, i32 %columns) {
entry:
  %runs = icmp sgt i32 %columns, 0
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  br i1 %runs, label %inner, label %latch
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  store volatile i32 %j, ptr %x
  %j.next = add i32 %j, 1
  %j.more = icmp slt i32 %j.next, %columns
  br i1 %j.more, label %inner, label %latch
latch:
  store volatile i32 %i, ptr %x
  %i.next = add i32 %i, 1
  %i.more = icmp slt i32 %i.next, %rows
  br i1 %i.more, label %outer, label %done
done:
  ret void
}

; ---- after ----
; unchanged: @by_thread

define ptx_kernel void @by_argument(ptr %x, i32 %mode, i32 %n) {
entry:
  %mode.fr = freeze i32 %mode
  %stores = icmp eq i32 %mode.fr, 1
  br i1 %stores, label %loop.preheader, label %.preheader

.preheader:
  br label %1

loop.preheader:
  br label %loop

loop:
  %i = phi i32 [ %next, %loop ], [ 0, %loop.preheader ]
  %sum = phi i32 [ %new, %loop ], [ 0, %loop.preheader ]
  %0 = sext i32 %i to i64
  %element = getelementptr i32, ptr %x, i64 %0
  %value = load i32, ptr %element, align 4
  %new = add i32 %sum, %value
  store i32 %new, ptr %element, align 4
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done.loopexit

done.loopexit:
  br label %done

done.loopexit1:
  br label %done

done:
  %new.lcssa = phi i32 [ %new, %done.loopexit ], [ %7, %done.loopexit1 ]
  store i32 %new.lcssa, ptr %x, align 4
  ret void

1:
  %2 = phi i32 [ %8, %1 ], [ 0, %.preheader ]
  %3 = phi i32 [ %7, %1 ], [ 0, %.preheader ]
  %4 = sext i32 %2 to i64
  %5 = getelementptr i32, ptr %x, i64 %4
  %6 = load i32, ptr %5, align 4
  %7 = add i32 %3, %6
  %8 = add i32 %2, 1
  %9 = icmp slt i32 %8, %n
  br i1 %9, label %1, label %done.loopexit1
}

define ptx_kernel void @repeated(ptr %x, float %v0, i1 %divides) {
  %1 = freeze i1 %divides
  br i1 %1, label %2, label %3

common.ret:
  %storemerge = phi float [ %v0, %3 ], [ %q7, %2 ]
  store float %storemerge, ptr %x, align 4
  ret void

2:
  %q0 = fdiv float 3.000000e+00, %v0
  %q1 = fdiv float 3.000000e+00, %q0
  %q2 = fdiv float 3.000000e+00, %q1
  %q3 = fdiv float 3.000000e+00, %q2
  %q4 = fdiv float 3.000000e+00, %q3
  %q5 = fdiv float 3.000000e+00, %q4
  %q6 = fdiv float 3.000000e+00, %q5
  %q7 = fdiv float 3.000000e+00, %q6
  br label %common.ret

3:
  br label %common.ret
}

define ptx_kernel void @nest(ptr %x, i32 %rows, i32 %columns) {
entry:
  %columns.fr = freeze i32 %columns
  %runs = icmp sgt i32 %columns.fr, 0
  br i1 %runs, label %outer.preheader, label %.preheader

.preheader:
  br label %0

outer.preheader:
  br label %outer

outer:
  %i = phi i32 [ %i.next, %latch ], [ 0, %outer.preheader ]
  br label %inner

inner:
  %j = phi i32 [ %j.next, %inner ], [ 0, %outer ]
  store volatile i32 %j, ptr %x, align 4
  %j.next = add i32 %j, 1
  %j.more = icmp slt i32 %j.next, %columns.fr
  br i1 %j.more, label %inner, label %latch

latch:
  store volatile i32 %i, ptr %x, align 4
  %i.next = add i32 %i, 1
  %i.more = icmp slt i32 %i.next, %rows
  br i1 %i.more, label %outer, label %done.loopexit

done.loopexit:
  br label %done

done.loopexit1:
  br label %done

done:
  ret void

0:
  %1 = phi i32 [ %2, %0 ], [ 0, %.preheader ]
  store volatile i32 %1, ptr %x, align 4
  %2 = add i32 %1, 1
  %3 = icmp slt i32 %2, %rows
  br i1 %3, label %0, label %done.loopexit1
}
