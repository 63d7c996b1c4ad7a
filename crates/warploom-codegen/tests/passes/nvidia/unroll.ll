; passes: nvidia unroll

; Four times, though it takes a division to count its iterations.
define float @strided(ptr %x, i32 %first, i32 %step, i32 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %element = getelementptr float, ptr %x, i32 %i
  %value = load float, ptr %element
  %new = fadd float %sum, %value
  %next = add nsw i32 %i, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi float [ %new, %loop ]
  ret float %result
}

; A counter that may wrap round cannot be counted ahead.
define float @may_wrap(ptr %x, i32 %first, i32 %step, i32 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %element = getelementptr float, ptr %x, i32 %i
  %value = load float, ptr %element
  %new = fadd float %sum, %value
  %next = add i32 %i, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi float [ %new, %loop ]
  ret float %result
}

; A large grid mostly goes round once.
define float @by_grid(ptr %x, i32 %first, i32 %step, i32 %n) mustprogress {
entry:
  %grid = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %new, %loop ]
  %element = getelementptr float, ptr %x, i32 %i
  %value = load float, ptr %element
  %new = fadd float %sum, %value
  %next = add nsw i32 %i, %grid
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = phi float [ %new, %loop ]
  ret float %result
}

; So does a block that fills a short table.
define void @by_block(ptr %from, ptr %to, i32 %first) mustprogress {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %source = getelementptr float, ptr %from, i32 %i
  %value = load float, ptr %source
  %target = getelementptr float, ptr %to, i32 %i
  store float %value, ptr %target
  %next = add nsw i32 %i, %block
  %more = icmp slt i32 %next, 256
  br i1 %more, label %loop, label %done
done:
  ret void
}

; ---- after ----
; unchanged: @may_wrap @by_grid @by_block

define float @strided(ptr %x, i32 %first, i32 %step, i32 %n) mustprogress {
entry:
  %0 = sub i32 %n, %first
  %1 = call i32 @llvm.abs.i32(i32 %0, i1 false)
  %2 = call i32 @llvm.abs.i32(i32 %step, i1 false)
  %3 = mul i32 %2, 3
  %4 = icmp ugt i32 %1, %3
  %5 = freeze i1 %4
  br i1 %5, label %loop.preheader, label %.preheader.preheader

.preheader.preheader:
  br label %.preheader

loop.preheader:
  %6 = add i32 %step, %first
  %smax = call i32 @llvm.smax.i32(i32 %n, i32 %6)
  %7 = sub i32 %smax, %6
  %umin = call i32 @llvm.umin.i32(i32 %7, i32 1)
  %8 = sub i32 %smax, %umin
  %9 = sub i32 %8, %6
  %umax = call i32 @llvm.umax.i32(i32 %step, i32 1)
  %10 = udiv i32 %9, %umax
  %11 = add i32 %umin, %10
  %12 = add i32 %11, 1
  %xtraiter = and i32 %12, 3
  %lcmp.mod = icmp ne i32 %xtraiter, 0
  br i1 %lcmp.mod, label %loop.prol.preheader, label %loop.prol.loopexit

loop.prol.preheader:
  br label %loop.prol

loop.prol:
  %element.prol = getelementptr float, ptr %x, i32 %first
  %value.prol = load float, ptr %element.prol, align 4
  %new.prol = fadd float 0.000000e+00, %value.prol
  %next.prol = add nsw i32 %first, %step
  %prol.iter.cmp = icmp ne i32 1, %xtraiter
  br i1 %prol.iter.cmp, label %loop.prol.1, label %loop.prol.loopexit.loopexit

loop.prol.1:
  %element.prol.1 = getelementptr float, ptr %x, i32 %next.prol
  %value.prol.1 = load float, ptr %element.prol.1, align 4
  %new.prol.1 = fadd float %new.prol, %value.prol.1
  %next.prol.1 = add nsw i32 %next.prol, %step
  %prol.iter.cmp.1 = icmp ne i32 2, %xtraiter
  br i1 %prol.iter.cmp.1, label %loop.prol.2, label %loop.prol.loopexit.loopexit

loop.prol.2:
  %element.prol.2 = getelementptr float, ptr %x, i32 %next.prol.1
  %value.prol.2 = load float, ptr %element.prol.2, align 4
  %new.prol.2 = fadd float %new.prol.1, %value.prol.2
  %next.prol.2 = add nsw i32 %next.prol.1, %step
  br label %loop.prol.loopexit.loopexit

loop.prol.loopexit.loopexit:
  %new.prol.lcssa = phi float [ %new.prol, %loop.prol ], [ %new.prol.1, %loop.prol.1 ], [ %new.prol.2, %loop.prol.2 ]
  %next.prol.lcssa = phi i32 [ %next.prol, %loop.prol ], [ %next.prol.1, %loop.prol.1 ], [ %next.prol.2, %loop.prol.2 ]
  br label %loop.prol.loopexit

loop.prol.loopexit:
  %i.unr = phi i32 [ %first, %loop.preheader ], [ %next.prol.lcssa, %loop.prol.loopexit.loopexit ]
  %sum.unr = phi float [ 0.000000e+00, %loop.preheader ], [ %new.prol.lcssa, %loop.prol.loopexit.loopexit ]
  %new.lcssa.unr = phi float [ poison, %loop.preheader ], [ %new.prol.lcssa, %loop.prol.loopexit.loopexit ]
  %13 = icmp ult i32 %11, 3
  br i1 %13, label %done, label %loop.preheader2

loop.preheader2:
  br label %loop

loop:
  %i = phi i32 [ %next.3, %loop ], [ %i.unr, %loop.preheader2 ]
  %sum = phi float [ %new.3, %loop ], [ %sum.unr, %loop.preheader2 ]
  %element = getelementptr float, ptr %x, i32 %i
  %value = load float, ptr %element, align 4
  %new = fadd float %sum, %value
  %next = add nsw i32 %i, %step
  %element.1 = getelementptr float, ptr %x, i32 %next
  %value.1 = load float, ptr %element.1, align 4
  %new.1 = fadd float %new, %value.1
  %next.1 = add nsw i32 %next, %step
  %element.2 = getelementptr float, ptr %x, i32 %next.1
  %value.2 = load float, ptr %element.2, align 4
  %new.2 = fadd float %new.1, %value.2
  %next.2 = add nsw i32 %next.1, %step
  %element.3 = getelementptr float, ptr %x, i32 %next.2
  %value.3 = load float, ptr %element.3, align 4
  %new.3 = fadd float %new.2, %value.3
  %next.3 = add nsw i32 %next.2, %step
  %more.3 = icmp slt i32 %next.3, %n
  br i1 %more.3, label %loop, label %done.loopexit

done.loopexit:
  %new.3.lcssa = phi float [ %new.3, %loop ]
  br label %done

done.loopexit3:
  %.lcssa = phi float [ %18, %.preheader ]
  br label %done

done:
  %result = phi float [ %new.3.lcssa, %done.loopexit ], [ %new.lcssa.unr, %loop.prol.loopexit ], [ %.lcssa, %done.loopexit3 ]
  ret float %result

.preheader:
  %14 = phi i32 [ %19, %.preheader ], [ %first, %.preheader.preheader ]
  %15 = phi float [ %18, %.preheader ], [ 0.000000e+00, %.preheader.preheader ]
  %16 = getelementptr float, ptr %x, i32 %14
  %17 = load float, ptr %16, align 4
  %18 = fadd float %15, %17
  %19 = add nsw i32 %14, %step
  %20 = icmp slt i32 %19, %n
  br i1 %20, label %.preheader, label %done.loopexit3, !llvm.loop !
}
