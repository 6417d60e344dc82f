// libclc leaves these functions to the code generator, which for PTX has none. They get the approximate instructions.
#define CLSCOPE_INLINE static inline __attribute__((overloadable, always_inline, nodebug))
#define CLSCOPE_VECTOR(name, n) \
    CLSCOPE_INLINE float##n name(float##n x) { \
        for (int i = 0; i < n; i++) x[i] = name(x[i]); \
        return x; \
    }
#define CLSCOPE_NATIVE(name, value) \
    CLSCOPE_INLINE float name(float x) { return value; } \
    CLSCOPE_VECTOR(name, 2) CLSCOPE_VECTOR(name, 3) CLSCOPE_VECTOR(name, 4) CLSCOPE_VECTOR(name, 8) CLSCOPE_VECTOR(name, 16)

CLSCOPE_NATIVE(clscope_exp2, __nvvm_ex2_approx_f(x))
CLSCOPE_NATIVE(clscope_exp, clscope_exp2(x * M_LOG2E_F))
CLSCOPE_NATIVE(clscope_exp10, clscope_exp2(x * (M_LN10_F * M_LOG2E_F)))
CLSCOPE_NATIVE(clscope_log2, __nvvm_lg2_approx_f(x))
CLSCOPE_NATIVE(clscope_log, clscope_log2(x) * M_LN2_F)
CLSCOPE_NATIVE(clscope_log10, clscope_log2(x) * (M_LN2_F * M_LOG10E_F))
CLSCOPE_NATIVE(clscope_sin, __nvvm_sin_approx_f(x))
CLSCOPE_NATIVE(clscope_cos, __nvvm_cos_approx_f(x))
CLSCOPE_NATIVE(clscope_tan, clscope_sin(x) / clscope_cos(x))

#define native_exp2 clscope_exp2
#define native_exp clscope_exp
#define native_exp10 clscope_exp10
#define native_log2 clscope_log2
#define native_log clscope_log
#define native_log10 clscope_log10
#define native_sin clscope_sin
#define native_cos clscope_cos
#define native_tan clscope_tan
#define native_powr(x, y) clscope_exp2((y) * clscope_log2(x))
