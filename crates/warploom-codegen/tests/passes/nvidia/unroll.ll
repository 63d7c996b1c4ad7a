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

; All lanes take the same steps, so they vote in the same copy.
define ptx_kernel void @votes(ptr %out, i32 %n) mustprogress {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %is_own = icmp eq i32 %i, %thread
  %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own)
  store i32 %lanes, ptr %out
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @votes_of_some(ptr %out, i32 %n) mustprogress {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %is_own = icmp eq i32 %i, %thread
  %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own)
  store i32 %lanes, ptr %out
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %thread
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Both loops stay as they are: the inner one by its pragma.
define void @nest(ptr %x, i32 %n) mustprogress {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next.i, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %next.j, %inner ]
  store volatile i32 %i, ptr %x
  %next.j = add nsw i32 %j, 1
  %more.j = icmp slt i32 %next.j, %n
  br i1 %more.j, label %inner, label %latch, !llvm.loop !90
latch:
  %next.i = add nsw i32 %i, 1
  %more.i = icmp slt i32 %next.i, %n
  br i1 %more.i, label %outer, label %done
done:
  ret void
}

!90 = distinct !{!90, !91}
!91 = !{!"llvm.loop.unroll.disable"}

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

define ptx_kernel void @votes(ptr %out, i32 %n) mustprogress {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %smax = call i32 @llvm.smax.i32(i32 %n, i32 1)
  %0 = freeze i32 %smax
  %1 = add i32 %0, -1
  %xtraiter = and i32 %0, 3
  %2 = icmp ult i32 %1, 3
  br i1 %2, label %loop.epil.preheader, label %entry.new

entry.new:
  %unroll_iter = sub i32 %0, %xtraiter
  br label %loop

loop:
  %i = phi i32 [ 0, %entry.new ], [ %next.3, %loop ]
  %niter = phi i32 [ 0, %entry.new ], [ %niter.next.3, %loop ]
  %is_own = icmp eq i32 %i, %thread
  %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own)
  store i32 %lanes, ptr %out, align 4
  %next = add nuw nsw i32 %i, 1
  %is_own.1 = icmp eq i32 %next, %thread
  %lanes.1 = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own.1)
  store i32 %lanes.1, ptr %out, align 4
  %next.1 = add nuw nsw i32 %i, 2
  %is_own.2 = icmp eq i32 %next.1, %thread
  %lanes.2 = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own.2)
  store i32 %lanes.2, ptr %out, align 4
  %next.2 = add nuw nsw i32 %i, 3
  %is_own.3 = icmp eq i32 %next.2, %thread
  %lanes.3 = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own.3)
  store i32 %lanes.3, ptr %out, align 4
  %next.3 = add nsw i32 %i, 4
  %niter.next.3 = add i32 %niter, 4
  %niter.ncmp.3 = icmp ne i32 %niter.next.3, %unroll_iter
  br i1 %niter.ncmp.3, label %loop, label %done.unr-lcssa

done.unr-lcssa:
  %i.unr = phi i32 [ %next.3, %loop ]
  %lcmp.mod = icmp ne i32 %xtraiter, 0
  br i1 %lcmp.mod, label %loop.epil.preheader, label %done

loop.epil.preheader:
  %i.epil.init = phi i32 [ 0, %entry ], [ %i.unr, %done.unr-lcssa ]
  %lcmp.mod1 = icmp ne i32 %xtraiter, 0
  call void @llvm.assume(i1 %lcmp.mod1)
  br label %loop.epil

loop.epil:
  %is_own.epil = icmp eq i32 %i.epil.init, %thread
  %lanes.epil = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own.epil)
  store i32 %lanes.epil, ptr %out, align 4
  %next.epil = add nsw i32 %i.epil.init, 1
  %epil.iter.cmp = icmp ne i32 1, %xtraiter
  br i1 %epil.iter.cmp, label %loop.epil.1, label %done.loopexit

loop.epil.1:
  %is_own.epil.1 = icmp eq i32 %next.epil, %thread
  %lanes.epil.1 = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own.epil.1)
  store i32 %lanes.epil.1, ptr %out, align 4
  %next.epil.1 = add nsw i32 %i.epil.init, 2
  %epil.iter.cmp.1 = icmp ne i32 2, %xtraiter
  br i1 %epil.iter.cmp.1, label %loop.epil.2, label %done.loopexit

loop.epil.2:
  %is_own.epil.2 = icmp eq i32 %next.epil.1, %thread
  %lanes.epil.2 = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own.epil.2)
  store i32 %lanes.epil.2, ptr %out, align 4
  br label %done.loopexit

done.loopexit:
  br label %done

done:
  ret void
}

define ptx_kernel void @votes_of_some(ptr %out, i32 %n) mustprogress {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %is_own = icmp eq i32 %i, %thread
  %lanes = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %is_own) convergent
  store i32 %lanes, ptr %out, align 4
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %thread
  br i1 %more, label %loop, label %done

done:
  ret void
}

define void @nest(ptr %x, i32 %n) mustprogress {
entry:
  br label %outer

outer:
  %i = phi i32 [ 0, %entry ], [ %next.i, %latch ]
  br label %inner

inner:
  %j = phi i32 [ 0, %outer ], [ %next.j, %inner ]
  store volatile i32 %i, ptr %x, align 4
  %next.j = add nsw i32 %j, 1
  %more.j = icmp slt i32 %next.j, %n
  br i1 %more.j, label %inner, label %latch, !llvm.loop !

latch:
  %next.i = add nsw i32 %i, 1
  %more.i = icmp slt i32 %next.i, %n
  br i1 %more.i, label %outer, label %done, !llvm.loop !

done:
  ret void
}
