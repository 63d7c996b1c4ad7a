; == A loop along each thread's own row gets tiles, which are filled through transposes
; has: rows are transposed in registers, 8 iterations at a time
; has: load <4 x i32>
; has: llvm.prefetch
  %first = mul nsw i32 %x, %n
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %index = add nsw i32 %first, %j
  %from = getelementptr inbounds float, ptr %p, i32 %index
  %element = load float, ptr %from
  %more = fadd float %sum, %element
  %next = add nsw i32 %j, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr inbounds float, ptr %q, i32 %x
  store float %more, ptr %to

; == Wide vectors take two pieces of each row at once, and keep two vectors of sums going
; target: avx512
; has: load <8 x i32>
; has: fadd <32 x float>
; lacks: load <4 x i32>
  %first = mul nsw i32 %x, %n
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %index = add nsw i32 %first, %j
  %from = getelementptr inbounds float, ptr %p, i32 %index
  %element = load float, ptr %from
  %more = fadd float %sum, %element
  %next = add nsw i32 %j, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr inbounds float, ptr %q, i32 %x
  store float %more, ptr %to

; == A row that is written goes back through transposes, after a test that it is not read through another pointer
; has: rows are transposed
; has: store <4 x i32>
; has: icmp ule <16 x i64>
  %first = mul nsw i32 %x, %n
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = add nsw i32 %first, %j
  %from = getelementptr inbounds i32, ptr %p, i32 %index
  %element = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %q, i32 %index
  store i32 %element, ptr %to
  %next = add nsw i32 %j, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:

; == A loop that ends on its data has no tiles, since the rest of the row may not exist
; lacks: transposed
; lacks: load <4 x i32>
; lacks: llvm.masked.gather
  %first = mul nsw i32 %x, 100
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = add nsw i32 %first, %j
  %from = getelementptr inbounds i32, ptr %p, i32 %index
  %element = load i32, ptr %from
  %next = add nsw i32 %j, 1
  %again = icmp ne i32 %element, 0
  br i1 %again, label %loop, label %done
done:
  %to = getelementptr inbounds i32, ptr %q, i32 %x
  store i32 %j, ptr %to

; == Nor has one whose stores, which cannot be foreseen, may land in the row
; lacks: transposed
  %first = mul nsw i32 %x, %n
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = add nsw i32 %first, %j
  %from = getelementptr inbounds i32, ptr %p, i32 %index
  %element = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %q, i32 %element
  store i32 %j, ptr %to
  %next = add nsw i32 %j, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:

; == Neighbouring fields of a record anywhere in memory are one load for each lane
; has: load <2 x i32>
; lacks: gather
  %own = getelementptr inbounds i32, ptr %q, i32 %x
  %index = load i32, ptr %own
  %record = getelementptr inbounds [4 x i32], ptr %p, i32 %index
  %second = getelementptr inbounds i8, ptr %record, i64 4
  %a = load i32, ptr %record
  %b = load i32, ptr %second
  %both = mul i32 %a, %b
  store i32 %both, ptr %own

; == Not if a store between them may change the second
; has: this load is a gather
; lacks: load <2 x i32>
  %own = getelementptr inbounds i32, ptr %q, i32 %x
  %index = load i32, ptr %own
  %record = getelementptr inbounds [4 x i32], ptr %p, i32 %index
  %second = getelementptr inbounds i8, ptr %record, i64 4
  %a = load i32, ptr %record
  store i32 %a, ptr %own
  %b = load i32, ptr %second
  %both = mul i32 %a, %b
  store i32 %both, ptr %own

; == A group that lies within one row of a flat index divides once
; has: udiv i32
; has: fmul <32 x double>
  %column = urem i32 %x, %n
  %from = getelementptr inbounds i32, ptr %p, i32 %column
  %element = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %q, i32 %x
  store i32 %element, ptr %to
