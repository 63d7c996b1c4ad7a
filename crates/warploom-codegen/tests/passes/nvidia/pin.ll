; passes: nvidia pin

define void @far(ptr %out, i32 %a, i32 %b, i1 %p, i1 %q) {
entry:
  %x = load i32, ptr %out
  %y = mul i32 %a, %b
  %m = xor i32 %x, %y
  br i1 %p, label %first, label %join
first:
  store i32 0, ptr %out
  br label %join
join:
  br i1 %q, label %second, label %done
second:
  store i32 %m, ptr %out
  br label %done
done:
  ret void
}

define void @near(ptr %out, i32 %a, i32 %b, i1 %p, i1 %q) {
entry:
  %x = load i32, ptr %out
  %y = mul i32 %a, %b
  %m = xor i32 %x, %y
  br i1 %p, label %first, label %join
first:
  store i32 %m, ptr %out
  br label %join
join:
  br i1 %q, label %second, label %done
second:
  store i32 0, ptr %out
  br label %done
done:
  ret void
}

; It holds no more than it frees.
define void @one_operand(ptr %out, i32 %a, i32 %b, i1 %p, i1 %q) {
entry:
  %x = load i32, ptr %out
  %y = mul i32 %a, %b
  %m = add i32 %x, 4
  br i1 %p, label %first, label %join
first:
  store i32 0, ptr %out
  br label %join
join:
  br i1 %q, label %second, label %done
second:
  store i32 %m, ptr %out
  br label %done
done:
  ret void
}

; ---- after ----
; unchanged: @near @one_operand

define void @far(ptr %out, i32 %a, i32 %b, i1 %p, i1 %q) {
entry:
  %x = load i32, ptr %out, align 4
  %y = mul i32 %a, %b
  %m = xor i32 %x, %y
  call void (...) @llvm.fake.use(i32 %m)
  br i1 %p, label %first, label %join

first:
  store i32 0, ptr %out, align 4
  br label %join

join:
  br i1 %q, label %second, label %done

second:
  store i32 %m, ptr %out, align 4
  br label %done

done:
  ret void
}
