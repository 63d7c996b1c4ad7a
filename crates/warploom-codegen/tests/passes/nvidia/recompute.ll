; passes: nvidia recompute

; One register goes round the loop, in place of four.
define ptx_kernel void @tile(ptr %x, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i1 = add i32 %thread, 256
  %in1 = icmp slt i32 %i1, %n
  %i2 = add i32 %thread, 512
  %in2 = icmp slt i32 %i2, %n
  %i3 = add i32 %thread, 768
  %in3 = icmp slt i32 %i3, %n
  %i4 = add i32 %thread, 1024
  %in4 = icmp slt i32 %i4, %n
  br label %loop
loop:
  %more = load volatile i1, ptr %x
  br i1 %more, label %loop, label %done
done:
  store volatile i1 %in1, ptr %x
  store volatile i1 %in2, ptr %x
  store volatile i1 %in3, ptr %x
  store volatile i1 %in4, ptr %x
  ret void
}

; Nothing would be saved.
define ptx_kernel void @single(ptr %x, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i1 = add i32 %thread, 256
  %in1 = icmp slt i32 %i1, %n
  br label %loop
loop:
  %more = load volatile i1, ptr %x
  br i1 %more, label %loop, label %done
done:
  store volatile i1 %in1, ptr %x
  ret void
}

; ---- after ----
; unchanged: @single

define ptx_kernel void @tile(ptr %x, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i1 = add i32 %thread, 256
  %in1 = icmp slt i32 %i1, %n
  %i2 = add i32 %thread, 512
  %in2 = icmp slt i32 %i2, %n
  %i3 = add i32 %thread, 768
  %in3 = icmp slt i32 %i3, %n
  %i4 = add i32 %thread, 1024
  %in4 = icmp slt i32 %i4, %n
  br label %loop

loop:
  %more = load volatile i1, ptr %x, align 1
  br i1 %more, label %loop, label %done

done:
  %0 = call i32 @llvm.nvvm.move.i32(i32 %thread)
  %1 = add i32 %0, 256
  %2 = icmp slt i32 %1, %n
  store volatile i1 %2, ptr %x, align 1
  %3 = call i32 @llvm.nvvm.move.i32(i32 %thread)
  %4 = add i32 %3, 512
  %5 = icmp slt i32 %4, %n
  store volatile i1 %5, ptr %x, align 1
  %6 = call i32 @llvm.nvvm.move.i32(i32 %thread)
  %7 = add i32 %6, 768
  %8 = icmp slt i32 %7, %n
  store volatile i1 %8, ptr %x, align 1
  %9 = call i32 @llvm.nvvm.move.i32(i32 %thread)
  %10 = add i32 %9, 1024
  %11 = icmp slt i32 %10, %n
  store volatile i1 %11, ptr %x, align 1
  ret void
}
