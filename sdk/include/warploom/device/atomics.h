// Atomic operations. The _block forms are the plain ones, and so are the _system forms except on NVIDIA's cards.
#pragma once

#include <vector_types.h>
#include <warploom/device/hardware.h>

// `system` is what the card does for the _system form, where LLVM would give it the device's scope.
#define __WARPLOOM_SCOPES(name, T, parameters, system, body)                                                           \
  __WARPLOOM_REPLACEABLE T name parameters body                                                                        \
  __WARPLOOM_REPLACEABLE T name##_block parameters body                                                                \
  __WARPLOOM_REPLACEABLE T name##_system parameters { __WARPLOOM_ON_NVIDIA(system) body }

// An instruction's name ends in the kind and the size of its operand.
#define __WARPLOOM_ATOM(T, instruction, address, operand)                                                              \
  T old;                                                                                                               \
  if (sizeof(T) == 4) asm volatile("atom.sys." instruction "32 %0, [%1], %2;" : "=r"(old) : "l"(address), "r"(operand) : "memory"); \
  else asm volatile("atom.sys." instruction "64 %0, [%1], %2;" : "=l"(old) : "l"(address), "l"(operand) : "memory");   \
  return old;
// Only in its global form does an update whose result is not used go on without waiting. The test is mostly settled at build time.
#define __WARPLOOM_SIZED(T, instruction, operand)                                                                      \
  if (__nvvm_isspacep_global(address)) { __WARPLOOM_ATOM(T, "global." instruction, (__attribute__((address_space(1))) T *)address, operand) } \
  __WARPLOOM_ATOM(T, instruction, address, operand)
#define __WARPLOOM_TYPED(T, operation, operand)                                                                        \
  if (__is_floating_point(T)) { __WARPLOOM_SIZED(T, operation ".f", operand) }                                         \
  if (__is_signed(T)) { __WARPLOOM_SIZED(T, operation ".s", operand) }                                                 \
  __WARPLOOM_SIZED(T, operation ".u", operand)

#define __WARPLOOM_UPDATE(name, operation, T, system)                                                                  \
  __WARPLOOM_SCOPES(name, T, (T *address, T value), system, { return __atomic_fetch_##operation(address, value, __ATOMIC_RELAXED); })
#define __WARPLOOM_ARITHMETIC(name, operation, T) __WARPLOOM_UPDATE(name, operation, T, __WARPLOOM_TYPED(T, #operation, value))
#define __WARPLOOM_BITWISE(name, operation, T) __WARPLOOM_UPDATE(name, operation, T, __WARPLOOM_SIZED(T, #operation ".b", value))

// Programs release locks with a bare exchange, so the compiler must move no access past it. That costs no fence.
#define __WARPLOOM_EXCHANGE(T)                                                                                         \
  __WARPLOOM_SCOPES(atomicExch, T, (T *address, T value), __WARPLOOM_SIZED(T, "exch.b", value), {                      \
    T old;                                                                                                             \
    __atomic_exchange(address, &value, &old, __ATOMIC_SEQ_CST);                                                        \
    return old;                                                                                                        \
  })

// LLVM gives this one the system's scope.
#define __WARPLOOM_CAS(T)                                                                                              \
  __WARPLOOM_SCOPES(atomicCAS, T, (T *address, T expected, T value), , {                                               \
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);                 \
    return expected;                                                                                                   \
  })

#define __WARPLOOM_ORDER_AND_BITS(T)                                                                                   \
  __WARPLOOM_ARITHMETIC(atomicMin, min, T) __WARPLOOM_ARITHMETIC(atomicMax, max, T) __WARPLOOM_BITWISE(atomicAnd, and, T) \
  __WARPLOOM_BITWISE(atomicOr, or, T) __WARPLOOM_BITWISE(atomicXor, xor, T)

#define __WARPLOOM_INTEGER(T)                                                                                          \
  __WARPLOOM_ARITHMETIC(atomicAdd, add, T) __WARPLOOM_ORDER_AND_BITS(T) __WARPLOOM_EXCHANGE(T) __WARPLOOM_CAS(T)

__WARPLOOM_INTEGER(int)
__WARPLOOM_INTEGER(unsigned)
__WARPLOOM_INTEGER(unsigned long long)
__WARPLOOM_ORDER_AND_BITS(long long)
__WARPLOOM_UPDATE(atomicSub, sub, int, __WARPLOOM_SIZED(int, "add.u", -(unsigned)value))
__WARPLOOM_UPDATE(atomicSub, sub, unsigned, __WARPLOOM_SIZED(unsigned, "add.u", -value))
__WARPLOOM_UPDATE(atomicInc, uinc, unsigned, __WARPLOOM_SIZED(unsigned, "inc.u", value))
__WARPLOOM_UPDATE(atomicDec, udec, unsigned, __WARPLOOM_SIZED(unsigned, "dec.u", value))
__WARPLOOM_ARITHMETIC(atomicAdd, add, float)
__WARPLOOM_ARITHMETIC(atomicAdd, add, double)
__WARPLOOM_EXCHANGE(float)
__WARPLOOM_CAS(unsigned short)

// A vector is updated one element at a time, which is all that CUDA promises.
#define __WARPLOOM_VECTORS(add)                                                                                        \
  __WARPLOOM_REPLACEABLE float2 add(float2 *address, float2 value) { return {add(&address->x, value.x), add(&address->y, value.y)}; } \
  __WARPLOOM_REPLACEABLE float4 add(float4 *address, float4 value) {                                                   \
    return {add(&address->x, value.x), add(&address->y, value.y), add(&address->z, value.z), add(&address->w, value.w)}; \
  }
__WARPLOOM_VECTORS(atomicAdd) __WARPLOOM_VECTORS(atomicAdd_block) __WARPLOOM_VECTORS(atomicAdd_system)

#undef __WARPLOOM_VECTORS
#undef __WARPLOOM_INTEGER
#undef __WARPLOOM_ORDER_AND_BITS
#undef __WARPLOOM_CAS
#undef __WARPLOOM_EXCHANGE
#undef __WARPLOOM_BITWISE
#undef __WARPLOOM_ARITHMETIC
#undef __WARPLOOM_UPDATE
#undef __WARPLOOM_TYPED
#undef __WARPLOOM_SIZED
#undef __WARPLOOM_ATOM
#undef __WARPLOOM_SCOPES
