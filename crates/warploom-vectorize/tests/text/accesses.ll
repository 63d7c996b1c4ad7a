; Loads and stores take the form that their address allows.

; == Consecutive elements are one vector
; has: masked.load
; lacks: note:
; lacks: masked.gather
  %i = add nsw i32 %x, %n
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == They may run backwards
; has: <i32 31, i32 30
; lacks: note:
; lacks: masked.gather
  %i = sub nsw i32 %n, %x
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == Bits that are the same in a group do not matter
; lacks: note:
; lacks: masked.gather
  %i = and i32 %x, 63
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == Each row of a small tile is a vector
; blocks: 8,8,1
; has: load <8 x i32>
; lacks: note:
; lacks: masked.gather
  %row = mul i32 %y, %n
  %i = add nsw i32 %row, %x
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == A uniform address stays scalar
; blocks: 64,1,1
; lacks: x i32>
; lacks: note:
; lacks: masked.gather
  %i = add i32 %n, 1
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == Any other is gathered and scattered
; target: avx512
; has: this load is a gather:
; has: this store is a scatter:
; has: masked.gather
; has: masked.scatter
  %i = mul i32 %x, %x
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == A periodic neighbour is tested as it runs
; has: gather wherever
; has: masked.load
; has: masked.gather
  %next = add i32 %x, 1
  %i = urem i32 %next, %n
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == A short period is not worth the test
; has: this load is a gather:
  %next = add i32 %x, %n
  %i = urem i32 %next, 5
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == The fields of a structure are one load and one store
; blocks: 64,1,1
; has: store <64 x i32>
; lacks: note:
; lacks: masked.gather
  %first = getelementptr [2 x i32], ptr %p, i32 %x
  %second = getelementptr i32, ptr %first, i32 1
  %a = load i32, ptr %first
  %b = load i32, ptr %second
  store i32 %b, ptr %first
  store i32 %a, ptr %second

; == A store to one field must leave the other alone
; blocks: 64,1,1
; target: avx512
; has: this store is a scatter
; lacks: store <
  %first = getelementptr [2 x i32], ptr %p, i32 %x
  store i32 %x, ptr %first

; == A short copy becomes loads and stores
; blocks: 64,1,1
; lacks: memcpy
  %from = getelementptr [12 x i8], ptr %q, i32 %x
  %to = getelementptr [12 x i8], ptr %p, i32 %x
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 12, i1 false)

; == A long one is made for each thread
; blocks: 64,1,1
; has: memcpy
; has: one thread at a time
  %to = getelementptr [999 x i8], ptr %p, i32 %x
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %q, i64 999, i1 false)

; == Local arrays are interleaved, so a uniform index is consecutive
; blocks: 64,1,1
; lacks: note:
; lacks: masked.gather
  %array = alloca [8 x i32]
  %written = getelementptr i32, ptr %array, i32 %n
  store i32 %x, ptr %written
  %value = load i32, ptr %array
  %at = getelementptr i32, ptr %p, i32 %x
  store i32 %value, ptr %at

; == So is a long one that starts as zeros
; lacks: note:
; lacks: memset
; lacks: masked.gather
  %array = alloca [100 x i32]
  call void @llvm.memset.p0.i64(ptr align 4 %array, i8 0, i64 400, i1 false)
  %written = getelementptr i32, ptr %array, i32 %n
  store i32 %x, ptr %written
  %value = load i32, ptr %array
  %at = getelementptr i32, ptr %p, i32 %x
  store i32 %value, ptr %at

; == And so are two that swap places
; lacks: note:
; lacks: masked.gather
  %first = alloca [100 x i32]
  %second = alloca [100 x i32]
  store i32 %x, ptr %first
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi ptr [ %first, %entry ], [ %new, %loop ]
  %new = phi ptr [ %second, %entry ], [ %old, %loop ]
  %from = getelementptr i32, ptr %old, i32 %j
  %value = load i32, ptr %from
  %next = add nsw i32 %j, 1
  %to = getelementptr i32, ptr %new, i32 %next
  store i32 %value, ptr %to
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %at = getelementptr i32, ptr %p, i32 %x
  store i32 %value, ptr %at

; == But not one that is read in two sizes
; blocks: 64,1,1
; has: note:
  %array = alloca [80 x i32]
  %written = getelementptr i32, ptr %array, i32 %n
  store i32 %x, ptr %written
  %value = load i8, ptr %array
  %at = getelementptr i8, ptr %p, i32 %x
  store i8 %value, ptr %at

; == An array that is only written may bypass the caches
; blocks: 64,1,1
; has: !nontemporal
  %at = getelementptr i32, ptr %p, i32 %x
  store i32 %x, ptr %at

; == One that is read too may not
; blocks: 64,1,1
; lacks: !nontemporal
  %i = add nsw i32 %x, %n
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at

; == Bytes have no masked loads, and need none within a page
; blocks: 64,1,1
; has: load <32 x i8>
; has: 4095
; lacks: gather
  %own = getelementptr inbounds i32, ptr %q, i32 %x
  %flag = load i32, ptr %own
  %wanted = icmp ne i32 %flag, 0
  br i1 %wanted, label %read, label %done
read:
  %from = getelementptr inbounds i8, ptr %p, i32 %x
  %byte = load i8, ptr %from
  %wide = zext i8 %byte to i32
  store i32 %wide, ptr %own
  br label %done
done:
